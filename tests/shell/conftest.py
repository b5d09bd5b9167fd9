import json
import logging
import sys
from typing import NamedTuple

import pytest

from biorelay_cli.main import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def words(self):
        """The output, wherever its lines were broken."""
        return " ".join(self.out.split())


@pytest.fixture
def biorelay(biorelay_under_quota, no_waits):
    return biorelay_under_quota


@pytest.fixture
def biorelay_under_quota(simulator, capsys, monkeypatch):
    """Runs a command in this process, against the simulator, and undoes what it does to the interpreter."""
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(logging.getLogger(), "handlers", list(logging.getLogger().handlers))

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Ran(status, *capsys.readouterr())

    return run
