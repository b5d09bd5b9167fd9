"""Orthologs between human and mouse from the `genes` indexes, by the MGI ids that HGNC lists for each human gene."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

from biorelay_contracts.curies import ENSEMBL_GENE, NCBI_GENE
from biorelay_contracts.organisms import HUMAN, MOUSE, OrthologType
from biorelay_contracts.sources.graph import Ortholog
from biorelay_contracts.wording import sentences
from biorelay_workers.kit import GENE_INDEX, Call, Index, MatchResult
from biorelay_workers.kit.gene_index import has_hgnc
from biorelay_workers.kit.index import ANY_OF
from biorelay_workers.names.genes import GeneId
from biorelay_workers.sources.graph.genes import Genes
from biorelay_workers.sources.graph.index import IndexedGene, genes_numbered, genes_with

Result = MatchResult[Ortholog]


def indexed_orthologs(
    call: Call, ids: Collection[GeneId], shared: Mapping[str, Genes], wanted: int | None
) -> dict[GeneId, Result]:
    """The results for the human genes if mouse ones are wanted, or the reverse, where both organisms have an index.

    `shared` has the verdict on each Ensembl id that is linked to several genes.
    """
    if wanted not in (HUMAN, MOUSE):
        return {}
    targets = call.indexes(GENE_INDEX, wanted)
    own = MOUSE if wanted == HUMAN else HUMAN
    results = call.read_index(GENE_INDEX, partial(_read, shared, targets[0]), ids, own) if targets else {}
    if results:
        call.cite(targets[0])
    return results


def _read(shared: Mapping[str, Genes], target: Index, own: Index, ids: Sequence[GeneId]) -> dict[GeneId, Result]:
    # The rest of an excerpt's file may hold further orthologs of any gene.
    if own.info.is_excerpt or target.info.is_excerpt or not (has_hgnc(own) or has_hgnc(target)):
        return {}
    starts = {each: MatchResult.found([each.text]) for each in ids}
    for each in ids:
        if verdict := shared.get(each.text):
            starts[each] = verdict.with_matches([gene.id for gene in verdict.matches])
    found = genes_with(own, {value for start in starts.values() for value in start.matches})
    # The index keeps no MGI ids for a gene that only HGNC's file has.
    genes = {value: each[0] for value, each in found.items() if len(each) == 1 and each[0].gene_type is not None}
    pairs = _Pairs(own, target, genes.values())
    return {
        each: start.followed_by(partial(pairs.result, genes, each.kind == "ensembl_gene"), key=lambda match: match.id)
        for each, start in starts.items()
        if genes.keys() >= set(start.matches)
    }


class _Pairs:
    """Some genes' orthologs and namesakes in the wanted organism, and the way back from those."""

    def __init__(self, own: Index, target: Index, genes: Collection[IndexedGene]) -> None:
        in_target = _GeneFinder(target)
        self._there = in_target.by_mgi_id(_mgi_ids(genes))
        self._namesakes = in_target.by_approved_symbol({gene.symbol.lower() for gene in genes})
        reached = (gene for each in (*self._there.values(), *self._namesakes.values()) for gene in each)
        self._back = _GeneFinder(own, genes).by_mgi_id(_mgi_ids(reached))

    def result(self, genes: Mapping[str, IndexedGene], as_ensembl: bool, value: str) -> Result:
        gene = genes[value]
        mgi_ids = _mgi_ids([gene])
        partners = _distinct(mgi_ids, self._there)
        # A mouse gene that MGI has and NCBI lacks is an ortholog all the same.
        unlisted = [each for each in mgi_ids if each not in self._there and gene.origins["mgi"] == "hgnc"]
        lacking = f"HGNC lists the ortholog {', '.join(unlisted)}, for which NCBI has no gene." if unlisted else None
        if not partners:
            return Result.not_found(lacking or f"HGNC lists no ortholog of {gene.symbol}.")
        passed_over = self._passed_over(gene, partners)
        candidates = [*partners, *passed_over]
        matches, notes = [], [_why_several(gene, partners, passed_over), lacking]
        for candidate in candidates:
            kind = _type(len(candidates) + len(unlisted), self._count_back(candidate))
            ensembl_ids = candidate.links.get("ensembl_gene", []) if as_ensembl else []
            if as_ensembl and not ensembl_ids:
                notes.append(f"{candidate.symbol} has no Ensembl id, so NCBI's is given.")
            curies = [ENSEMBL_GENE.of(each) for each in ensembl_ids] or [candidate.curie]
            matches += [Ortholog(id=curie, symbol=candidate.symbol, type=kind) for curie in curies]
        return Result.found(matches, sentences(*notes) or None)

    def _passed_over(self, gene: IndexedGene, partners: Sequence[IndexedGene]) -> list[IndexedGene]:
        """The gene of the same symbol, unless it is a partner. The authorities give orthologs one symbol on purpose."""
        symbol = gene.symbol.lower()
        return [] if any(each.symbol.lower() == symbol for each in partners) else self._namesakes.get(symbol, [])

    def _count_back(self, partner: IndexedGene) -> int:
        """The number of an ortholog's own orthologs in the input's organism."""
        mgi_ids = _mgi_ids([partner])
        return len(_distinct(mgi_ids, self._back)) + sum(each not in self._back for each in mgi_ids)


