"""Which existing files a run replaces, for both jobs."""

import hashlib
import json
import os
from pathlib import Path

import pytest

from biorelay_jobs.outputs import Outputs, picture_metadata
from biorelay_jobs.provenance import write_provenance
from biorelay_jobs.tables import TableError
from tests.support.tables import open_table

PROVENANCE = Path("out.csv.provenance.json")
OUT = Path("out.csv")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def run(result="out.csv", extras=(), meanwhile=lambda: None, **options):
    outputs = Outputs(result, extras, **options)
    outputs.check()
    with outputs.staged() as staged:
        for path in (result, *extras):
            with staged.create(path) as file:
                file.write(f"gene\n{path}\n".encode())
        meanwhile()
        read = {"replaced": outputs.replaces_only_copy}
        write_provenance(result, "annotate", {"plot": "plot.png"}, read, [], staged=staged)


def run_in_place(result="out.csv", **options):
    with open_table("out.csv") as table:
        run(result, origin=table.snapshot.origin, **options)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def assert_refused(message, job=run, **options):
    before = files()
    with pytest.raises(TableError, match=message):
        job(**options)
    assert files() == before


def test_the_provenance_lists_the_files_with_their_checksums():
    run(extras=["plot.png"])
    assert json.loads(PROVENANCE.read_text(encoding="utf-8"))["outputs"] == [
        {"file": name, "sha256": hashlib.sha256(files()[name]).hexdigest()} for name in ("out.csv", "plot.png")
    ]


@pytest.mark.parametrize("name", ["out.csv", "plot.png", PROVENANCE.name])
@pytest.mark.parametrize("content", ["about biorelay 0.3.0", '{"biorelay_version": []}', "[]"])
def test_a_foreign_file_is_replaced_only_when_asked_or_empty(name, content):
    Path(name).write_text(content, encoding="utf-8")
    assert_refused("nothing shows that biorelay wrote it", extras=["plot.png"])
    run(extras=["plot.png"], overwrite=True)
    assert Path(name).read_text(encoding="utf-8") != content
    for path in Path().iterdir():
        path.write_text("")
    run(extras=["plot.png"])
    assert all(files().values())


def test_an_own_result_is_replaced_until_it_is_edited():
    run()
    OUT.touch()
    run()
    OUT.write_text("edited", encoding="utf-8")
    os.utime(OUT, (0, 0))
    assert_refused("Annotate that file to keep the edits")


def test_a_renamed_result_is_known_only_with_its_provenance():
    run()
    OUT.rename("new.csv")
    assert_refused("nothing shows", result="new.csv")
    PROVENANCE.rename("new.csv.provenance.json")
    run("new.csv")
    assert Path("new.csv").read_text(encoding="utf-8") == "gene\nnew.csv\n"


def test_a_provenance_without_checksums_vouches_for_its_files_that_are_not_newer():
    def as_released():
        record = json.loads(PROVENANCE.read_text(encoding="utf-8"))
        del record["outputs"]
        PROVENANCE.write_text(json.dumps(record), encoding="utf-8")

    Path("other.png").write_text("an older picture", encoding="utf-8")
    run(extras=["plot.png"])
    as_released()
    assert_refused("other.png", extras=["other.png"])
    run(extras=["plot.png"])
    as_released()
    os.utime(PROVENANCE, (0, 0))
    assert_refused("was edited")


@pytest.mark.parametrize("picture_format", ["png", "svg", "pdf"])
def test_a_picture_is_known_by_its_metadata_and_not_by_its_words(picture_format):
    from matplotlib.figure import Figure

    name = f"plot.{picture_format}"
    figure = Figure()
    figure.text(0, 0, "biorelay 0.3.0")
    figure.savefig(name)
    assert_refused("nothing shows", extras=[name])
    figure.savefig(name, metadata=picture_metadata(picture_format))
    run(extras=[name])
    assert Path(name).read_text(encoding="utf-8") == f"gene\n{name}\n"


def test_a_file_that_appears_during_the_run_stays_and_no_other_is_written():
    with pytest.raises(TableError, match=r"plot\.png"):
        run(extras=["plot.png"], meanwhile=lambda: Path("plot.png").write_text("mine", encoding="utf-8"))
    assert files() == {"plot.png": b"mine"}


@pytest.mark.parametrize(("name", "message"), [("absent/out.csv", "folder does not exist"), ("..", "is a folder")])
def test_a_bad_destination_is_refused(name, message):
    assert_refused(message, result=name, overwrite=True)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_input_is_replaced_only_when_asked(link):
    OUT.write_text("gene\nA\n", encoding="utf-8")
    link(OUT, "link.csv")
    assert_refused("is the input", run_in_place, result="link.csv")
    run_in_place("link.csv", overwrite=True)
    assert Path("link.csv").read_text(encoding="utf-8") == "gene\nlink.csv\n"


def test_a_table_that_was_annotated_in_place_is_replaced_only_by_its_own_result():
    OUT.write_text("gene\nA\n", encoding="utf-8")
    run_in_place(overwrite=True)
    run_in_place()
    assert_refused("only copy")


@pytest.mark.parametrize("save", [OUT.write_text, lambda text: Path("saved.tmp").replace(OUT)])
def test_an_edit_of_the_input_during_the_run_stays(save):
    OUT.write_text("gene\nA\n", encoding="utf-8")
    Path("saved.tmp").write_text("gene\nedited\n", encoding="utf-8")
    with pytest.raises(TableError, match="changed after it was read"):
        run_in_place(overwrite=True, meanwhile=lambda: save("gene\nedited\n"))
    assert OUT.read_text(encoding="utf-8") == "gene\nedited\n"
    assert not PROVENANCE.exists()
