"""Testing lists of hits for the over-representation of gene sets."""

from collections.abc import Iterable, Mapping

import numpy as np

from biorelay_workers.enrichment.sets import Collection, Sizes, find_among, numbers_of
from biorelay_workers.enrichment.statistics import (
    Integers,
    benjamini_hochberg,
    fold_enrichment,
    hypergeometric_tail,
    rounded,
)
from biorelay_workers.enrichment.terms import Family, Subset, Term


class Universe:
    """A collection's sets, cut to one background.

    For the index's sets, only the genes that have any term of the category count. Others could never be in a set,
    and well-studied hits would look enriched for everything. A file's sets may cover few genes, so there all count.
    """

    def __init__(self, collection: Collection, background: Integers, sizes: Sizes) -> None:
        """`background` is in ascending order."""
        self._collection = collection
        self._genes = background
        self._overlap = collection.overlap(background)
        self._counts = np.full(len(background), not collection.is_indexed)
        self._counts[self._overlap.places] = True
        self._tested = self._overlap.sets_within(sizes)

    def test(self, subset: Subset, hits: Iterable[str], symbols: Mapping[str, str]) -> tuple[Family, list[Term]]:
        """Test every set of a fitting size. Of the index's, only those with a hit become rows."""
        collection = self._collection
        ordered = sorted(hits, key=symbols.__getitem__)
        ranks = self._ranks(ordered)
        drawn, total = int((ranks >= 0).sum()), int(self._counts.sum())

        of_hits = np.flatnonzero((ranks >= 0).take(self._overlap.places))
        owners, hit_ranks = self._overlap.owners[of_hits], ranks[self._overlap.places[of_hits]]
        hit_symbols = np.array([symbols[hit] for hit in ordered], object)
        names = hit_symbols[hit_ranks[np.lexsort((hit_ranks, owners))]].tolist()
        shared = np.bincount(owners, minlength=len(collection.terms))
        ends = shared.cumsum()

        tested = self._tested
        sizes = self._overlap.sizes[tested]
        p_values = hypergeometric_tail(shared[tested], sizes, drawn, total)
        columns = (tested, shared[tested], ends[tested], sizes, p_values, benjamini_hochberg(p_values))
        terms = [
            Term(
                subset,
                collection.category,
                collection.terms[place],
                collection.descriptions[place],
                rounded(p_value),
                rounded(fdr),
                size,
                genes=names[end - count : end],
                fold_enrichment=fold_enrichment(count, drawn, size, total),
            )
            for place, count, end, size, p_value, fdr in zip(*(column.tolist() for column in columns), strict=True)
            if count or not collection.is_indexed
        ]
        return Family(subset, collection.category, len(tested), drawn, total), terms

    def _ranks(self, hits: list[str]) -> Integers:
        """For each gene of the background, its place among the hits, or -1 if it is none or does not count."""
        known, places = find_among(self._genes, numbers_of(hits))
        ranks = np.full(len(self._genes), -1)
        ranks[places] = known
        ranks[~self._counts] = -1
        return ranks
