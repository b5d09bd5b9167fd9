"""Whether the names of a list look human, which only the whole list or a sample of it can tell."""

import random
import re
from collections.abc import Collection, Iterable, Sequence

from biorelay_contracts.errors import AmbiguousQueryError, Reason, excerpt
from biorelay_contracts.sources.entrez import MAX_MATCHED_GENES
from biorelay_workers.names.cells import is_filler
from biorelay_workers.names.dates import is_date
from biorelay_workers.names.gene_cells import MAX_CELL_CHARACTERS, MAX_NAME_CHARACTERS, GeneCell

FEWEST_LOWER_CASE_NAMES = 3
"""People type a symbol or two in lower case. A longer list of such names is more likely of zebrafish or worm."""

_SAMPLE_SIZE = 400
"""It tells a share of the list to within five points in a hundred."""
_UNNAMED_GENE = re.compile(r"[A-Z]{1,2}[0-9]{5,6}\.[0-9]+|(?:RP[0-9]+|CT[A-D]|XX\w+)-\w+\.[0-9]+|LOC[0-9]+")
"""Genes that are named after a clone or a locus, which no authority lists."""


def sample_of(values: Collection[str]) -> list[str]:
    """A list's values or, if one call cannot take them, a sample, for inferring its organism. Order does not matter."""
    texts = sorted(value for value in dict.fromkeys(values) if len(value) <= MAX_CELL_CHARACTERS)
    return texts if len(texts) <= MAX_MATCHED_GENES else random.Random(0).sample(texts, _SAMPLE_SIZE)


def telling_names(cells: Iterable[GeneCell]) -> list[str]:
    """The distinct names of a list that say something of its organism."""
    names: list[str] = []
    for cell in cells:
        if not (cell.ids or cell.accessions or cell.assembly_taxon or is_date(cell.whole)):
            names += cell.parts if cell.is_list else [cell.rest or cell.whole]
    return [name for name in dict.fromkeys(names) if len(name) <= MAX_NAME_CHARACTERS and _is_telling(name)]


def _is_telling(name: str) -> bool:
    return any(map(str.isalpha, name)) and not (is_filler(name) or _UNNAMED_GENE.fullmatch(name))


def refuse_other_spelling(names: Collection[str]) -> None:
    """Raise if half the names are not spelt as human symbols. Among those, Kras would be KRAS, and Trp53 TP53."""
    unlike = [name for name in names if _has_lower_case(name)]
    if len(names) < FEWEST_LOWER_CASE_NAMES:
        unlike = [name for name in unlike if not name.islower()]
    if unlike and 2 * len(unlike) >= len(names):
        raise organism_needed("are not spelt in capitals, as human symbols are", unlike)


def _has_lower_case(name: str) -> bool:
    """Whether the name has lower-case letters other than those of C9orf72."""
    return not name.isupper() and any(map(str.islower, re.sub("(?<=[0-9XY])orf(?=[0-9])", "", name)))


def organism_needed(finding: str, examples: Sequence[str]) -> AmbiguousQueryError:
    """The refusal of a list that names no organism and does not look human."""
    shown = ", ".join(excerpt(name, 30) for name in examples[:3])
    return AmbiguousQueryError(
        f"No organism is named, and genes such as {shown} {finding}.",
        "Name the organism, such as mouse, zebrafish or human, with `organism` or --organism.",
        reason=Reason.ORGANISM_NEEDED,
    )
