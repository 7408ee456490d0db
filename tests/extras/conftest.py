"""Tests that need PyTorch, Dask or a browser. `make test-extras` runs them where pycocotools is absent."""

import os

import pytest


@pytest.fixture(scope="session")
def reference_python():
    """An interpreter that has the real pycocotools, for a subprocess to get its numbers."""
    if not (interpreter := os.environ.get("BOXSCORE_REFERENCE_PYTHON")):
        pytest.skip("BOXSCORE_REFERENCE_PYTHON is not set")
    return interpreter
