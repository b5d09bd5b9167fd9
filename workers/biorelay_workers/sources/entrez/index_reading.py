"""Reading NCBI's part of the `genes` index: the genes of a name or a number, and their fields."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from biorelay_contracts.curies import NCBI_GENE
from biorelay_contracts.organisms import MODEL_TAXA
from biorelay_workers.kit import Index
from biorelay_workers.kit.gene_index import HgncHit, has_hgnc, hgnc_hits
from biorelay_workers.kit.index import ANY_OF
from biorelay_workers.names.genes import AnyId
from biorelay_workers.sources.entrez.gene_pools import NamedGenes
from biorelay_workers.sources.entrez.gene_search import Membership, taxon_clause
from biorelay_workers.sources.entrez.gene_summaries import GeneNames


class IndexedOrganism(NamedTuple):
    """An organism that has a gene_info file of its own."""

    name: str
    """As NCBI's summaries give it. The file does not."""
    path: str
    fewest_genes: int
    """Well under the number in any whole file of recent years."""
    ensembl_prefix: str | None = None
    """The letters that start the ids of its genes in Ensembl, if those can be told from symbols."""


INDEXED_ORGANISMS = {
    9606: IndexedOrganism("Homo sapiens", "Mammalia/Homo_sapiens", 50_000, "ENSG"),
    10090: IndexedOrganism("Mus musculus", "Mammalia/Mus_musculus", 50_000, "ENSMUSG"),
    10116: IndexedOrganism("Rattus norvegicus", "Mammalia/Rattus_norvegicus", 20_000, "ENSRNOG"),
    7955: IndexedOrganism("Danio rerio", "Non-mammalian_vertebrates/Danio_rerio", 30_000, "ENSDARG"),
    7227: IndexedOrganism("Drosophila melanogaster", "Invertebrates/Drosophila_melanogaster", 15_000, "FBgn"),
    6239: IndexedOrganism("Caenorhabditis elegans", "Invertebrates/Caenorhabditis_elegans", 20_000, "WBGene"),
    559292: IndexedOrganism("Saccharomyces cerevisiae S288C", "Fungi/Saccharomyces_cerevisiae", 6_000),
    3702: IndexedOrganism("Arabidopsis thaliana", "Plants/Arabidopsis_thaliana", 20_000),
}


Fields = dict[str, list[str]]

_GENE_COLUMNS = "uid, symbol, authority_symbol, name, aliases, gene_type"


def split_cell(text: str) -> list[str]:
    return text.split("|") if text else []


def _genes(index: Index, rows: Iterable[Sequence[Any]]) -> list[GeneNames]:
    """The genes of rows that start with `_GENE_COLUMNS`."""
    taxon_id = index.info.taxon_id
    organism = INDEXED_ORGANISMS[taxon_id].name
    return [
        GeneNames(row[0], row[1], row[2] or None, row[3] or None, row[4], organism, taxon_id, row[5]) for row in rows
    ]


def _genes_of_ncbi(index: Index, uids: Collection[int]) -> dict[int, GeneNames]:
    rows = index.select(f"SELECT {_GENE_COLUMNS} FROM genes WHERE uid {ANY_OF}", uids)
    return {gene.uid: gene for gene in _genes(index, rows)}


def _gene_of_hgnc(index: Index, uid: int, hit: HgncHit) -> GeneNames:
    """A gene that is newer than NCBI's file, from what HGNC says of it."""
    [gene] = _genes(index, [(uid, hit.record.symbol, hit.record.symbol, hit.record.name, "", "unknown")])
    return gene


def genes_numbered(index: Index, uids: Sequence[int]) -> dict[int, GeneNames]:
    """The current genes among some numbers. Any other number may be a retired one, which only NCBI can tell."""
    genes = _genes_of_ncbi(index, uids)
    for hit in hgnc_hits(index, [str(uid) for uid in uids if uid not in genes], "entrez_id"):
        if hit.uid == int(hit.lower_case):
            genes[hit.uid] = _gene_of_hgnc(index, hit.uid, hit)
    return genes


