"""What only a real process shows: its imports, its streams, and the shell's completion."""

import os
import subprocess
import sys

import pytest

from biorelay_cli.main import COMMANDS
from biorelay_contracts import __version__
from tests.support.servers import program

ASPIRIN = ["call", "get_compound", "pubchem_id=PubChem:CID2244"]


def run(*arguments, **variables):
    command = [sys.executable, "-m", "biorelay_cli", *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, encoding="utf-8", check=False)


def imported_by(*arguments):
    ran = run(*arguments, PYTHONPROFILEIMPORTTIME="1")
    assert ran.returncode == 0
    return {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}


def test_the_version_and_every_command_s_help(biorelay):
    assert biorelay("--version").out == f"biorelay {__version__}\n"
    for name in COMMANDS:
        assert f"    {name}" in biorelay().out
        assert biorelay(name, "--help").out.startswith(f"usage: biorelay {name}")


def test_help_imports_nothing_slow():
    assert not imported_by("--help") & {"pydantic", "asyncio", "rich", "argcomplete"}


def test_a_cached_call_imports_only_what_it_uses(biorelay):
    biorelay(*ASPIRIN)
    assert not imported_by(*ASPIRIN) & {"rich", "httpx", "nats", "redis", "mcp", "openpyxl"}


def test_output_is_utf_8_whatever_the_locale(simulator):
    ran = run("call", "get_gene", "entrez_id=β", PYTHONIOENCODING="ascii")
    assert ran.returncode == 1
    assert "β" in ran.stdout


@pytest.mark.parametrize("chosen", ["json", "table"])
def test_a_reader_that_leaves_early_is_no_error(simulator, chosen):
    command = [program("biorelay"), *ASPIRIN, "--format", chosen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == 0


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("biorelay do", {"doctor"}),
        ("biorelay doctor pub", {"pubchem"}),
        ("biorelay call get_compound_", {"get_compound_hazards", "get_compound_image"}),
        ("biorelay call get_compound ", {"pubchem_id=", "slim="}),
        ("biorelay call search_articles query=aspirin sort=", {"relevance", "date"}),
        ("biorelay call match_genes symbols=@ans", {"@answers"}),
    ],
)
def test_completion(tmp_path, monkeypatch, line, expected):
    monkeypatch.chdir(tmp_path)
    answers = tmp_path / "answers"
    asking = {"COMP_LINE": line, "COMP_POINT": str(len(line)), "_ARGCOMPLETE_STDOUT_FILENAME": str(answers)}
    run(_ARGCOMPLETE="1", _ARGCOMPLETE_IFS="\n", _ARGCOMPLETE_COMP_WORDBREAKS=" @=:", **asking)
    assert set(answers.read_text(encoding="utf-8").split()) == expected


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_has_a_completion_script(biorelay, shell):
    script = biorelay("completion", shell).out
    assert "_ARGCOMPLETE" in script
    assert "biorelay" in script


def shell(line):
    """Run a line of bash, in which `biorelay` is this installation's."""
    script = f'biorelay() {{ "{program("biorelay")}" "$@"; }}; {line}'
    return subprocess.run(["bash", "-c", script], capture_output=True, encoding="utf-8", check=False)


only_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses bash and /dev/full")


@only_linux
@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
@pytest.mark.parametrize("command", ["--help", "completion bash"])
def test_a_full_or_closed_output_gets_one_line(command, redirection):
    ran = shell(f"biorelay {command} {redirection}")
    assert ran.returncode == 1
    assert ran.stderr.startswith("biorelay: Standard output cannot be written")
    assert ran.stderr.count("\n") == 1


@only_linux
@pytest.mark.parametrize("redirection", ["2> /dev/full", "2>&-", "2>&1 | true"])
def test_lost_messages_change_neither_the_result_nor_the_exit_status(simulator, tmp_path, redirection):
    (tmp_path / "in.csv").write_text("gene\nTP53\n")
    job = f"biorelay annotate in.csv --as gene -o out.csv {redirection}"
    ran = shell(f"cd {tmp_path}; set -o pipefail; {job}; echo $?; biorelay nothing {redirection}; echo $?")
    assert ran.stdout == "0\n2\n"
    assert "NCBIGene:7157" in (tmp_path / "out.csv").read_text()


@only_linux
def test_a_full_temporary_folder_is_named(tmp_path):
    (tmp_path / "in.csv").write_text("gene\n" + "TP53\n" * 10_000)
    ran = shell(f"cd {tmp_path}; ulimit -f 4; TMPDIR=$PWD biorelay annotate in.csv --as gene -o out.csv")
    assert ran.returncode == 1
    assert ran.stderr.count("\n") == 1
    assert f"the temporary folder {tmp_path}" in ran.stderr


@only_linux
def test_a_full_disk_under_the_output_is_named_and_the_earlier_file_stays(tmp_path):
    folder = tmp_path / "results"
    folder.mkdir()
    (folder / "out.csv").write_text("earlier")
    script = f"""
from biorelay_jobs.tables.files import replacing
with replacing("{folder}/out.csv") as file:
    file.write(bytes(10_000))
"""
    ran = shell(f"ulimit -f 4; {sys.executable} -c '{script}'")
    assert f"no room left on the disk under {folder}." in ran.stderr
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"out.csv": "earlier"}


def test_the_process_ends_after_the_exit_handlers_with_the_command_s_status():
    program = """
import atexit, sys
from biorelay_cli import process

def main():
    atexit.register(print, "cleaned up")
    return 3

process.main = main
sys.exit(process.run())
"""
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    ran = subprocess.run([sys.executable, "-c", program], env=buffered, capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stdout) == (3, "cleaned up\n")
