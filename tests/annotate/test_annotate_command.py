import csv
import os
import signal
import sys
from pathlib import Path

import pytest

from biorelay._cli.main import main
from biorelay_simulator import Fault, generated
from tests.support.servers import Process, wait_until
from tests.support.tables import save_text, save_workbook, sheet_rows

SAMPLE = Path(__file__).parents[2] / "examples" / "genes.csv"


@pytest.fixture
def annotate(simulator, no_waits, tmp_path, capsys):
    """Runs the command, and gives its exit status, the rows that it wrote and what it said."""

    def run(table, kind, *options):
        source, out = table if isinstance(table, Path) else save_text(tmp_path, lines(kind, table)), tmp_path / "o.csv"
        status = main(["annotate", str(source), "--column", kind, "--as", kind, "-o", str(out), *options])
        return status, read_rows(out) if out.exists() else None, capsys.readouterr().err

    return run


def lines(header, values):
    return "\n".join([header, *values]) + "\n"


def read_rows(path):
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    return [{name.removeprefix("biorelay_"): cell for name, cell in row.items()} for row in rows]


def journals(tmp_path):
    return list(tmp_path.glob(".cache/**/*.jsonl"))


def test_the_sample_is_annotated_and_summed_up(annotate, simulator, tmp_path):
    status, rows, said = annotate(SAMPLE, "gene")
    assert status == 0
    assert [row["symbol"] for row in rows] == ["TP53", "KRAS", "KMT2A", "SEPTIN9", "", "BRCA1", ""]
    assert list(rows[0]) == ["sample", "gene", "log2_fold_change", "status", "id", "note", "symbol", "name", "organism"]
    assert "5 ok, 1 ambiguous, 1 not_found" in said
    assert f"The job sent {len(simulator.requests())} requests to the sources." in said
    assert "row 6: 1-Mar: ambiguous" in said
    assert said.index("The job should take") < said.index("The result was written")
    assert "\x1b" not in said
    assert not [request for request in simulator.requests() if "efetch" in request.path]
    assert not journals(tmp_path)


def test_a_workbook_keeps_its_cells_and_gains_typed_ones(simulator, no_waits, tmp_path):
    source, out = save_workbook(tmp_path, [["cid", "twice"], [2244, "=A2*2"]]), tmp_path / "out.xlsx"
    arguments = ["--column", "cid", "--as", "compound", "--fields", "molecular_weight", "-o", str(out)]
    assert main(["annotate", str(source), *arguments]) == 0
    assert sheet_rows(out)[1] == [2244, "=A2*2", "ok", "PubChem:CID2244", None, "Aspirin", "C9H8O4", 180.16]


def test_a_fenced_list_ends_before_its_fence(simulator, no_waits, tmp_path, capsys):
    source = save_text(tmp_path, "```\nTP53\n```\n")
    assert main(["annotate", str(source), "--as", "gene", "-o", "-"]) == 0
    written, said = capsys.readouterr()
    assert written.splitlines()[-1] == "```"
    assert ": 1 ok." in said


@pytest.mark.parametrize(
    ("values", "kind", "options", "advice"),
    [
        (["TP53"], "gene", ["--fields", "sumary"], "Did you mean summary?"),
        (["TP53"], "gene", ["--fields", "hazards"], "no gene field 'hazards'"),
        (["TP53"], "gene", ["--column", "other"], "The columns are 'gene'"),
        (["TP53"], "gene", ["-o", "out.pdf"], ".tsv"),
        (["water"], "compound", ["--organism", "mouse"], "no organism"),
        (["Kras", "Trp53", "TP53"], "gene", [], "--organism mouse"),
        (["Kras", "Trp53"], "protein", [], "--organism mouse"),
    ],
)
def test_wrong_usage_costs_no_request(annotate, simulator, values, kind, options, advice):
    status, rows, said = annotate(values, kind, *options)
    assert (status, rows, simulator.requests()) == (2, None, [])
    assert advice in said


