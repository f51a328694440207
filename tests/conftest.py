import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real frames."""
    if not os.environ.get("SKYLABELER_DATA"):
        pytest.skip("needs real frames: set SKYLABELER_DATA")
    return Path(os.environ["SKYLABELER_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keep the tests away from the user's projects, preferences and logs."""
    os.environ["SKYLABELER_HOME"] = str(tmp_path_factory.mktemp("home"))
