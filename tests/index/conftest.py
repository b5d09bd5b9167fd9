import gzip
import os

import pytest

from biorelay_contracts.environment import Environment
from biorelay_workers.index.build import Recipe, build_index
from biorelay_workers.runtime import index_folder
from biorelay_workers.runtime.settings import read_worker_settings
from tests.shell.conftest import biorelay, biorelay_under_quota  # noqa: F401 (fixtures)
from tests.support.relay import without_waits


@pytest.fixture(autouse=True)
def index_dir(_own_environment, tmp_path, monkeypatch):
    """The folder of indexes. Workers look into it at every call."""
    monkeypatch.setenv("BIORELAY_INDEX_DIR", str(tmp_path / "index"))
    monkeypatch.setattr(index_folder, "RESCAN_INTERVAL", 0)
    return tmp_path / "index"


@pytest.fixture
def build(simulator, tmp_path, monkeypatch):
    """`build(name, taxon_id, file_name=text, ...)` builds an index from these files, or else the simulator's.

    A few genes are an excerpt, unless `whole` says that they stand for all.
    """

    def run(name, taxon_id=9606, *, whole=False, **texts):
        settings = without_waits(read_worker_settings(Environment(os.environ)))
        for file_name, text in texts.items():
            (tmp_path / file_name).write_bytes(gzip.compress(text if isinstance(text, bytes) else text.encode()))
        recipe = Recipe.of(settings.services, name, taxon_id)
        with monkeypatch.context() as patch:
            if whole:
                patch.setattr("biorelay_workers.index.build._Build.mark_excerpt", lambda build, kind: None)
            info = build_index(recipe, settings, [tmp_path / each for each in texts], lambda *step: None)
        simulator.reset()
        return info

    return run