def genes_named(index: Index, names: Sequence[str]) -> dict[str, NamedGenes]:
    """The genes of each lower-case name, by NCBI's names and HGNC's.

    A whole index settles every name. An excerpt settles only approved symbols, as the rest of the file may give any
    other name to further genes.
    """
    query = f"SELECT {_GENE_COLUMNS}, lower_case, is_former FROM gene_names JOIN genes USING (uid)"
    rows = index.select(f"{query} WHERE lower_case {ANY_OF}", names)
    genes: dict[str, list[GeneNames]] = {name: [] for name in names}
    former: dict[str, set[int]] = defaultdict(set)
    approvals = dict.fromkeys(names, 0)
    for gene, row in zip(_genes(index, rows), rows, strict=True):
        name, is_former = row[-2], row[-1]
        genes[name].append(gene)
        approvals[name] += gene.is_approved_as(name)
        if is_former:
            former[name].add(gene.uid)
    # Reading HGNC's record of every approved symbol would double the time, and tell nothing new.
    others = [name for name in names if approvals[name] != 1]
    hits = hgnc_hits(index, names, "alias_symbol") + hgnc_hits(index, others, "prev_symbol", "symbol")
    _add_names_of_hgnc(index, hits, genes, former)
    hgnc_only = {hit.lower_case: hit.record.hgnc_id for hit in hits if hit.field == "symbol" and not hit.uid}
    if index.info.is_excerpt:
        names = [name for name in names if any(gene.is_approved_as(name) for gene in genes[name])]
    return {name: NamedGenes(genes[name], None, former.get(name, ()), hgnc_only.get(name)) for name in names}


def _add_names_of_hgnc(
    index: Index, hits: Sequence[HgncHit], genes: dict[str, list[GeneNames]], former: dict[str, set[int]]
) -> None:
    """Add the genes that HGNC knows under each name, with that name among their aliases as HGNC spells it."""
    of_ncbi = _genes_of_ncbi(index, {hit.uid for hit in hits if hit.uid}) if hits else {}
    for hit in hits:
        if not (uid := hit.uid):
            continue
        named = {gene.uid: gene for gene in genes[hit.lower_case]}
        gene = named.get(uid) or of_ncbi.get(uid) or _gene_of_hgnc(index, uid, hit)
        named[uid] = replace(gene, joined_aliases="|".join([*gene.aliases, getattr(hit.record, hit.field)]))
        if hit.field == "prev_symbol":
            former[hit.lower_case].add(uid)
        elif hit.field == "symbol":
            # NCBI's file may still have the symbol as approved for a gene that HGNC has withdrawn.
            symbol = hit.record.symbol
            outdated = [other for other in named.values() if other.approved_symbol == symbol and other.uid != uid]
            named |= {other.uid: replace(other, nomenclature_symbol=None) for other in outdated}
        genes[hit.lower_case] = list(named.values())


def release_that_lacks(index: Index, ids: Sequence[AnyId]) -> dict[AnyId, str]:
    """The index's release for each Ensembl id that it would have if any gene did."""
    if index.info.is_excerpt:
        return {}
    return {each: index.info.version or "" for each in ids if each.taxon_id == index.info.taxon_id}


def gene_fields(names: Collection[str], index: Index, uids: Sequence[int]) -> dict[int, Fields]:
    """Some fields of get_gene, for each gene of which the index holds them all."""
    links = _links_of(index, uids)
    query = f"SELECT uid, gene_type, chromosome, map_location, aliases, designations FROM genes WHERE uid {ANY_OF}"
    found: dict[int, Fields] = {}
    for uid, gene_type, chromosome, map_location, aliases, designations in index.select(query, uids):
        fields = {
            "description": split_cell(designations),
            "gene_type": split_cell(gene_type),
            "chromosome": [chromosome.replace("|", ", ")] if chromosome else [],
            "map_location": [map_location] if map_location else [],
            "aliases": split_cell(aliases),
            "entrez": [NCBI_GENE.of(uid)],
        }
        # Only HGNC lists proteins, and NCBI may know one for a coding gene where HGNC has none.
        knows_proteins = (uid, "uniprot") in links or (has_hgnc(index) and gene_type != "protein-coding")
        if knows_proteins or "uniprot" not in names:
            found[uid] = {name: fields[name] if name in fields else links.get((uid, name), []) for name in names}
    return found


def _links_of(index: Index, uids: Sequence[int]) -> dict[tuple[int, str], list[str]]:
    """Each gene's ids by key, as NCBI has them so that the API would agree. HGNC's count where NCBI has none."""
    by_origin: dict[str, dict[tuple[int, str], list[str]]] = {"hgnc": {}, "entrez": {}}
    query = f"SELECT uid, key, value, origin FROM gene_links WHERE uid {ANY_OF} ORDER BY rowid"
    for uid, key, value, origin in index.select(query, uids):
        by_origin[origin].setdefault((uid, key), []).append(value)
    return by_origin["hgnc"] | by_origin["entrez"]


def memberships(index: Index, keys: Sequence[Membership]) -> dict[Membership, bool]:
    """That the index's genes belong to no other model organism."""
    others = {taxon_clause(taxon_id) for taxon_id in MODEL_TAXA - {index.info.taxon_id}}
    genes = genes_numbered(index, [key.uid for key in keys if key.clause in others])
    return {key: False for key in keys if key.uid in genes and key.clause in others}
