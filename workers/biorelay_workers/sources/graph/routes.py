"""The ways from one kind of identifier to another, and what each costs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

from biorelay_contracts.sources.graph import MappedKey
from biorelay_workers.kit import Call
from biorelay_workers.sources.graph import hops
from biorelay_workers.sources.graph.hops import Answer, Hop
from biorelay_workers.sources.graph.identifiers import COMPOUND_KEYS, GENE_KEYS, PROTEIN_KEYS, Identifier


@dataclass(frozen=True, eq=False)
class Route:
    name: str
    starts: Collection[MappedKey]
    hops: Sequence[Hop]
    requests: Callable[[int], float]
    """Roughly how many requests it takes for that many identifiers."""
    human_only: bool = False
    last_resort: bool = False
    """Its answers are partial or second-hand, so it must not win by being cheap."""

    def takes(self, identifier: Identifier) -> bool:
        return identifier.kind in self.starts and (identifier.may_be_human or not self.human_only)

    async def follow(self, call: Call, values: Sequence[str], to: MappedKey) -> dict[str, Answer]:
        answers = {value: Answer([value]) for value in values}
        for hop in self.hops:
            reached = dict.fromkeys(value for answer in answers.values() for value in answer.values)
            further = await hop(call, list(reached), to)
            answers = {value: _extended(answer, further) for value, answer in answers.items()}
        return answers


def _extended(answer: Answer, further: Mapping[str, Answer]) -> Answer:
    if not (branches := [further[value] for value in answer.values]):
        return answer
    if dead_end := next((branch for branch in branches if branch.failed or branch.impossible), None):
        return dead_end
    values = list(dict.fromkeys(value for branch in branches for value in branch.values))
    notes = dict.fromkeys(each.note for each in (answer, *branches) if each.note)
    unsure = any(branch.unsure for branch in branches) or (answer.unsure and bool(values))
    return Answer(values, " ".join(notes) or None, unsure=unsure)


def _batches(size: int, requests_each: int = 1) -> Callable[[int], float]:
    return lambda count: requests_each * ceil(count / size)


def _one_each(count: int) -> float:
    return count


def _pooled(count: int) -> float:
    """match_genes finds 1,000 foreign ids in 20 searches, and then fetches the genes' summaries."""
    return min(count, ceil((6 * count) ** (1 / 3)) + 1) + ceil(count / 200)


def routes_to(to: MappedKey) -> list[Route]:
    """Of routes that cost the same, the earlier is the better authority."""
    return _compound_routes(to) if to in COMPOUND_KEYS else _gene_routes(to)


def _gene_routes(to: MappedKey) -> list[Route]:
    uniprot = Route("uniprot", GENE_KEYS + PROTEIN_KEYS, [hops.through_uniprot], _batches(50))
    hgnc = Route("hgnc", GENE_KEYS, [hops.through_hgnc], _one_each, human_only=True)
    from_ncbi = Route("entrez", ["entrez"], [hops.from_ncbi_gene], lambda count: 1 + ceil(count / 4))
    to_ncbi = Route("entrez", ["hgnc", "ensembl_gene"], [hops.to_ncbi_gene], _pooled, human_only=True)
    record = Route("uniprot", GENE_KEYS + PROTEIN_KEYS, [hops.to_entry, hops.from_entry], _batches(50, 2))
    match to:
        case "string":
            return [uniprot]
        case "uniprot":
            return [uniprot, hgnc, from_ncbi]
        case "entrez":
            return [hgnc, uniprot, to_ncbi, from_ncbi]
        case "hgnc" | "ensembl_gene":
            return [hgnc, uniprot, from_ncbi]
        case "omim":
            return [hgnc, record, from_ncbi]
        case "refseq":
            return [record, from_ncbi, replace(hgnc, last_resort=True)]
        case "ensembl_transcript":
            return [record, replace(hgnc, last_resort=True)]
        case "orphanet":  # UniProt's Orphanet ids are those of diseases.
            return [hgnc, Route("uniprot > hgnc", PROTEIN_KEYS, [hops.to_hgnc_gene, hops.through_hgnc], _one_each)]
        case _:
            return [record]


def _compound_routes(to: MappedKey) -> list[Route]:
    """PubChem lists the other databases' ids among its synonyms; ChEMBL is reached by structure."""
    named: list[MappedKey] = ["drugbank", "chebi", "cas"]
    by_structure = [hops.molecule_to_inchikey, hops.to_compound]
    if to == "chembl":
        via_inchikey = [hops.compound_to_inchikey, hops.to_molecule]
        return [
            Route("chembl", ["chembl"], [hops.to_molecule], _batches(100)),
            Route("pubchem", ["pubchem_compound"], [hops.from_compound], _batches(100, 3)),
            Route("pubchem > chembl", ["pubchem_compound"], via_inchikey, _batches(100, 4)),
            Route("pubchem", named, [hops.to_compound, hops.from_compound], _one_each),
            Route("pubchem > chembl", named, [hops.to_compound, *via_inchikey], _one_each),
        ]
    last = hops.to_cid_number if to == "pubchem_compound" else hops.from_compound
    from_cid = [hops.to_compound, last] if to == "pubchem_compound" else [last]
    return [
        Route("pubchem", ["pubchem_compound"], from_cid, _batches(100, 3)),
        Route("chembl > pubchem", ["chembl"], [*by_structure, last], _batches(100, 2)),
        Route("pubchem", ["chembl"], [hops.to_chembl_name, hops.to_compound, last], _one_each, last_resort=True),
        Route("pubchem", named, [hops.to_compound, last], _one_each),
    ]
