"""Runs the earlier release in processes of its own, and compares its replies with today's."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.repository import ROOT
from tests.support.servers import Process

COMMIT = "adcb93e"  # Release 0.1.0.
PACKAGE_FOLDERS = ("contracts", "broker", "workers", "frontend")

_CALLER = Path(__file__).with_name("released_caller.py")
_FREE_TO_CHANGE = {"provenance", "note", "message", "recovery_hint", "reason"}


def is_in_history():
    lookup = ["git", "cat-file", "-e", f"{COMMIT}^{{commit}}"]
    return bool(shutil.which("git")) and not subprocess.run(lookup, cwd=ROOT, capture_output=True).returncode


class Release:
    """The code of the earlier release, unpacked from the git history into `folder`."""

    def __init__(self, folder):
        archive = subprocess.check_output(["git", "archive", COMMIT, *PACKAGE_FOLDERS], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        self.python_path = os.pathsep.join(str(folder / name) for name in PACKAGE_FOLDERS)
        imported = self._run("-c", "import biorelay; print(biorelay.__file__)")
        assert Path(imported.strip()).is_relative_to(folder), "today's code hides the release's"

    def command(self, *arguments, **popen_options):
        """The release's `biorelay` command, as a process to enter."""
        return Process(sys.executable, "-m", "biorelay", *arguments, env=self._environment(), **popen_options)

    def call(self, calls, *options):
        """The report of released_caller.py on these pairs of operation and arguments."""
        return json.loads(self._run(_CALLER, *options, input=json.dumps(calls)))

    def _run(self, *arguments, **options):
        return subprocess.check_output([sys.executable, *arguments], env=self._environment(), text=True, **options)

    def _environment(self):
        return os.environ | {"PYTHONPATH": self.python_path}


def facts(reply):
    """A reply without its times and its prose, which a release may reword."""
    if isinstance(reply, dict):
        return {name: facts(value) for name, value in reply.items() if name not in _FREE_TO_CHANGE}
    return list(map(facts, reply)) if isinstance(reply, list) else reply
