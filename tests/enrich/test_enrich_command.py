import hashlib
import subprocess
import sys
from pathlib import Path

import networkx
import pytest

from biorelay_simulator import Fault, generated
from tests.enrich.commands import HITS, OTHERS, WHERE, gmt, provenance, result_rows, save, simulated, terms
from tests.support.tables import sheet_rows


def test_a_gene_counts_once_against_the_tested_rows_and_all_that_is_left_out_is_named(enrich):
    ran = enrich([*HITS, *OTHERS, "1-Mar,2,0.01", "cyclase,2,0.01", "NOTAGENE,2,0.01"], *WHERE, "--direction", "change")
    assert ran.status == 0, ran.err
    term = terms()["hsa04115", "up"]
    assert (term["gene_count"], term["background_count"], term["fold_enrichment"]) == ("2", "3", "6.66667")
    assert float(term["p_value"]) == pytest.approx(3 / 190, rel=0.01)
    assert terms()["GO:0004713", "down"]["fold_enrichment"] == "10.0"
    for said in ("4 proteins (2 up, 2 down)", "Background: 20 proteins", "ambiguous: 1-Mar", "0.05", "doi:10.1093"):
        assert said in ran.err
    record = provenance()
    assert record["hits"]["left_out"] == {"ambiguous": ["1-Mar"], "loose": ["cyclase"], "not_found": ["NOTAGENE"]}
    assert record["input"]["sha256"] == hashlib.sha256(Path("in.csv").read_bytes()).hexdigest()
    assert [(each["source"], each.get("source_version")) for each in record["sources"]] == [
        ("entrez", None),
        ("string", None),
        ("string", "12.0"),
    ]


def test_a_test_that_no_row_fails_draws_a_warning(enrich):
    ran = enrich([*HITS, *OTHERS], *WHERE, "--where", "gene!=TP35")
    assert (ran.status, ran.err.count("No row fails")) == (0, 1)
    assert "No row fails the test gene!=TP35" in ran.err


def test_row_names_need_no_column_and_a_workbook_has_numbers(enrich):
    assert enrich([*HITS, *OTHERS], *WHERE, "--category", "MF", header=",change,padj", out="out.xlsx").status == 0
    header, row = sheet_rows(Path("out.xlsx"))
    assert dict(zip(header, row, strict=True))["fold_enrichment"] == 5


def test_a_plain_list_is_tested_against_a_file_or_the_genome(enrich):
    genes = ["TP53", "MDM2", "KIT"]
    ran = enrich(genes, header="gene")
    assert ("whole genome" in ran.err, terms()["hsa04115"]["fold_enrichment"]) == (True, "")
    ran = enrich(
        genes, "--background", save("all.txt", "TP53", "MDM2", *(f"SIM{n}" for n in range(1, 19))), header="gene"
    )
    assert ("not in the background: KIT" in ran.err, terms()["hsa04115"]["fold_enrichment"]) == (True, "10.0")


def test_the_network_s_nodes_carry_their_rows(enrich):
    rows = [f"{row},007,{3_000_000_000 + n},<b>&" for n, row in enumerate([*HITS, *OTHERS])]
    assert enrich(rows, *WHERE, "--network", "hits.graphml", header="gene,change,padj,plate,start,Name").status == 0
    graph = networkx.read_graphml("hits.graphml")
    node = graph.nodes["STRING:9606.ENSP00000269305"]
    wanted = {"name": "TP53", "change": 2.5, "padj": 1e-9, "plate": "007", "start": 3e9, "Name_2": "<b>&", "rows": 2}
    assert {name: (node[name], type(node[name])) for name in wanted} == {
        name: (each, type(each)) for name, each in wanted.items()
    }
    assert (len(graph), graph.number_of_edges()) == (4, 3)


