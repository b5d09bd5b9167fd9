"""Reading one's own gene sets: a GMT file, a GMX file, or a table of terms and their genes."""

import csv
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count, zip_longest
from pathlib import Path
from typing import NamedTuple

from biorelay_contracts.wording import counted
from biorelay_jobs.tables import TableError
from biorelay_jobs.tables.cells import name_key
from biorelay_jobs.tables.errors import listing
from biorelay_jobs.tables.files import ZIP_SIGNATURE, Lines, take_snapshot
from biorelay_workers.enrichment.members import SetFile
from biorelay_workers.names.cells import clean_text, tidy

_FORM = (
    "A GMT file has a set on each line: its name, a description and its genes, with tabs between them. "
    "Two columns, of terms and their genes, will do too."
)
_EXTENSIONS = re.compile(r"(\.gmt|\.gmx|\.txt|\.tsv|\.csv)*(\.gz)?$", re.IGNORECASE)
_WEIGHT = re.compile(r", ?[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?$")  # Enrichr's libraries have TP53,12.5.
_GENE_HEADER = re.compile(r"(?:db|human|ncbi|entrez|ensembl|hgnc)?(?:gene|symbol|entrez|ensembl)+s?(?:id|name)?|target")

Line = list[str]


class GeneSet(NamedTuple):
    name: str
    description: str
    members: Sequence[str]


class ReadFile(NamedTuple):
    """The sets of one file, and what a reader should know of it."""

    sets: SetFile
    sha256: str
    notes: list[str]
    """Messages for the user about what was assumed."""


def read_gene_sets(path: str, encoding: str | None = None) -> ReadFile:
    """Read a file of sets, which may be gzipped. A set that it repeats counts once."""
    try:
        return _read(path, encoding)
    except TableError as error:
        raise TableError(str(error), option="gene_sets") from None


def _read(path: str, encoding: str | None) -> ReadFile:
    with take_snapshot(path) as snapshot:
        if snapshot.starts_with(ZIP_SIGNATURE):
            raise TableError(f"{path!r} is a workbook or a zip file. Give the sets as text. {_FORM}")
        text = Lines(snapshot, encoding)
        numbered = {number: line for number, line in enumerate(text, 1) if line.strip() and line[0] != "#"}
    name = Path(path).name
    lines = _split(numbered, path)
    if ".gmx" in name.lower():
        sets = _one_set_a_line([list(column) for column in zip_longest(*lines, fillvalue="") if any(column)], path)
    else:
        sets = _pairs(lines) or _one_set_a_line(lines, path)
    if not any(each.members or each.description for each in sets):
        raise TableError(f"{path!r} holds no set with a gene. {_FORM}")
    sets, renamed = _with_distinct_names(sets)
    notes = [*text.notes]
    if renamed:
        shared = counted(len(renamed), "set")
        notes.append(f"In {name}, {shared} had the name of another and got a number: {listing(renamed[:3])}.")
    names, descriptions, members = zip(*sets, strict=True)
    return ReadFile(SetFile(_EXTENSIONS.sub("", name), names, descriptions, members), snapshot.sha256, notes)


def _split(numbered: dict[int, str], path: str) -> list[Line]:
    """The cells of each line, without R's row names. Only two columns may have commas or semicolons between them."""
    if any("\t" in line for line in numbered.values()):
        lines = [list(map(sys.intern, line.rstrip().split("\t"))) for line in numbered.values()]
        return _without_row_names(lines)
    for delimiter in ",;":
        try:
            lines = _without_row_names(list(csv.reader(numbered.values(), delimiter=delimiter)))
        except csv.Error:
            continue
        if all(len(line) == 2 for line in lines):
            return lines
    raise TableError(f"Line {min(numbered)} of {path!r} has no tab. {_FORM}")


def _without_row_names(lines: list[Line]) -> list[Line]:
    if len(lines) < 2 or not all(len(line) == 3 and _unquoted(line[0]).isdecimal() for line in lines[1:]):
        return lines
    if len(lines[0]) == 2 or not _unquoted(lines[0][0]):
        return [line[-2:] for line in lines]
    return lines


def _pairs(lines: list[Line]) -> list[GeneSet]:
    """The sets of two columns, of terms and their genes, as clusterProfiler's TERM2GENE has. Otherwise none."""
    if not lines or any(len(line) > 2 for line in lines):
        return []
    pairs = [(_unquoted(line[0]), _member("".join(line[1:]))) for line in lines]
    is_gene_header = [bool(_GENE_HEADER.fullmatch(name_key(cell))) for cell in pairs[0]]
    if is_gene_header == [True, False]:
        pairs = [(term, gene) for gene, term in pairs]
    members = defaultdict(list)
    for term, gene in pairs[1:] if any(is_gene_header) else pairs:
        if term and gene:
            members[term].append(gene)
    return [GeneSet(term, "", genes) for term, genes in members.items()]


def _one_set_a_line(lines: list[Line], path: str) -> list[GeneSet]:
    member = cache(_member)  # Most genes are in many sets.
    sets = [
        GeneSet(_unquoted(line[0]), _description(line), list(filter(None, map(member, line[2:])))) for line in lines
    ]
    if not all(each.name for each in sets):
        raise TableError(
            f"A set of {path!r} has no name. If its sets stand in columns, give it a name in .gmx. {_FORM}"
        )
    _refuse_long_table(lines, sets, path)
    return sets


def _refuse_long_table(lines: Sequence[Line], sets: Sequence[GeneSet], path: str) -> None:
    """Raise for a table that has a row for each gene of a term, and further columns that would be read as genes."""
    widths = Counter(map(len, lines))
    if len(lines) < 3 or 10 * max(widths.values()) < 9 * len(lines):
        return
    # Wider lines may well be sets that share a name.
    fewest_rows_a_name = 2 if len(lines[-1]) == 3 else 10
    if fewest_rows_a_name * len({each.name for each in sets}) <= len(set(map(tuple, lines))):
        raise TableError(
            f"{path!r} seems to have a row for each gene of a set, but more than two columns. "
            "Keep only the column of terms and, after it, that of genes."
        )


def _with_distinct_names(sets: Iterable[GeneSet]) -> tuple[list[GeneSet], list[str]]:
    """The sets without repeats, and the new names of those that had another's, as some of Reactome's have."""
    kept: dict[str, GeneSet] = {}
    renamed = []
    for each in sets:
        name, numbered = each.name, (f"{each.name} ({number})" for number in count(2))
        while name in kept and set(kept[name].members) != set(each.members):
            name = next(numbered)
        if name == each.name:
            kept.setdefault(name, each)
        elif name not in kept:
            kept[name] = each._replace(name=name)
            renamed.append(name)
    return list(kept.values()), renamed


def _description(line: Line) -> str:
    """The second cell. One word may turn out to be a gene, in a file without descriptions, so it is read as one."""
    text = _unquoted(line[1]) if len(line) > 1 else ""
    return text if " " in text else _member(text)


def _member(cell: str) -> str:
    if cell.isalnum() and cell.isascii():  # The usual case, made quick.
        return cell
    return clean_text(_WEIGHT.sub("", _unquoted(cell)))


def _unquoted(cell: str) -> str:
    """A cell without the quotes that R or a spreadsheet put around it."""
    cell = tidy(cell)
    return cell[1:-1].replace('""', '"').strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
