import pytest

from tests.pycocotools.libraries import sample, saved


@pytest.fixture
def files(tmp_path):
    """The paths of the sample's truth and boxes."""
    return saved(tmp_path, *sample())