def test_gene_sets_meet_the_table_in_any_form_and_work_offline_with_the_index(enrich, biorelay, simulator, monkeypatch):
    assert biorelay("index", "add", "genes").status == 0
    simulator.reset()
    monkeypatch.setenv("BIORELAY_OFFLINE", "1")
    sets = save("my.gmt", "=A\tfirst\t7157\tHDM2\tMDM2\tCHEK2\t999999", "B\t\tATM", "UNTESTED\t\tCHEK2")
    ran = enrich([*HITS, *OTHERS], *WHERE, "--gene-sets", sets)
    assert ran.status == 0, ran.err
    assert (simulator.requests(), list(terms())) == ([], ["'=A", "B"])
    first, second = terms().values()
    assert (first["genes"], first["background_count"], second["gene_count"], second["fdr"]) == (
        "MDM2; TP53",
        "2",
        "0",
        "1.0",
    )
    assert (float(first["p_value"]), float(first["fdr"])) == pytest.approx((6 / 190, 12 / 190))
    assert provenance()["gene_sets"]["left_out"] == {"error": ["999999"], "alias": ["HDM2"]}
    enrich([*HITS, *OTHERS], *WHERE, "--gene-sets", sets, "--no-formula-guard")
    assert list(terms()) == ["=A", "B"]


def test_offline_a_stray_id_is_left_out_and_named_but_many_stop_the_command(enrich, biorelay, monkeypatch):
    assert biorelay("index", "add", "genes").status == 0
    monkeypatch.setenv("BIORELAY_OFFLINE", "1")
    sets = save("my.gmt", "\t".join(["A", "", "TP53", "B3GNT0", *(f"SIM{n}" for n in range(1, 16))]))
    ran = enrich([*HITS, *OTHERS, "HGNC:999999,1,0.5"], *WHERE, "--gene-sets", sets)
    assert ran.status == 0, ran.err
    left_out = [provenance()[part]["left_out"] for part in ("background", "gene_sets")]
    assert left_out == [{"error": ["HGNC:999999"]}, {"error": ["B3GNT0"]}]
    ran = enrich([*HITS, *(f"Q0098{n},1,0.5" for n in range(5))], *WHERE, "--gene-sets", sets)
    assert (ran.status, "'Q00980'" in ran.err) == (1, True)


def test_a_table_with_bare_spaces_between_its_cells_is_told_its_option(enrich):
    rows, header = [row.replace(",", " ") for row in [*HITS, *OTHERS]], "change padj"
    ran = enrich(rows, *WHERE, header=header)
    assert (ran.status, "--delimiter space" in ran.err) == (2, True)
    assert enrich(rows, *WHERE, "--delimiter", "space", header=header).status == 0


@pytest.mark.parametrize("options", [(), ("--gene-sets", "my.gmt")])
def test_proteins_are_matched_too(enrich, options):
    save("my.gmt", "hsa04115\t\tTP53\tMDM2")
    ran = enrich(["sp|P04637|P53_HUMAN,1,0.01", "Q00987,1,0.01", "REV__P04637,1,0.01", *OTHERS], *WHERE, *options)
    assert terms()["hsa04115"]["gene_count"] == "2", ran.err
    assert provenance()["hits"]["left_out"] == {"invalid": ["REV__P04637"]}


def test_the_cost_in_requests(enrich, simulator):
    rows = [f"{generated.symbol(n)},1,{n / 10_000}" for n in range(1, 2_501)]
    assert enrich(rows, "--where", "padj<=0.03").status == 0
    assert len(simulator.requests("string")) == 2 + 3
    simulator.reset()
    assert enrich(rows, "--where", "padj<=0.04").status == 0
    assert len(simulator.requests()) == 2


def test_a_lone_hit_is_not_tested_with_its_partners(enrich):
    ran = enrich([HITS[0], *OTHERS], *WHERE)
    assert (ran.status, "Too few hits" in ran.err) == (2, True)


@pytest.mark.parametrize("source", ["entrez", "string"])
def test_a_failing_source_gives_no_result(enrich, simulator, source):
    simulator.inject(source, Fault(count=1_000, status=500))
    ran = enrich([*HITS, *OTHERS], *WHERE)
    assert (ran.status, Path("out.csv").exists()) == (1, False), ran.err


FILES = ("--plot", "terms.svg", "--network", "hits.graphml")


@pytest.mark.parametrize("name", ["out.csv", "terms.svg", "hits.graphml"])
def test_a_file_of_the_user_s_is_replaced_only_when_asked(enrich, simulator, name):
    save(name, "a week of work")
    ran = enrich([*HITS, *OTHERS], *WHERE, *FILES)
    assert (ran.status, simulator.requests(), Path(name).read_bytes()) == (2, [], b"a week of work\n")
    assert "--overwrite" in ran.err
    assert enrich([*HITS, *OTHERS], *WHERE, *FILES, "--overwrite").status == 0
    assert [each["file"] for each in provenance()["outputs"]] == ["out.csv", "terms.svg", "hits.graphml"]
    assert enrich([*HITS, *OTHERS], *WHERE, *FILES, out="other.csv").status == 0


