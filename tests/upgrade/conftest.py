import shutil
import subprocess

import pytest

from tests.support.repository import ROOT
from tests.upgrade.release import COMMIT, PACKAGE_FOLDERS, Release


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The code of the earlier release, unpacked from the git history."""
    lookup = ["git", "cat-file", "-e", f"{COMMIT}^{{commit}}"]
    if not shutil.which("git") or subprocess.run(lookup, cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"The git history lacks the release's commit {COMMIT}. In a shallow clone, fetch the rest.")
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.check_output(["git", "archive", COMMIT, *PACKAGE_FOLDERS], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return Release(folder)
