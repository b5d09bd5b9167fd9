"""Reading the `genes` index across sources: from one id of a gene to another, and between human and mouse.

The tables are those of `sources/entrez/index.py` and `sources/hgnc/index.py`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from biorelay_contracts.curies import NCBI_GENE
from biorelay_contracts.sources.graph import MappedKey
from biorelay_workers.kit import Index
from biorelay_workers.sources.graph.routes import DATABASE_NAMES, GENE_KEYS, Answer, Identifier

INDEXED_KEYS: tuple[MappedKey, ...] = (*GENE_KEYS, "uniprot", "omim")

_ANY_OF = "IN (SELECT value FROM json_each(?))"


class IndexedGene(NamedTuple):
    """A gene and its ids in other databases."""

    symbol: str
    gene_type: str
    links: Mapping[str, list[str]]
    """By cross-reference key, `entrez` included, or `mgi`. Where NCBI and HGNC both have a key, these are HGNC's."""
    origins: Mapping[str, str]
    """The source that gave each key's values."""

    @property
    def curie(self) -> str:
        return self.links["entrez"][0]


def genes_with(index: Index, ids: Collection[str]) -> dict[str, list[IndexedGene]]:
    """The genes that have each id, for those ids that the index has. HGNC's word goes before NCBI's."""
    numbers = [int(NCBI_GENE.local(each)) for each in ids if each.startswith(NCBI_GENE.prefix)]
    by_origin: dict[str, dict[str, list[int]]] = {"entrez": {NCBI_GENE.of(uid): [uid] for uid in numbers}, "hgnc": {}}
    for value, uid, origin in index.select(f"SELECT value, uid, origin FROM gene_links WHERE value {_ANY_OF}", ids):
        by_origin[origin].setdefault(value, []).append(uid)
    uids = by_origin["entrez"] | by_origin["hgnc"]
    genes = _genes(index, set[int]().union(*uids.values()))
    return {value: [genes[uid] for uid in sorted(each)] for value, each in uids.items() if each[0] in genes}


def _genes(index: Index, uids: Collection[int]) -> dict[int, IndexedGene]:
    links: dict[int, dict[str, list[str]]] = defaultdict(dict)
    origins: dict[int, dict[str, str]] = defaultdict(dict)
    query = f"SELECT uid, key, value, origin FROM gene_links WHERE uid {_ANY_OF} ORDER BY origin != 'hgnc', rowid"
    for uid, key, value, origin in index.select(query, uids):
        if origins[uid].setdefault(key, origin) == origin:
            links[uid].setdefault(key, []).append(value)
    return {
        uid: IndexedGene(symbol, gene_type, links[uid] | {"entrez": [NCBI_GENE.of(uid)]}, origins[uid])
        for uid, symbol, gene_type in index.select(
            f"SELECT uid, symbol, gene_type FROM genes WHERE uid {_ANY_OF}", uids
        )
    }


def has_hgnc(index: Index) -> bool:
    """Whether the index was built with HGNC's file."""
    return bool(index.select("SELECT has_hgnc FROM gene_organism")[0][0])


def known_to_hgnc_alone(index: Index, ids: Sequence[str]) -> dict[str, bool]:
    """The Ensembl ids that HGNC gives to a gene which NCBI's file lacks. Only HGNC's own tables have such a gene."""
    if not has_hgnc(index):
        return {}
    query = f"""
        SELECT upper(lower_case) FROM hgnc_terms WHERE field = 'ensembl_gene_id' AND lower_case {_ANY_OF}
        AND NOT EXISTS (SELECT * FROM gene_links WHERE value = upper(lower_case) AND origin = 'hgnc')
    """
    return {each: True for (each,) in index.select(query, [each.lower() for each in ids])}


def own_ensembl_ids(index: Index, ids: Iterable[str]) -> list[str]:
    """The Ensembl ids that are of the index's organism, judged by their letters."""
    prefix = _ensembl_prefix(index)
    return [each for each in ids if prefix and re.fullmatch(f"{prefix}[0-9]+", each)]


def _ensembl_prefix(index: Index) -> str:
    return str(index.select("SELECT ensembl_prefix FROM gene_organism")[0][0] or "")


def mapped(to: MappedKey, index: Index, identifiers: Sequence[Identifier]) -> dict[Identifier, tuple[Answer, str]]:
    """The answer, and the source behind it, for each identifier that the index can settle."""
    by_value = {each.value: each for each in identifiers if each.kind in GENE_KEYS or each.kind == "uniprot" != to}
    unknown = Answer(note="Neither NCBI nor the naming authority links a gene to this id.")
    answers = dict.fromkeys(own_ensembl_ids(index, by_value), (unknown, "entrez"))
    lists_ensembl, lists_proteins = _ensembl_prefix(index).startswith("ENS"), has_hgnc(index)
    for value, genes in genes_with(index, by_value).items():
        answers.pop(value, None)
        kind = by_value[value].kind
        route = genes[0].origins.get(kind if to == "entrez" else to, "entrez")
        if values := list(dict.fromkeys(link for gene in genes for link in gene.links.get(to, ()))):
            answers[value] = Answer([value] if kind == to else values), route
        elif (
            to == "hgnc"
            or (to == "ensembl_gene" and lists_ensembl)
            or (to == "uniprot" and lists_proteins and all(gene.gene_type != "protein-coding" for gene in genes))
        ):
            answers[value] = Answer(note=f"{genes[0].curie} has no {DATABASE_NAMES[to]} id."), route
    return {by_value[value]: answer for value, answer in answers.items()}