def test_an_interrupted_drawing_leaves_all_the_old_files(enrich, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    def files():
        return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    assert enrich([*HITS, *OTHERS], *WHERE, *FILES).status == 0
    before = files()
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", interrupt)
    assert enrich([*HITS, *OTHERS], "--where", "padj<0.005", *FILES).status == 130
    assert files() == before


def test_a_command_starts_without_any_source():
    code = (
        "import sys, biorelay_cli.commands.call, biorelay_workers.runtime.worker; "
        "assert not [name for name in sys.modules if name.startswith('biorelay_workers.sources.')]"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_slow_libraries_are_imported_only_when_asked_for():
    code = (
        "import sys, biorelay_cli.commands.call, biorelay_workers.registry as registry; "
        "dict(registry.find_services()); assert 'numpy' not in sys.modules; import biorelay_cli.commands.enrich; "
        "assert not {'scipy', 'matplotlib', 'pandas', 'gseapy'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_seurat_s_markers_are_read_by_their_gene_column_and_tested_by_cluster(enrich):
    markers = [
        ("SIM1", "SIM1", 1),
        ("SIM2", "SIM2", 1),
        ("SIM11", "SIM1", 0),
        ("SIM21", "SIM2", 0),
        ("SIM3", "SIM3", 0),
    ]
    rows = [f"{name},1e-9,0.9,1e-5,{cluster},{gene}" for name, gene, cluster in markers]
    sets = gmt("my.gmt", FIRST=simulated((1, 3)), DECOY=["SIM11", "SIM21"])
    options = ("--by", "cluster", "--gene-sets", sets, "--background", save("all.txt", *simulated((1, 30))))
    ran = enrich(rows, *options, "--plot", "terms.svg", header='"",p_val,pct.1,p_val_adj,cluster,gene')
    assert "from the column 'gene'" in ran.err
    found = [(row["group"], row["term"], row["gene_count"]) for row in result_rows()]
    assert found == [("0", "FIRST", "3"), ("0", "DECOY", "0"), ("1", "FIRST", "2"), ("1", "DECOY", "0")]
    assert float(result_rows()[0]["p_value"]) == pytest.approx(1 / 4060)
    assert ">0 (3)<" in Path("terms.svg").read_text("utf-8")


def test_a_group_s_background_is_its_own_rows_only_where_the_table_stacks_tests(enrich):
    sets = gmt("my.gmt", A=simulated((1, 5)))
    options = (*WHERE, "--by", "group", "--gene-sets", sets)
    stacked = [
        f"SIM{n},{group},{0.01 if n < 3 else 0.9}" for group, last in (("a", 10), ("b", 20)) for n in range(1, last + 1)
    ]
    enrich(stacked, *options, header="gene,group,padj")
    assert [each["background"] for each in provenance()["gene_sets"]["tests"]] == [10, 20]
    modules = [f"SIM{n},{'ab'[n % 2]},{0.01 if n < 5 else 0.9}" for n in range(1, 21)]
    enrich(modules, *options, header="gene,group,padj")
    assert [each["background"] for each in provenance()["gene_sets"]["tests"]] == [20, 20]


@pytest.mark.parametrize("background", [(), ("--background", "in.csv"), ("--background", "all.txt")])
def test_the_rows_that_cuffdiff_did_not_test_are_no_background(enrich, background):
    rows = [f"XLOC_{n},SIM{n},OK,{0.001 if n < 3 else 0.8}" for n in range(1, 5)]
    rows += [f"XLOC_{n},SIM{n},NOTEST,1" for n in range(5, 30)]
    save("all.txt", *simulated((1, 29)))
    sets = gmt("my.gmt", A=simulated((1, 3), (10, 12)))
    enrich(rows, "--where", "q_value<0.05", "--gene-sets", sets, *background, header="test_id,gene,status,q_value")
    assert float(terms()["A"]["p_value"]) == pytest.approx(0.5)


def test_the_table_may_follow_the_gene_sets(enrich, biorelay):
    save("in.csv", "gene,change,padj", *HITS, *OTHERS)
    assert biorelay("enrich", *WHERE, "--gene-sets", gmt("my.gmt", A=["TP53"]), "in.csv", "-o", "out.csv").status == 0
    assert list(terms()) == ["A"]
