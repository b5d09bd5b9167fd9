import pytest

from biorelay import Client, InvalidArgumentError
from biorelay_contracts.sources.chembl import MappedTargets
from biorelay_jobs.annotate.plan import Plan
from biorelay_simulator import Fault, generated


@pytest.fixture
async def client(simulator, no_waits):
    async with Client() as client:
        yield client


def cells(rows, name):
    return [(row["biorelay_status"], row[f"biorelay_{name}"]) for row in rows]


@pytest.mark.parametrize("kind", ["gene", "protein"])
async def test_drugs_are_those_whose_mechanism_names_the_protein_or_its_family(client, kind):
    rows = await client.annotate(["ABL1", "PTGS2", "EGFR", "TP53", "NOSUCHGENE1"], kind, fields="drugs")
    # Imatinib has a measured potency on EGFR, and two mechanisms on ABL1, both filed on its salt.
    expected = [("ok", "IMATINIB"), ("ok", "ASPIRIN"), ("ok", "CETUXIMAB"), ("ok", None), ("not_found", None)]
    assert cells(rows, "drugs") == expected


async def test_a_salt_has_the_targets_of_its_parent(client):
    rows = await client.annotate(["aspirin", "imatinib", "PubChem:CID123596", "caffeine"], "compound", fields="targets")
    aspirin, imatinib, mesylate, caffeine = cells(rows, "targets")
    assert (aspirin, caffeine) == (("ok", "Cyclooxygenase"), ("ok", None))
    assert imatinib == mesylate
    assert len(imatinib[1].split("; ")) == 4


@pytest.mark.parametrize("path", ["target.json", "mechanism.json", "molecule.json"])
@pytest.mark.parametrize(("value", "kind", "field"), [("ABL1", "gene", "drugs"), ("imatinib", "compound", "targets")])
async def test_a_failure_at_any_step_is_an_error(client, simulator, path, value, kind, field):
    simulator.inject("chembl", Fault(count=999, status=500, path=path))
    assert cells(await client.annotate([value], kind, fields=field), field) == [("error", None)]


async def test_a_gene_whose_protein_cannot_be_found_is_an_error(client, simulator):
    await client.annotate(["ABL1"], "gene")
    for source in ("uniprot", "hgnc", "entrez"):
        simulator.inject(source, Fault(count=999, status=500))
    assert cells(await client.annotate(["ABL1"], "gene", fields="drugs"), "drugs") == [("error", None)]


async def test_many_genes_share_their_requests(client, simulator):
    rows = await client.annotate([generated.symbol(n) for n in range(1, 301)], "gene", fields="drugs")
    assert {row["biorelay_status"] for row in rows} == {"ok"}
    assert all(f"SIMULIN-{n}" in row["biorelay_drugs"].split("; ") for n, row in enumerate(rows, 1))
    assert len(simulator.requests()) < 45


def test_a_compound_that_fits_several_molecules_does_not_read_as_having_no_targets():
    item = MappedTargets(input="PubChem:CID1", status="ambiguous", matches=[], note="It may be CHEMBL:1, CHEMBL:2.")
    answer = Plan("compound", fields="targets").fetches[0]._answer(item.as_json())
    assert answer.fields == {"targets": "unknown: see the note"}
    assert "CHEMBL:2" in answer.note


async def test_each_kind_has_only_its_own_field(client):
    with pytest.raises(InvalidArgumentError, match="no compound field 'drugs'"):
        await client.annotate(["aspirin"], "compound", fields="drugs")