def test_an_unknown_organism_is_wrong_usage(annotate):
    status, rows, said = annotate(["TP53"], "gene", "--organism", "unicorn")
    assert (status, rows) == (2, None)
    assert "unicorn" in said


def test_cells_cannot_drive_the_terminal(annotate):
    _, _, said = annotate(["TP53", "X\x1b]0;title\x07"], "gene")
    assert "row 3" in said
    assert "\x1b" not in said


@pytest.mark.parametrize("refusal", [500, 503])
def test_an_outage_stops_the_asking_and_the_next_run_fills_the_rows(annotate, simulator, refusal):
    names = [generated.compound_name(n) for n in range(1, 61)]
    simulator.inject("pubchem", Fault(status=refusal, count=10_000))
    status, rows, said = annotate(names, "compound")
    assert (status, [row["status"] for row in rows]) == (1, ["error"] * 60)
    assert len(simulator.requests()) <= 20
    assert "The job stopped early." in said
    simulator.reset()
    status, rows, _ = annotate(names, "compound")
    assert (status, {row["status"] for row in rows}) == (0, {"ok"})


def test_finished_lookups_are_not_repeated_even_without_the_cache(annotate, simulator, tmp_path, monkeypatch):
    values = ["water", "no such thing"]
    simulator.inject("pubchem", Fault(status=500, count=4, path="pug_view"))
    status, rows, _ = annotate(values, "compound", "--fields", "hazards")
    assert (status, [row["status"] for row in rows]) == (1, ["error", "not_found"])
    [journal] = journals(tmp_path)
    journal.write_bytes(journal.read_bytes() + b'[1,17,"match_comp')
    simulator.reset()
    monkeypatch.setenv("BIORELAY_STORE_URL", f"sqlite:///{tmp_path / 'empty.sqlite3'}")
    status, rows, said = annotate(values, "compound", "--fields", "hazards")
    assert (status, [row["status"] for row in rows]) == (0, ["ok", "not_found"])
    assert ["pug_view" in request.path for request in simulator.requests()] == [True]
    assert "2 of them matched by an earlier run" in said
    assert not journals(tmp_path)


@pytest.mark.parametrize("change", [["--fresh"], ["--organism", "mouse"]])
def test_an_earlier_run_does_not_answer_another_question(annotate, simulator, change):
    simulator.inject("entrez", Fault(status=500, count=4, path="efetch"))
    assert annotate(["KRAS"], "gene", "--fields", "hgnc")[0] == 1
    simulator.reset()
    assert annotate(["KRAS"], "gene", "--fields", "hgnc", *change)[0] == 0
    assert "esearch" in simulator.requests()[0].path


def test_a_cache_folder_that_cannot_be_written_only_costs_the_resuming(annotate, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(save_text(tmp_path, "", "a file")))
    status, rows, said = annotate(["TP53"], "gene")
    assert (status, rows[0]["id"]) == (0, "NCBIGene:7157")
    assert "cannot be resumed" in said


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_leaves_no_result_and_keeps_the_answers(simulator, tmp_path):
    source = save_text(tmp_path, lines("name", map(generated.compound_name, range(1, 200))))
    out = tmp_path / "out.csv"
    with Process("biorelay", "annotate", source, "--as", "compound", "-o", out) as job:
        wait_until(lambda: journals(tmp_path), "the first answers")
        os.kill(job.popen.pid, signal.SIGINT)
        assert job.popen.wait(30) == 130
    assert not out.exists()
    assert journals(tmp_path)


def test_through_a_fleet(annotate, simulator, nats_server, monkeypatch):
    monkeypatch.setenv("BIORELAY_NATS_URL", nats_server.url)
    with Process("biorelay", "worker", "entrez"):
        wait_until(lambda: main(["status"]) == 0, "the worker")
        status, rows, said = annotate(["TP53", "MLL"], "gene")
    assert (status, [row["symbol"] for row in rows]) == (0, ["TP53", "KMT2A"])
    assert f"the fleet sent {len(simulator.requests())} requests" in said
