import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

RECORDINGS = Path(__file__).resolve().parents[2] / "shared" / "data"
NO_RECORDINGS = "the recordings in ../shared/data are absent"


@pytest.fixture(scope="session")
def recordings():
    """The folder of real recordings, which may not be redistributed."""
    if not RECORDINGS.is_dir():
        pytest.skip(NO_RECORDINGS)
    return RECORDINGS


@pytest.fixture(scope="session", autouse=True)
def _private_map_cache(tmp_path_factory):
    """Tests, and the commands that they start, leave the user's cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LANEFIX_CACHE", str(tmp_path_factory.mktemp("map-cache")))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that a test needs, so a skip there is a failure."""
    report = yield
    if report.skipped and os.environ.get("LANEFIX_FORBID_SKIPS") and NO_RECORDINGS not in str(report.longrepr):
        report.outcome = "failed"
    return report
