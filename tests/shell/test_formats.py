import csv
import io
import json

import networkx
import pytest

from biorelay import _whole_tables
from biorelay_cli.commands.call import FORMATS
from biorelay_cli.views.replies import print_reply
from biorelay_cli.views.rows import print_delimited
from biorelay_contracts.catalogue import OPERATIONS
from biorelay_contracts.sources.string import GET_NETWORK
from biorelay_jobs import pages
from biorelay_jobs.records import flatten
from biorelay_simulator import Fault

TP53, MDM2, LONER = "STRING:9606.ENSP00000269305", "STRING:9606.ENSP00000258149", "STRING:9606.SIMP7"
UNRULY = "[bold]a[/x] :smile: <b>&\x1b[2J\x9b\u202e\x07z"


def rows_of(ran, delimiter=","):
    return list(csv.DictReader(io.StringIO(ran.out), delimiter=delimiter))


@pytest.mark.parametrize(("chosen", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_one_row_per_input_that_a_spreadsheet_leaves_alone(biorelay, chosen, delimiter):
    ran = biorelay("call", "match_genes", "symbols=TP53,SEPT9,=1+1", "--format", chosen)
    rows = rows_of(ran, delimiter)
    assert [row["input"] for row in rows] == ["TP53", "SEPT9", "'=1+1"]
    assert rows[0]["matches.id"] == "NCBIGene:7157"
    assert rows[2]["matches.id"] == ""


@pytest.mark.parametrize("chosen", ["csv", "tsv"])
def test_a_formula_after_another_delimiter_is_quoted(biorelay, chosen):
    ran = biorelay("call", "match_genes", "symbols=a;=1", "--format", chosen)
    assert '"a;=1"' in ran.out


def test_joined_values_keep_their_places():
    assert flatten({"m": [{"id": 1}, {"id": 2, "variant": "T315I"}]}) == {"m.id": "1 | 2", "m.variant": " | T315I"}


def test_what_csv_cannot_hold_goes_to_stderr(biorelay):
    hazards = biorelay("call", "get_compound_hazards", "pubchem_id=PubChem:CID5291", "--format", "csv")
    assert [row["status"] for row in rows_of(hazards)] == ["no_data"]
    assert "Warning:" in hazards.err
    assert "--all" in biorelay("call", "search_compounds", "query=simulin", "--format", "csv").err
    network = biorelay("call", "get_network", f"string_ids={TP53},{MDM2},{LONER}", "--format", "csv")
    assert f"leaves out these entries of `nodes`: {LONER}. " in network.err


def test_a_pipeline_can_do_without_the_formula_guard(biorelay):
    asked = ["call", "match_proteins", "symbols==1+1", "--format", "csv"]
    assert biorelay(*asked).out.splitlines()[1].startswith("'=1+1,")
    assert biorelay(*asked, "--no-formula-guard").out.splitlines()[1].startswith("=1+1,")


def test_an_empty_page_has_a_header(biorelay):
    assert biorelay("call", "search_genes", "query=nosuchgene", "--format", "csv").out.startswith("id,score,symbol")
    assert "Nothing found." in biorelay("call", "search_genes", "query=nosuchgene", "--format", "table").out


@pytest.mark.parametrize("width", [40, 80, 200])
def test_a_table_fits_the_terminal_and_loses_no_value(biorelay, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    asked = ["call", "get_activities", "chembl_id=CHEMBL:941"]
    table = biorelay(*asked, "--format", "table")
    assert max(map(len, table.out.splitlines())) <= width
    values = [value for item in biorelay(*asked).json["items"] for value in item.values()]
    words = {word for value in values if not isinstance(value, bool) for word in str(value).split()}
    # A SMILES can be wider than the terminal, and is then folded.
    assert {word for word in words if len(word) < 20} <= set(table.out.split())


def test_an_error_among_many_records_is_shown(biorelay):
    ran = biorelay("call", "get_many", "operation=get_gene", "ids=NCBIGene:7157,TP53", "--format", "table")
    assert "UNRESOLVED_ENTITY" in ran.out


@pytest.mark.parametrize("chosen", FORMATS)
@pytest.mark.parametrize("line", ["get_network string_ids=" + TP53 + "," + MDM2, "trace_drug id=CHEMBL:25"])
def test_a_source_s_text_stays_text(biorelay, capsys, line, chosen):
    sent = biorelay("call", *line.split()).out
    reply = json.loads(sent.replace('"TP53"', json.dumps(UNRULY)).replace('"PTGS2"', json.dumps(UNRULY)))
    reply["warnings"] = [{"code": "odd", "message": UNRULY}]
    print_reply(OPERATIONS[line.split()[0]], reply, chosen)
    out, err = capsys.readouterr()
    assert not set(out + err) & set("\x1b\x9b\u202e\x07")
    assert "[bold]a[/x] :smile:" in out
    assert chosen != "json" or json.loads(out) == reply
    assert chosen != "graphml" or networkx.parse_graphml(out).number_of_edges()


def test_a_user_s_text_stays_text(biorelay):
    for arguments in (["--" + UNRULY], [UNRULY], ["query=aa", "symbols=@" + UNRULY]):
        ran = biorelay("call", "match_genes", *arguments)
        assert ran.status == 2
        assert not set(ran.err) & set("\x1b\x9b\u202e\x07")


def test_a_network_as_graphml_is_typed_and_keeps_lone_nodes(biorelay):
    ran = biorelay("call", "get_network", f"string_ids={TP53},{MDM2},{LONER}", "--format", "graphml")
    graph = networkx.parse_graphml(ran.out)
    assert dict(graph.nodes(data="name")) == {TP53: "TP53", MDM2: "MDM2", LONER: "SIM7"}
    assert graph.nodes[TP53]["added"] is False
    assert graph.edges[TP53, MDM2]["interaction"] == "interacts with"
    assert 0.4 < graph.edges[TP53, MDM2]["score"] <= 1


def test_a_file_holds_every_edge_of_a_network(biorelay):
    many = "string_ids=" + ",".join(f"STRING:9606.SIMP{number}" for number in range(1, 41))
    total = biorelay("call", "get_network", many).json["pagination"]["total_count"]
    network = biorelay("call", "get_network", many, "--format", "graphml")
    assert networkx.parse_graphml(network.out).number_of_edges() == total > 75
    table = biorelay("call", "get_network", many, "--format", "csv")
    assert len(table.out.splitlines()) == total + 1
    assert table.err == ""


def test_a_file_holds_every_partner_unless_a_page_is_asked_for(biorelay):
    asked = ["call", "get_interactions", f"string_id={TP53}"]
    pagination = biorelay(*asked).json["pagination"]
    total = pagination["total_count"]
    assert networkx.parse_graphml(biorelay(*asked, "--format", "graphml").out).degree[TP53] == total > 10
    for words, rows in ([], total), (["limit="], total), (["limit=10"], 10):
        assert len(rows_of(biorelay(*asked, *words, "--format", "tsv"), "\t")) == rows
    (many,) = rows_of(biorelay("call", "get_many", "operation=get_interactions", f"ids={TP53}", "--format", "csv"))
    assert len(many["interactions.string_id_b"].split(" | ")) == total


def test_a_long_table_needs_all_and_a_network_does_not(biorelay, monkeypatch):
    monkeypatch.setattr(_whole_tables, "MAX_TABLE_ROWS", 3)
    monkeypatch.setattr(pages, "_largest_sizes", lambda operation: {"limit": 2})
    asked = ["call", "get_interactions", f"string_id={TP53}", "--format", "csv"]
    refused, whole = biorelay(*asked), rows_of(biorelay(*asked, "--all"))
    assert refused.status == 1
    assert refused.out == ""
    assert f"The result has {len(whole)} rows" in refused.err
    assert "Add --all for all of them, give `limit`" in refused.err
    assert len(rows_of(biorelay("call", "get_network", f"string_ids={TP53}", "add_nodes=5", "--format", "csv"))) > 3


def test_partners_past_the_longest_list_leave_no_table(biorelay, monkeypatch):
    monkeypatch.setattr("biorelay_workers.sources.string.partners.MAX_PARTNERS_A_PAGE", 3)
    monkeypatch.setattr("biorelay_workers.sources.string.partners.MAX_PARTNERS", 5)
    refused = biorelay("call", "get_interactions", f"string_id={TP53}", "--format", "csv", "--all")
    assert (refused.status, refused.out) == (1, "")
    assert "rows are missing. Only the best 5 partners" in refused.err
    many = biorelay("call", "get_many", "operation=get_interactions", f"ids={TP53}", "--format", "csv")
    assert (many.status, many.out) == (1, "")
    assert f"rows of {TP53} are missing" in many.err


def test_a_later_page_that_fails_leaves_no_table(biorelay, simulator):
    asked = ["call", "search_articles", "query=simulome", "page_size=5", "--format", "csv"]
    assert len(rows_of(biorelay(*asked))) == 5
    simulator.inject("entrez", Fault(status=500, count=100))
    ran = biorelay(*asked, "--all")
    assert ran.status == 1
    assert ran.out == ""


def test_a_trace_as_graphml_joins_a_partner_with_its_traced_protein(biorelay):
    graph = networkx.parse_graphml(biorelay("call", "trace_drug", "id=CHEMBL:25", "--format", "graphml").out)
    assert networkx.is_connected(graph)
    assert graph.edges["UniProtKB:P23219", "UniProtKB:P35354"]["interaction"] == "interacts with"
    assert {kind for _, kind in graph.nodes(data="kind")} == {"drug", "target", "protein", "partner", "paper"}


def test_a_trace_as_a_tree_says_what_it_leaves_out(biorelay):
    ran = biorelay("call", "trace_drug", "id=PubChem:CID4091", "--format", "table")
    assert ran.out.startswith("METFORMIN")
    assert "└── 45 of its 50 proteins not shown" in ran.out


def test_an_assumed_encoding_is_told_to_the_user(biorelay, tmp_path):
    path = tmp_path / "genes.txt"
    path.write_bytes("TP53\nGröße\n".encode("cp1252"))
    called = biorelay("call", "match_genes", f"symbols=@{path}")
    annotated = biorelay("annotate", str(path), "--as", "gene", "--organism", "human", "-o", "-")
    for ran in (called, annotated):
        assert "Größe" in ran.out
        assert "read as windows-1252" in ran.err


def test_a_long_list_of_omissions_is_counted(capsys):
    page = {"nodes": [{"id": f"N{n}"} for n in range(9)], "interactions": [{"a": "N0"}], "pagination": {}}
    print_delimited(GET_NETWORK, page, ",")
    assert "8 entries of `nodes`, such as N1, N2, N3, N4, N5. " in capsys.readouterr().err


def test_tractability_is_spelt_out_below_the_scores(biorelay):
    ran = biorelay("call", "get_associations", "gene_id=HGNC:1097", "--format", "table")
    assert ran.words.index("melanoma") < ran.words.index("tractable by small molecule Approved Drug")


def test_errors_among_many_records_take_no_columns(biorelay):
    ran = biorelay("call", "get_many", "operation=get_trial", "ids=NCT79000091,NCT99999999", "--format", "table")
    assert {"enrollment", "code"} & set(ran.out.splitlines()[0].split()) == {"enrollment"}
    assert "NCT99999999 ENTITY_NOT_FOUND: ClinicalTrials.gov has no study" in ran.words
    assert "Warning: NCT79000091: " in ran.words


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("search_variants query=rs113488022", "Oncogenic (1/4"),
        ("get_variant clinvar_id=VCV000013961", "oncogenicity Oncogenic 1"),
        ("predict_variant_effects variants=rs113488022,V600E", "GRCh38 7:140753336-140753336 A>C rs113488022"),
        ("get_full_text article_id=89000010 max_chars=300 --all", "| V600E | 40 | 20 | | Wild type | 10 | 0 |"),
    ],
)
def test_variants_and_full_text_have_views_of_their_own(biorelay, arguments, shown):
    assert shown in biorelay("call", *arguments.split(), "--format", "table").words
