"""One's own gene sets: reading a GMT file, and testing its sets for over-representation."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from biorelay._tables import TableError, clean_text
from biorelay._tables.cells import tidy
from biorelay._tables.errors import quoted
from biorelay._tables.files import Lines, take_snapshot

_FORM = "A GMT file has a set on each line: its name, a description and its genes, with tabs between them."
_WEIGHT = re.compile(r",[0-9]\.[0-9]+$")  # Enrichr's libraries have TP53,1.0.


class GeneSet(NamedTuple):
    name: str
    description: str
    members: frozenset[str]


@dataclass(frozen=True)
class Collection:
    """The sets of one GMT file."""

    path: str
    sha256: str
    sets: list[GeneSet]
    notes: list[str]
    """Messages for the user about what was assumed."""

    @property
    def name(self) -> str:
        return re.sub(r"(?i)(\.gmt|\.txt|\.tsv)*(\.gz)?$", "", Path(self.path).name)

    @cached_property
    def members(self) -> list[str]:
        return sorted(frozenset[str]().union(*(each.members for each in self.sets)))


def read_gene_sets(path: str, encoding: str | None = None) -> Collection:
    """Read a GMT file, which may be gzipped. A set that it repeats counts once."""
    sets: dict[str, GeneSet] = {}
    member = cache(lambda cell: clean_text(_WEIGHT.sub("", _unquoted(cell))))
    with take_snapshot(path) as snapshot:
        if snapshot.starts_with(b"PK\x03\x04"):
            raise TableError(f"{path!r} is a workbook or a zip file. Give the GMT file as text. {_FORM}")
        lines = Lines(snapshot, encoding)
        for number, line in enumerate(lines, 1):
            if not line.strip() or line.startswith("#"):
                continue
            if "\t" not in line:
                raise TableError(f"Line {number} of {path!r} has no tab. {_FORM}")
            name, description, *cells = line.split("\t")
            read = GeneSet(_unquoted(name), _unquoted(description), frozenset(filter(None, map(member, cells))))
            if not read.name:
                raise TableError(f"The set in line {number} of {path!r} has no name. {_FORM}")
            if sets.setdefault(read.name, read).members != read.members:
                raise TableError(f"Line {number} of {path!r} has a second set named {quoted(read.name)}. Rename it.")
    if not any(each.members for each in sets.values()):
        raise TableError(f"{path!r} holds no set with a gene. {_FORM}")
    return Collection(path, snapshot.sha256, list(sets.values()), lines.notes)


def _unquoted(cell: str) -> str:
    """A cell without the quotes that R or a spreadsheet put around it."""
    cell = tidy(cell)
    return cell[1:-1].replace('""', '"').strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def within(sets: Sequence[GeneSet], gene_of: Mapping[str, str]) -> list[GeneSet]:
    """The sets that have a gene of the background, cut down to those genes. `gene_of` gives their ids."""
    cut = (each._replace(members=frozenset(filter(None, map(gene_of.get, each.members)))) for each in sets)
    return [each for each in cut if each.members]


def significance(sets: Sequence[GeneSet], hits: Set[str], background_size: int) -> list[tuple[float, float]]:
    """Each set's chance of holding at least as many hits as it does, and its Benjamini-Hochberg FDR."""
    from scipy.stats import false_discovery_control, hypergeom

    counts = [(len(each.members & hits), len(each.members)) for each in sets]
    # Many sets have the same two counts, and each tail is a long sum.
    different = sorted(set(counts))
    tails = hypergeom.sf([k - 1 for k, _ in different], background_size, [size for _, size in different], len(hits))
    tail_of = dict(zip(different, tails.clip(0, 1).tolist(), strict=True))
    p_values = [tail_of[each] for each in counts]
    return list(zip(p_values, false_discovery_control(p_values, method="bh").reshape(-1).tolist(), strict=True))
