"""The index of terms: what it makes of the providers' files, and the tests against it."""

import os
import struct
from base64 import urlsafe_b64decode
from math import comb
from pathlib import Path

import pytest

from biorelay_simulator import Fault
from biorelay_simulator.term_files import GO_RELEASE
from biorelay_workers.enrichment import analysis
from biorelay_workers.kit import term_index
from tests.enrich.commands import WHERE, provenance, save, simulated, terms
from tests.support.provider_files import gene, gene_info

REPAIR = ["TP53", "MDM2", "ATM", "CHEK2", "BRCA1", "BRCA2", "RPA1", "CDKN1A", "SIRT1", "ABL1"]
BACKGROUND = [*REPAIR, "PTGS1", *simulated((1, 100), (900, 950))]
ROWS = [f"{name},1,{0.01 if name in REPAIR[:6] or name == 'SIM900' else 0.9}" for name in BACKGROUND]

#        1          4 regulates 2, and 5 is part of 3 and is a 4. 6 is a function that claims to be part of 1.
#      / | \        7 was merged into 3, 8 was replaced by 2, and 9 has no successor.
#     2  3  4
ONTOLOGY = r"""format-version: 1.2
data-version: releases/2026-07-26
""" + "".join(
    f"\n[Term]\nid: GO:{number}\nname: {name}\nnamespace: {space}\n{more}\n"
    for number, name, space, more in [
        (1, "root", "biological_process", ""),
        (2, r"two \{2}", "biological_process", "is_a: GO:1 ! root"),
        (3, "three", "biological_process", "alt_id: GO:7\nis_a: GO:1 ! root"),
        (4, "four", "biological_process", "is_a: GO:1 ! root\nrelationship: regulates GO:2 ! two"),
        (5, "five", "biological_process", "is_a: GO:4 ! four\nrelationship: part_of GO:3 ! three"),
        (6, "six", "molecular_function", "relationship: part_of GO:1 ! root"),
        (8, "obsolete eight", "biological_process", "is_obsolete: true\nreplaced_by: GO:2"),
        (9, "obsolete nine", "biological_process", "is_obsolete: true\nconsider: GO:2"),
    ]
) + "\n[Typedef]\nid: regulates\nname: regulates\nis_a: GO:1\n"  # fmt: skip


def annotation(subject, term, relation="involved_in", evidence="IEA"):
    return "\t".join([*subject, "SYMBOL", relation, f"GO:{term}", "PMID:1", evidence, *[""] * 10])


def sets_of(biorelay, category, taxon_id=9606):
    reply = biorelay("call", "get_gene_sets", f"category={category}", f"taxon_id={taxon_id}").json
    genes = (number for (number,) in struct.iter_unpack("<I", urlsafe_b64decode(reply["genes"])))
    return {term: [next(genes) for _ in range(size)] for term, size in zip(reply["terms"], reply["sizes"], strict=True)}


@pytest.fixture
def add_terms(enrich, biorelay):
    def run(annotations, *more, ontology=ONTOLOGY):
        Path("go.obo").write_text(ontology, encoding="utf-8")
        return biorelay(
            "index", "add", "terms", "--from", "go.obo", save("a.gaf", "!gaf-version: 2.2", *annotations), *more
        )

    return run


def test_annotations_pass_up_as_worked_out_by_hand(add_terms, biorelay):
    tp53, mdm2, atm, kit = (("UniProtKB", accession) for accession in ("P04637", "Q00987", "Q13315", "P10721"))
    annotations = [
        *(annotation(tp53, 5), annotation(tp53, 5, evidence="IDA"), annotation(mdm2, 7), annotation(atm, 8)),
        *(annotation(atm, 4, "NOT|involved_in"), annotation(kit, 1, evidence="ND"), annotation(kit, 9)),
        *(annotation(kit, 6), annotation(kit, 404), annotation(("ComplexPortal", "P04637"), 2)),
    ]
    ran = add_terms(annotations)
    assert "Built the index genes (human)" in ran.err
    assert "terms (human): GO ontology 2026-07-26" in ran.err
    by_hand = {"GO:1": [472, 4193, 7157], "GO:2": [472], "GO:3": [4193, 7157], "GO:4": [7157], "GO:5": [7157]}
    assert sets_of(biorelay, "Process") == by_hand
    assert sets_of(biorelay, "Function") == {"GO:6": [3815]}
    assert biorelay("call", "get_gene_sets", "category=Process").json["descriptions"][1] == "two {2}"


@pytest.mark.parametrize(
    ("taxon_id", "cells", "subject"),
    [
        (10090, {"dbXrefs": "MGI:MGI:98834"}, ("MGI", "MGI:98834")),
        (10116, {"dbXrefs": "RGD:3889"}, ("RGD", "3889")),
        (7955, {"dbXrefs": "ZFIN:ZDB-GENE-990415-270"}, ("ZFIN", "ZDB-GENE-990415-270")),
        (7227, {"dbXrefs": "FLYBASE:FBgn0039044"}, ("FB", "FBgn0039044")),
        (6239, {"dbXrefs": "WormBase:WBGene00000467"}, ("WB", "WBGene00000467")),
        (559292, {"dbXrefs": "SGD:S000000507"}, ("SGD", "S000000507")),
        (3702, {"LocusTag": "AT1G01010"}, ("AGI_LocusCode", "At1g01010.1")),
    ],
)
def test_each_organism_s_ids_lead_to_its_genes(add_terms, biorelay, taxon_id, cells, subject):
    Path("genes.tsv").write_text(gene_info(gene(5, "abc1", taxon=taxon_id, **cells)), encoding="utf-8")
    ran = add_terms([annotation(subject, 1)], "genes.tsv", "--organism", taxon_id)
    assert ran.status == 0, ran.err
    assert sets_of(biorelay, "Process", taxon_id) == {"GO:1": [5]}