def _why_several(gene: IndexedGene, partners: Sequence[IndexedGene], passed_over: Sequence[IndexedGene]) -> str | None:
    symbols = ", ".join(each.symbol for each in partners)
    if passed_over:
        return f"HGNC pairs {gene.symbol} with {symbols}, but {passed_over[0].symbol} has the same symbol."
    return f"{gene.symbol} has {len(partners)} orthologs: {symbols}." if len(partners) > 1 else None


def _type(forward: int, back: int) -> OrthologType:
    """As in Ensembl, `one_to_many` holds whichever side has the several genes."""
    if forward > 1 and back > 1:
        return "many_to_many"
    return "one_to_many" if forward > 1 or back > 1 else "one_to_one"


def _mgi_ids(genes: Iterable[IndexedGene]) -> list[str]:
    return list(dict.fromkeys(mgi_id for gene in genes for mgi_id in gene.links.get("mgi", ())))


def _distinct(mgi_ids: Sequence[str], genes: Mapping[str, Sequence[IndexedGene]]) -> list[IndexedGene]:
    return list({gene.curie: gene for mgi_id in mgi_ids for gene in genes.get(mgi_id, ())}.values())


class _GeneFinder:
    """Finds the genes of one index. Each is read once, as the searches lead to nearly the same ones."""

    def __init__(self, index: Index, known: Iterable[IndexedGene] = ()) -> None:
        self._index = index
        self._genes = {int(NCBI_GENE.local(gene.curie)): gene for gene in known}

    def by_mgi_id(self, mgi_ids: Collection[str]) -> dict[str, list[IndexedGene]]:
        """The mouse genes that have each id, or the human ones for which HGNC lists it."""
        return self._grouped(f"SELECT value, uid FROM gene_links WHERE value {ANY_OF}", mgi_ids)

    def by_approved_symbol(self, lower_case: Collection[str]) -> dict[str, list[IndexedGene]]:
        query = f"""
            SELECT lower_case, uid FROM gene_names JOIN genes USING (uid)
            WHERE lower_case {ANY_OF} AND lower_case = lower(authority_symbol)
        """
        return self._grouped(query, lower_case)

    def _grouped(self, query: str, keys: Collection[str]) -> dict[str, list[IndexedGene]]:
        """The genes of each key, from a query for pairs of a key and a gene's number."""
        rows = sorted(self._index.select(query, keys))
        self._genes |= genes_numbered(self._index, {uid for _, uid in rows} - self._genes.keys())
        grouped = defaultdict(list)
        for key, uid in rows:
            grouped[key].append(self._genes[uid])
        return dict(grouped)
