"""The examples in the docs that need PyTorch or Dask really run."""

import pytest

from tests.pages import assert_runs, python_examples


@pytest.mark.parametrize("code", python_examples(with_frameworks=True))
def test_python_example(code, tmp_path):
    assert_runs(code, tmp_path)
