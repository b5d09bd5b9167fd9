import csv
import hashlib
import io
import json
import os
import re
import signal
import sys
from pathlib import Path

import openpyxl
import pytest

from biorelay_cli.main import main
from biorelay_simulator import Fault, Habits, generated
from tests.support.entrez import answer_with, hits, summaries, summary_row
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
    assert said.index("the job takes") < said.index("The result was written")
    assert "\x1b" not in said
    assert not [request for request in simulator.requests() if "efetch" in request.path]
    assert not journals(tmp_path)


def test_a_workbook_keeps_its_cells_and_gains_typed_ones(simulator, no_waits, tmp_path):
    source, out = save_workbook(tmp_path, [["cid", "twice"], [2244, "=A2*2"]]), tmp_path / "out.xlsx"
    arguments = ["--column", "cid", "--as", "compound", "--fields", "molecular_weight", "-o", str(out)]
    assert main(["annotate", str(source), *arguments]) == 0
    assert sheet_rows(out)[1] == [2244, "=A2*2", "ok", "PubChem:CID2244", None, "Aspirin", "C9H8O4", 180.16]


def test_the_kind_of_a_piped_table_is_told(simulator, no_waits, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"gene\nTP53\n"), "utf-8"))
    assert main(["annotate", "-"]) == 0
    assert "TP53\tok\tNCBIGene:7157" in capsys.readouterr().out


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
        (["water"], "compound", ["--orthologs", "mouse"], "only for genes"),
        (["TP53"], "gene", ["--orthologs", "9606", "--organism", "human"], "--organism"),
        (["water"], "compound", ["--organism", "mouse"], "no organism"),
        (["Kras", "Trp53", "TP53"], "gene", [], "--organism"),
        (["Kras", "Trp53"], "protein", [], "--organism"),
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


def test_an_outage_stops_the_asking_and_the_next_run_fills_the_rows(annotate, simulator):
    names = [generated.compound_name(n) for n in range(1, 61)]
    simulator.inject("pubchem", Fault(status=500, count=10_000))
    status, rows, said = annotate(names, "compound")
    assert (status, [row["status"] for row in rows]) == (1, ["error"] * 60)
    assert len(simulator.requests()) <= 20
    assert "The job stopped early, at" in said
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
    assert "The job sent" not in said


def test_a_block_is_told_and_the_job_goes_on_once_it_is_lifted(annotate, simulator):
    cids = [str(generated.cid(n)) for n in range(1, 61, 2)]
    simulator.set_habits("pubchem", Habits(block_after=10))
    status, rows, said = annotate(cids, "compound", "--fields", "hazards")
    assert (status, {row["status"] for row in rows}) == (1, {"ok", "error"})
    assert "blocked this network address" in said.partition("The job stopped early")[2]
    simulator.reset()
    assert main(["unblock", "pubchem"]) == 0
    assert annotate(cids, "compound", "--fields", "hazards")[0] == 0
    assert len(simulator.requests()) == sum(row["status"] == "error" for row in rows)


# What the column as a whole tells


@pytest.mark.parametrize(
    "content", ["compound\n50-78-2\n7732-18-5\n2244\n", "CAS No.\n2244\n", "cas_number\naspirin\n2244\n"]
)
def test_a_bare_number_that_may_be_a_cas_number_is_ambiguous(annotate, tmp_path, content):
    _, rows, _ = annotate(save_text(tmp_path, content), "compound", "--column", "1")
    assert (rows[-1]["status"], rows[-1]["id"]) == ("ambiguous", "")
    assert "without its hyphens" in rows[-1]["note"]


def test_an_inferred_organism_is_told_without_a_warning(annotate):
    status, [row], said = annotate(["NCBIGene:22059"], "gene")
    assert (status, row["symbol"]) == (0, "Trp53")
    assert "so that is the organism" in said
    assert "Warning" not in said


@pytest.mark.parametrize("label", ["Total", "SUM", "Grand total:"])
def test_a_row_of_totals_is_not_looked_up(annotate, simulator, label):
    status, rows, _ = annotate([label, "2244"], "compound")
    assert (status, [row["status"] for row in rows]) == (0, ["invalid", "ok"])
    assert not [request for request in simulator.requests() if "/name/" in request.path]


@pytest.mark.parametrize(("name", "content"), [("in.smi", "O a\n784 b\n"), ("in.csv", "Canonical SMILES\nO\n784\n")])
def test_a_column_of_smiles_holds_neither_names_nor_cids(annotate, simulator, tmp_path, name, content):
    _, [water, number], _ = annotate(
        save_text(tmp_path, content, name), "compound", "--column", "1", "--fields", "matched_on"
    )
    assert (water["id"], water["matched_on"], water["note"]) == ("PubChem:CID962", "smiles", "")
    assert (number["status"], number["id"]) == ("invalid", "")
    assert not [request for request in simulator.requests() if "/name/" in request.path]


# What is written


def test_a_foreign_file_is_refused_before_any_request(annotate, simulator, tmp_path):
    save_text(tmp_path, "work\na week\n", "o.csv")
    status, rows, said = annotate(["TP53"], "gene")
    assert (status, rows, simulator.requests()) == (2, [{"work": "a week"}], [])
    assert "--overwrite" in said


