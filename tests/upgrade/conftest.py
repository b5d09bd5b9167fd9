import pytest

from tests.upgrade.release import COMMIT, Release, is_in_history


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    if not is_in_history():
        pytest.skip(f"The git history lacks the release's commit {COMMIT}. In a shallow clone, fetch the rest.")
    return Release(tmp_path_factory.mktemp("release"))
