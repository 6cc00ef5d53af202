import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def measured():
    """The folder of measured recordings, which the project does not ship."""
    assert "HWRES_DATA" in os.environ, "set HWRES_DATA to the measured recordings, or pass -m 'not measured'"
    return Path(os.environ["HWRES_DATA"])