def test_the_plain_hazard_columns_hold_what_any_reference_names(annotate):
    _, [row], _ = annotate(["784"], "compound", "--fields", "hazards")
    codes = set(row["hazard_codes"].split("; "))
    apart = set(re.findall(r"H\d{3}[\w+]*", f"{row['hazard_source_codes']} {row['hazard_other_references']}"))
    assert codes == apart
    assert "H331" in codes - set(row["hazard_source_codes"].split("; "))
    assert all(f"{code}: " in row["hazard_statements"] for code in codes)
    assert row["hazard_signal"] == "Danger"
    assert {"Corrosive", "Acute Toxic"} <= set(row["hazard_pictograms"].split("; "))


@pytest.mark.parametrize(("options", "guarded"), [([], True), (["--no-formula-guard"], False)])
def test_the_guard_can_be_left_out(annotate, simulator, options, guarded):
    answer_with(simulator, "esearch", hits(1))
    answer_with(simulator, "esummary", summaries(summary_row(1, "=A1", ["DEC1"])))
    _, [row], _ = annotate(["DEC1"], "gene", *options)
    assert row["symbol"] == ("'=A1" if guarded else "=A1")


@pytest.mark.parametrize("save", [save_workbook, lambda folder, rows: save_text(folder, lines("name", rows[1]))])
def test_a_workbook_of_hazards_can_be_read(simulator, no_waits, tmp_path, save):
    source, out = save(tmp_path, [["name"], ["784"]]), tmp_path / "out.xlsx"
    assert main(["annotate", str(source), "--as", "compound", "--fields", "hazards", "-o", str(out)]) == 0
    sheet = openpyxl.load_workbook(out).active
    cells = {name.value.removeprefix("biorelay_hazard_"): cell for name, cell in zip(*sheet.rows, strict=True)}
    assert "H314: Causes severe skin burns" in cells["statements"].value
    assert "H331: Toxic" in cells["statements"].value
    assert all(cells[name].alignment.wrap_text for name in ("statements", "source"))
    assert sheet.column_dimensions[cells["biorelay_note"].column_letter].width > 50
    assert sheet.column_dimensions[cells["statements"].column_letter].width > 50
    assert sheet.freeze_panes == "A2"


def provenance(result):
    return json.loads(Path(f"{result}.provenance.json").read_text("utf-8"))


def test_provenance_names_the_input_the_options_and_the_sources(annotate, tmp_path, monkeypatch):
    monkeypatch.setenv("NCBI_API_KEY", "0123456789abcdef0123456789abcdef0123")
    records = []
    for _ in range(2):
        annotate(["P04637"], "protein", "--organism", "human")
        records.append(provenance(tmp_path / "o.csv"))
    first, second = records
    assert first["input"]["sha256"] == hashlib.sha256(b"protein\nP04637\n").hexdigest()
    assert (first["format_version"], first["options"]["organism"], first["statuses"]) == (1, "human", {"ok": 1})
    [source] = first["sources"]
    assert (source["source"], source["routes"], bool(source["source_version"])) == ("uniprot", ["live"], True)
    assert second["sources"] == [source | {"routes": ["cached"]}]
    assert "0123456789abcdef" not in json.dumps(records)


def test_provenance_covers_the_answers_of_an_interrupted_run(annotate, simulator, tmp_path):
    simulator.inject("entrez", Fault(status=500, count=4, path="efetch"))
    assert annotate(["KRAS"], "gene", "--fields", "hgnc")[0] == 1
    [before] = provenance(tmp_path / "o.csv")["sources"]
    assert annotate(["KRAS"], "gene", "--fields", "hgnc")[0] == 0
    [after] = provenance(tmp_path / "o.csv")["sources"]
    assert (after["routes"], after["retrieved_at"]) == (["live", "resumed"], before["retrieved_at"])


def test_a_job_past_the_budget_says_so_does_what_it_allows_and_can_be_resumed(annotate, simulator, monkeypatch):
    compounds = [f"PubChem:CID{generated.cid(n)}" for n in range(1, 31)]
    monkeypatch.setenv("BIORELAY_PUBCHEM_BULK_PER_HOUR", "10")
    status, rows, said = annotate(compounds, "compound", "--fields", "hazards")
    failed = [row for row in rows if row["status"] == "error"]
    assert status == 1
    assert len(failed) == 20
    assert all(re.search(r"Come back at \d\d:\d\d UTC", row["note"]) for row in failed)
    assert said.index("up to 30 requests") < said.index("BIORELAY_PUBCHEM_BULK_PER_HOUR") < said.index("was written")
    monkeypatch.setenv("BIORELAY_PUBCHEM_BULK_PER_HOUR", "30")
    status, _, said = annotate(compounds, "compound", "--fields", "hazards")
    assert status == 0
    assert "bulk work has a budget" not in said
    assert sum("pug_view" in request.path for request in simulator.requests()) == 30


def test_a_job_that_is_told_to_wait_outlasts_the_budget(annotate, monkeypatch):
    monkeypatch.setenv("BIORELAY_PUBCHEM_BULK_PER_HOUR", "2")
    monkeypatch.setattr("biorelay_workers.runtime.budget.HOUR", 1)
    monkeypatch.setattr("biorelay_jobs.bulk.MAX_BUDGET_WAIT", 0)
    status, rows, said = annotate([generated.compound_name(n) for n in (1, 2, 3)], "compound", "--wait")
    assert status == 0
    assert [row["status"] for row in rows] == ["ok"] * 3
    assert "The job is waiting" in said
