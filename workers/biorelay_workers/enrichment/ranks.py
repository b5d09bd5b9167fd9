"""Ranked enrichment (GSEA), by GSEApy's port of fgsea's multilevel method."""

import importlib.util
import math
import os
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import anyio.to_thread
import numpy as np

from biorelay_contracts.errors import InvalidArgumentError
from biorelay_workers.enrichment.sets import Collection, Sizes, numbers_of
from biorelay_workers.enrichment.statistics import benjamini_hochberg
from biorelay_workers.enrichment.terms import Family, Subset, Term

SEED = 1
SETS_AT_ONCE = 200
"""GSEApy keeps each set's running sum over all genes, which for all of GO would take gigabytes."""
_MOST_THREADS = 4
_INFINITE = 1e300
"""Cuffdiff writes an infinite fold change as 1.79769e+308."""


def require_gseapy() -> None:
    if not importlib.util.find_spec("gseapy"):
        hint = "Install it with `pip install gseapy`, or biorelay with its `gsea` extra. Or choose hits, not --rank."
        raise InvalidArgumentError("Ranked enrichment needs the package GSEApy.", hint)


def gseapy_version() -> str:
    from importlib.metadata import version  # Slow to import.

    return version("gseapy")


@dataclass(frozen=True, repr=False)
class Ranking:
    """Distinct genes with finite values, the highest first."""

    genes: list[str]
    values: list[float]
    repeated: int
    """The genes that had several rows, and have their mean."""
    infinite: int
    """The rows whose value was infinite, and counts as just beyond all others."""
    tied: int
    """The genes that share their value."""

    @classmethod
    def of(cls, rows: Sequence[tuple[str, float]]) -> Self:
        """The ranking of some genes' values. It does not depend on the order of the rows."""
        beyond = 1.01 * max((abs(value) for _, value in rows if abs(value) < _INFINITE), default=1) or 1
        by_gene = defaultdict(list)
        for gene, value in rows:
            by_gene[gene].append(value if abs(value) < _INFINITE else math.copysign(beyond, value))
        means = {gene: math.fsum(values) / len(values) for gene, values in by_gene.items()}
        # Ties are shuffled, as relatives are neighbours by number, by name and in most tables.
        genes = sorted(means)
        random.Random(SEED).shuffle(genes)
        genes.sort(key=means.__getitem__, reverse=True)
        return cls(
            genes,
            [means[gene] for gene in genes],
            repeated=sum(len(values) > 1 for values in by_gene.values()),
            infinite=sum(abs(value) >= _INFINITE for _, value in rows),
            tied=sum(count for count in Counter(means.values()).values() if count > 1),
        )


class _Score(NamedTuple):
    """A set's result. Genes are places in the ranking."""

    es: float
    nes: float
    p_value: float
    leading_edge: list[int]


async def test_ranking(
    subset: Subset,
    ranking: Ranking,
    collection: Collection,
    sizes: Sizes,
    symbols: Mapping[str, str],
    track: Callable[[int], Callable[[int], None]],
) -> tuple[Family, list[Term]]:
    """Test every set of a fitting size. `track` is told their number, and returns what counts them off."""
    members = _members(ranking, collection, sizes)
    advance = track(len(members))
    # GSEApy's time depends on the largest set of a call.
    by_size = sorted(members, key=lambda place: len(members[place]))
    scores: dict[int, _Score] = {}
    for start in range(0, len(by_size), SETS_AT_ONCE):
        some = {place: members[place] for place in by_size[start : start + SETS_AT_ONCE]}
        scores |= await anyio.to_thread.run_sync(partial(_score, ranking.values, some))
        advance(len(some))
    fdrs = benjamini_hochberg(np.array([score.p_value for score in scores.values()])).tolist()
    terms = [
        Term(
            Subset(subset.group, "up" if score.es >= 0 else "down"),
            collection.category,
            collection.terms[place],
            collection.descriptions[place],
            score.p_value,
            fdr,
            len(members[place]),
            genes=[symbols[ranking.genes[rank]] for rank in score.leading_edge],
            es=score.es,
            nes=score.nes if math.isfinite(score.nes) else None,
        )
        for (place, score), fdr in zip(scores.items(), fdrs, strict=True)
    ]
    return Family(subset, collection.category, len(terms), len(ranking.genes), len(ranking.genes)), terms


def _members(ranking: Ranking, collection: Collection, sizes: Sizes) -> dict[int, list[int]]:
    """The ranks of the genes of each set that is to be tested. A set of all genes has no score."""
    numbers = numbers_of(ranking.genes)
    order = np.argsort(numbers)
    overlap = collection.overlap(numbers[order])
    ranks = np.split(order[overlap.places], overlap.sizes.cumsum()[:-1])
    fitting = overlap.sets_within(sizes).tolist()
    return {place: ranks[place].tolist() for place in fitting if len(ranks[place]) < len(numbers)}


def _score(values: Sequence[float], sets: Mapping[int, Sequence[int]]) -> dict[int, _Score]:
    import gseapy  # Slow to import, and an extra.
    import pandas

    prerank = gseapy.Prerank(
        pandas.Series(values, index=_labels(range(len(values)))),
        {str(place): _labels(ranks) for place, ranks in sets.items()},
        min_size=1,
        max_size=len(values),
        ascending=None,  # The order is settled, that of ties too.
        method="multilevel",
        seed=SEED,
        threads=min(os.cpu_count() or 1, _MOST_THREADS),  # The result does not depend on their number.
        no_plot=True,
    )
    prerank._logger.disabled = True  # It would warn of ties on every call, and has no option against that.
    prerank.run()
    results: Mapping[str, Mapping[str, Any]] = prerank.results
    return {place: _read_score(results[str(place)]) for place in sets}


def _labels(ranks: Iterable[int]) -> list[str]:
    """Names for genes in which GSEApy finds nothing to repair."""
    return [f"G{rank}" for rank in ranks]


def _read_score(result: Mapping[str, Any]) -> _Score:
    edge = [int(label[1:]) for label in result["lead_genes"].split(";") if label]
    # Without enough random sets of the score's sign, the method gives no p-value.
    p_value = result["pval"] if math.isfinite(result["pval"]) else 1.0
    return _Score(result["es"], result["nes"], p_value, edge)
