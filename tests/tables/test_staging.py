import hashlib
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from biorelay_jobs.tables import TableError
from biorelay_jobs.tables.staging import staged_files
from biorelay_jobs.tables.writing import write_rows, write_table
from tests.support.tables import FIELDS, cells_for, open_table, save_text

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and permissions")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").write_text("old")
    return tmp_path


def files_in(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def write(staged, *names):
    for name in names:
        with staged.create(name) as file:
            file.write(b"new")


def test_tables_are_named_together_and_their_checksums_are_known_before(folder):
    with open_table(save_text(folder, "gene\nβ\n")) as table, staged_files() as staged:
        write_table(table, "out.csv", FIELDS, cells_for, staged=staged)
        write_rows("terms.xlsx", [["term"], ["x"]], staged=staged)
        with staged.create("a") as file:
            checksums = staged.checksums()
            file.write(b"new")
        assert {path.name for path in folder.glob("[!.]*")} == {"a", "in.csv"}
        assert (folder / "a").read_text() == "old"
    assert {path.name for path in folder.iterdir()} == {"a", "in.csv", "out.csv", "terms.xlsx"}
    assert checksums == {
        name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in ("out.csv", "terms.xlsx")
    }


def interrupt(staged, folder):
    raise KeyboardInterrupt


def block_the_last_rename(staged, folder):
    write(staged, "c")
    (folder / "c").mkdir()


def block_an_earlier_rename(staged, folder):
    block_the_last_rename(staged, folder)
    write(staged, "d")


def name_a_file_twice(staged, folder):
    write(staged, "./a")


@pytest.mark.parametrize("fail", [interrupt, block_the_last_rename, block_an_earlier_rename, name_a_file_twice])
def test_a_failure_leaves_the_folder_as_it_was(folder, fail):
    with pytest.raises((KeyboardInterrupt, TableError)), staged_files() as staged:  # noqa: PT012
        write(staged, "a", "b")
        fail(staged, folder)
    assert files_in(folder) == {"a": "old"}


def test_a_file_that_was_given_up_is_left_out(folder):
    with staged_files() as staged:
        with suppress(ValueError), staged.create("a") as file:
            file.write(b"half")
            raise ValueError
        write(staged, "b")
    assert files_in(folder) == {"a": "old", "b": "new"}


@needs_posix
def test_links_and_permissions_stay(folder):
    (folder / "a").chmod(0o640)
    (folder / "link").symlink_to("a")
    with staged_files() as staged:
        write(staged, "link", "b")
    assert files_in(folder) == {"a": "new", "link": "new", "b": "new"}
    assert (folder / "link").is_symlink()
    assert (folder / "a").stat().st_mode & 0o777 == 0o640


def test_another_thread_can_stage_files(folder):
    def run():
        with staged_files() as staged:
            write(staged, "a", "b")

    with ThreadPoolExecutor() as threads:
        threads.submit(run).result()
    assert files_in(folder) == {"a": "new", "b": "new"}


@needs_posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize(("event", "expected"), [("written", {"a": "old"}), ("os.rename", {"a": "new", "b": "new"})])
def test_a_signal_leaves_all_files_or_none(folder, name, event, expected):
    program = f"""
import signal, sys
from biorelay_jobs.tables.staging import staged_files
signal.signal(signal.SIGINT, signal.default_int_handler)
with staged_files() as staged:
    for name in "ab":
        with staged.create(name) as file:
            file.write(b"new")
    sys.addaudithook(lambda event, arguments: event == {event!r} and signal.raise_signal(signal.{name}))
    sys.audit("written")
"""
    ran = subprocess.run([sys.executable, "-c", program], check=False, capture_output=True)
    assert ran.returncode == -signal.Signals[name]
    assert files_in(folder) == expected