@pytest.mark.parametrize(
    ("line", "ontology", "message"),
    [
        (annotation(("MGI", "MGI:1"), 1), ONTOLOGY, "gives no term to a human gene"),
        ("UniProtKB\tP04637\tTP53", ONTOLOGY, "Line 2 of a.gaf"),
        (annotation(("UniProtKB", "P04637"), 2), ONTOLOGY.replace("id: GO:1\n", "id: GO:11\n"), "cut off"),
    ],
)
def test_a_wrong_file_builds_nothing(add_terms, index_dir, line, ontology, message):
    ran = add_terms([line], ontology=ontology)
    assert ran.status == 1
    assert message in ran.err
    assert not list(index_dir.glob("terms*"))


def test_a_failed_download_leaves_the_earlier_index(biorelay, simulator, index_dir):
    assert biorelay("index", "add", "terms").status == 0
    assert 155871 not in sets_of(biorelay, "RCTM")["R-HSA-73894"]
    before = (index_dir / "terms-9606.sqlite3").read_bytes()
    simulator.inject("download", Fault(count=1, status=403))
    assert biorelay("index", "add", "terms").status == 1
    assert (index_dir / "terms-9606.sqlite3").read_bytes() == before


@pytest.mark.skipif(os.name != "posix", reason="Modes are POSIX's.")
def test_another_user_can_take_the_lock(biorelay, index_dir):
    (index_dir / ".genes-9606.building-killed").mkdir(parents=True)
    assert biorelay("index", "add", "genes").status == 0
    [lock] = index_dir.glob(".*")
    assert lock.stat().st_mode & 0o666 == 0o666


def test_go_and_reactome_are_tested_offline_from_many_parts(enrich, offline, simulator, monkeypatch):
    monkeypatch.setattr(term_index, "PART_BYTES", 100)
    offline("terms")
    ran = enrich(ROWS, *WHERE, "--gene-sets", "GO", "reactome")
    assert simulator.requests() == []
    damage = terms()["GO:0006974"]
    assert (damage["category"], damage["background_count"], damage["gene_count"]) == ("Process", "10", "6"), ran.err
    assert float(damage["p_value"]) == pytest.approx(comb(10, 6) / comb(111, 6))
    assert float(damage["fdr"]) == pytest.approx(4 * float(damage["p_value"]))
    assert "GO:0006281" not in terms()
    cited = {each["source"]: each["source_version"] for each in provenance()["sources"]}
    assert cited["go"].startswith(f"GO {GO_RELEASE} doi:")
    assert cited["go"] in provenance()["methods"]
    assert cited["reactome"] in provenance()["methods"]


def test_sets_of_two_builds_are_never_mixed(enrich, offline, monkeypatch):
    offline("terms")
    fetch = analysis.fetch_collections

    class Renewing:
        def __init__(self, sources):
            self.sources = sources

        async def call(self, operation, arguments):
            reply = await self.sources.call(operation, arguments)
            if arguments["category"] == "Function":
                reply.provenance.retrieved_at = reply.provenance.retrieved_at.replace(year=2001)
            return reply

    monkeypatch.setattr(analysis, "fetch_collections", lambda sources, *rest: fetch(Renewing(sources), *rest))
    ran = enrich(ROWS, *WHERE, "--gene-sets", "go")
    assert ran.status == 1
    assert "renewed" in ran.err


def test_enrich_genes_gives_the_command_s_terms_and_names_their_source(enrich, biorelay, offline):
    offline("terms")
    enrich(ROWS, *WHERE, "--gene-sets", "go")
    lists = (f"genes={','.join([*REPAIR[:6], 'SIM900'])}", f"background={','.join(BACKGROUND)}")
    page = biorelay("call", "enrich_genes", *lists, "gene_sets=go").json
    wanted = [(row["term"], float(row["fdr"]), row["theme"]) for row in terms().values()]
    assert [(item["term"], item["fdr"], item["theme"]) for item in page["items"]] == wanted
    assert (page["provenance"]["source"], page["provenance"]["indexed"]) == ("go", True)


def test_the_genome_is_the_annotated_genes_and_hits_have_no_limit(biorelay, offline):
    offline("terms")
    genes = f"genes={','.join([*REPAIR[:6], *simulated((401, 2_500))])}"
    page = biorelay("call", "enrich_genes", genes, "gene_sets=reactome", "organism=human").json
    [item] = page["items"]
    assert (item["term"], item["gene_count"], item["background_count"]) == ("R-HSA-73894", 5, 17)
    assert item["p_value"] == pytest.approx(comb(17, 5) / comb(228, 5))
