import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever modules are loaded, which varies with the order of tests.
providers._get_local_constants = providers.Constants


@pytest.fixture(scope="session")
def reference():
    """The folder of public data with the reference programs' results."""
    if not (folder := os.environ.get("BOXSCORE_REFERENCE")):
        pytest.skip("BOXSCORE_REFERENCE is not set")
    return Path(folder)
