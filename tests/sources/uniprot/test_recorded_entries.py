import pytest

from biorelay_workers.kit import UNREADABLE, InputRejected, SourceFailure
from biorelay_workers.sources.uniprot.proteins import ENTRIES, ENTRIES_OR_RETIRED, SINGLE_ENTRY, Accession
from biorelay_workers.sources.uniprot.queries import SEARCH, TAXA, Search
from tests.support.replies import response


def single(reply, accession):
    key = Accession(accession, "record")
    return SINGLE_ENTRY.parse(reply, [key])[key]


def test_a_reviewed_entry(recording):
    entry = single(recording("uniprot", "entry_P23975_SLC6A2.json"), "P23975")
    links = entry.cross_references
    assert (entry.summary.gene_symbol, entry.summary.reviewed, entry.length) == ("SLC6A2", True, 617)
    assert links["ensembl_gene"] == ["ENSG00000103546"]
    assert links["chembl_target"] == ["CHEMBL:222"]
    assert links["refseq"][0] == "NM_001043"
    assert links["omim"] == ["163970"]
    assert not {"chembl", "drugbank"} & links.keys()
    assert entry.isoforms == {"P23975-1": True, "P23975-2": False, "P23975-3": False}
    assert entry.sequence is None


def test_a_large_entry_stays_small(recording):
    entry = single(recording("uniprot", "entry_P00533_EGFR.json.gz"), "P00533")
    assert len(entry.cross_references["pdb"]) == 334
    assert len(entry.encode()) < 10_000


def test_an_unreviewed_entry_has_its_submitted_name(recording):
    summary = single(recording("uniprot", "entry_Q2L8D9_trembl.json"), "Q2L8D9").summary
    assert (summary.reviewed, summary.name) == (False, "Amyloid beta-binding alcohol dehydrogenase")


def test_every_gene_of_an_entry_is_kept(recording):
    entry = single(recording("uniprot", "entry_Q92843_several_genes.json"), "Q92843")
    assert entry.cross_references["hgnc"] == ["HGNC:995", "HGNC:42959"]


@pytest.mark.parametrize(
    ("file", "accession", "successors"),
    [
        ("entry_P01118_merged_303.json", "P01118", ["P01116"]),
        ("entry_P02023_demerged.json", "P02023", ["P68872", "P68873", "P68871"]),
        ("entry_Q0ZZZ9_deleted.json", "Q0ZZZ9", []),
        ("entry_Q9JI36_redirect_followed.json", "Q9JI36", ["Q9JI35"]),
    ],
)
def test_retired_entries_name_their_successors(recording, file, accession, successors):
    assert single(recording("uniprot", file), accession).successors == [f"UniProtKB:{each}" for each in successors]


def test_errors(recording):
    assert single(recording("uniprot", "error_404_unknown_accession.json"), "P0DZZ9") is None
    with pytest.raises(InputRejected, match="invalid format"):
        single(recording("uniprot", "error_400_malformed_accession.json"), "P0DZZ9")


def test_a_search_finds_a_retired_accession(recording):
    key = Accession("P62988", "links")
    found = ENTRIES_OR_RETIRED.parse(recording("uniprot", "search_accession_P62988_demerged.json"), [key])
    assert found[key].reason == "DEMERGED"


def test_a_link_with_commas_leads_to_the_next_page(recording):
    key = Search("hemoglobin beta", 3)
    hits = SEARCH.parse(recording("uniprot", "search_hemoglobin_beta_page1.json"), [key])[key]
    assert (hits.total, hits.rest.cursor) == (57554, "8e9tj6dnc2z3t8t0m5kunyvdpvtn4hojuh")
    assert [entry.summary.gene_symbol for entry in hits.entries[:2]] == ["HBB", None]


def test_only_a_whole_name_is_an_organism(recording):
    reply = recording("uniprot", "taxonomy_search_page1_raw_link.json")
    assert TAXA.parse(reply, ["human"]) == {"human": [9606]}
    assert TAXA.parse(reply, ["virus"]) == {"virus": None}


@pytest.mark.parametrize("body", ["<html>Not Found</html>", "{}", ""])
def test_a_404_from_something_else_is_not_an_answer(body):
    with pytest.raises(UNREADABLE):
        single(response(body, 404), "P04637")


def test_a_damaged_record_fails_only_its_own_key():
    good = {"entryType": "UniProtKB reviewed (Swiss-Prot)", "primaryAccession": "P04637", "organism": {"taxonId": 9606}}
    keys = [Accession(each, "links") for each in ("P04637", "P00533", "P0DZZ9")]
    found = ENTRIES.parse(response({"results": [good | {"primaryAccession": "P00533", "genes": 7}, good]}), keys)
    assert found[keys[0]].summary.id == "UniProtKB:P04637"
    assert isinstance(found[keys[1]], SourceFailure)
    assert found[keys[2]] is None
