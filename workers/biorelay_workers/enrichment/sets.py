"""Gene sets as arrays of NCBI's numbers, so that thousands are cut to a background in a few steps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from biorelay_contracts.curies import NCBI_GENE
from biorelay_workers.enrichment.statistics import Integers


class Sizes(NamedTuple):
    """The bounds on the number of a set's genes in the background."""

    fewest: int = 1
    most: int | None = None

    @property
    def is_open(self) -> bool:
        return self == Sizes()

    def __str__(self) -> str:
        return f"{self.fewest:,} to {self.most:,}" if self.most else f"at least {self.fewest:,}"


class Overlap(NamedTuple):
    """The memberships of some genes."""

    owners: Integers
    """The place of each membership's set, in ascending order."""
    places: Integers
    """The place of its gene among those genes."""
    sizes: Integers
    """The number of memberships of each set."""

    def sets_within(self, sizes: Sizes) -> Integers:
        """The places of the sets that have a fitting number of the genes."""
        return np.flatnonzero((self.sizes >= sizes.fewest) & (self.sizes <= (sizes.most or np.inf)))


@dataclass(frozen=True, repr=False)
class Collection:
    """The sets of one category. Two arrays list the memberships, set after set and each once."""

    category: str
    terms: Sequence[str]
    descriptions: Sequence[str]
    owners: Integers
    genes: Integers
    release: str | None = field(default=None, kw_only=True)
    """That of the index which the sets come from. A user's own file has none."""
    source: str | None = field(default=None, kw_only=True)

    @property
    def is_indexed(self) -> bool:
        return self.release is not None

    def overlap(self, genes: Integers) -> Overlap:
        """The memberships of these genes, which are in ascending order."""
        shared, places = find_among(genes, self.genes)
        owners = self.owners.take(shared)
        return Overlap(owners, places, np.bincount(owners, minlength=len(self.terms)))


def find_among(genes: Integers, wanted: Integers) -> tuple[Integers, Integers]:
    """For each wanted gene that is among `genes`, which are distinct: its place in `wanted`, and in them."""
    # A binary search takes three times as long, and a table of all numbers would take 500 MB. So the table has
    # only the blocks of 256 numbers that hold a gene, behind one that stands for all the others.
    blocks = distinct_sorted(genes >> 8)
    starts = np.zeros(int(blocks.max(initial=0)) + 2, np.int32)
    starts[blocks] = np.arange(1, len(blocks) + 1) << 8

    def slots(numbers: Integers) -> Integers:
        return starts.take(numbers >> 8, mode="clip") + numbers.astype(np.uint8)

    table = np.full((len(blocks) + 1) << 8, -1, np.int32)
    table[slots(genes)] = np.arange(len(genes))
    places = table.take(slots(wanted))
    found = np.flatnonzero(places >= 0)
    return found, places.take(found)


def numbers_of(curies: Iterable[str]) -> Integers:
    """NCBI's numbers of some genes, in their order."""
    start = len(NCBI_GENE.of(""))
    return np.array([int(curie[start:]) for curie in curies], np.uint32)


def owners_of(sizes: Sequence[int]) -> Integers:
    """For sets of these sizes, the place of each membership's set."""
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


def distinct_sorted(values: Integers) -> Integers:
    """Like `np.unique`, which takes several times as long for a million integers."""
    values = np.sort(values)
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])
