"""What need not be asked: the column, its kind and the result's name. A guess is certain, or there is none."""

import os
import re
from collections.abc import Sequence
from functools import partial

from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_jobs.annotate.earlier import read_prefix
from biorelay_jobs.annotate.kinds import ALL_FIELDS, KINDS, NUMERIC_HEADERS
from biorelay_jobs.refusals import OptionError
from biorelay_jobs.tables.added import ADDED_PREFIX, Naming
from biorelay_jobs.tables.cells import name_key
from biorelay_jobs.tables.delimited import TextFile
from biorelay_jobs.tables.errors import quoted
from biorelay_jobs.tables.formats import STANDARD_OUTPUT
from biorelay_jobs.tables.sdf import SdFile
from biorelay_jobs.tables.smiles import SMILES_HEADER
from biorelay_jobs.tables.table import Table, TableFile
from biorelay_workers.names.chemistry import as_inchikey, is_cas
from biorelay_workers.names.gene_cells import MAX_CELL_CHARACTERS, read_gene_cell
from biorelay_workers.names.proteins import names_protein
from biorelay_workers.names.structures import as_inchi

_SAMPLE_SIZE = 200
_MOST = 0.8
"""The share of a column's values that settles its form. The rest may be typos, or symbols that look like ids."""

_NAME = "(?:(?:symbol|name|id|identifier|accession)s?)?"
_HEADERS = {
    "gene": f"(?:official|approved|external|hgnc|mgi|ncbi|entrez|ensembl|pg)*(?:genes?{_NAME}|symbols?)"
    "|(?:hgnc|ensembl)(?:id)?",
    "protein": f"(?:majority|leading|pg)?protein(?:group)?s?{_NAME}|uniprot(?:kb)?{_NAME}",
    "compound": f"(?:compound|chemical|substance|molecule|drug|metabolite)s?(?:name)?|cas(?:rn|no|nr|number)?"
    f"|inchi(?:key)?|{SMILES_HEADER}",
}
_NUMBER_OR_LABEL = re.compile(r"[-+]?[0-9.,]+(?:[eE][-+]?[0-9]+|[a-z])?")
"""A count, a measurement, or a compound's number in a paper, such as 4a."""


def plain_table(file: TableFile, column: str | None, kind: str | None, prefix: str | None) -> Table:
    """A table that is only looked at, with the column that a job would take. No earlier result stands in the way."""
    naming = Naming(read_prefix(prefix) if prefix else ADDED_PREFIX, ALL_FIELDS)
    numeric_header = NUMERIC_HEADERS.get(kind, "") if kind else "|".join(NUMERIC_HEADERS.values())
    return file.table(column, naming=naming, numeric_header=numeric_header, recognise=partial(may_hold, kind))


def may_hold(kind: str | None, header: str, values: Sequence[str]) -> bool:
    """Whether a column plainly holds things of this kind, or of any kind for None."""
    if _kind_of_id(header):
        return False  # The table has no header, and its first row would be skipped.
    kinds = _kinds(header, values)
    if kinds:
        return kind is None or kind in kinds
    return not header and bool(values) and not _are_numbers(values)  # The row names of R and pandas.


def kind_of(table: Table) -> str:
    """The kind of the table's chosen column. Raises unless its header or its values show it, and they agree."""
    if table.holds_smiles or isinstance(table.source, SdFile):
        return "compound"
    kinds = _kinds(table.column_name, table.layout.distinct)
    if len(kinds) != 1:
        is_named = table.column_name and table.layout.header.row
        column = f"the column {quoted(table.column_name)}" if is_named else "the column"
        hint = f"Give --as one of {', '.join(KINDS)}."
        raise OptionError(f"It is not plain what {column} holds.", hint, option="kind", choices=list(KINDS))
    return kinds.pop()


def result_name(path: str, table: Table) -> str:
    """A name beside the input, in the input's format if that can be written."""
    if path == "-":
        return STANDARD_OUTPUT
    stem = os.path.splitext(re.sub(r"(?i)\.gz$", "", path))[0]
    if table.sheet:
        return f"{stem}_annotated{table.sheet.workbook.extension}"
    has_tabs = isinstance(table.source, TextFile) and table.source.delimiter == "\t" and table.layout.width > 1
    return f"{stem}_annotated{'.tsv' if has_tabs else '.csv'}"


def _kinds(header: str, values: Sequence[str]) -> set[str]:
    """The kinds that the header names, and that which most values have the form of."""
    sample = values[:: len(values) // _SAMPLE_SIZE + 1]
    key = name_key(header)
    if _are_numbers(sample):
        return {name for name, pattern in NUMERIC_HEADERS.items() if re.fullmatch(pattern, key)}
    forms = [_kind_of_id(value) for value in sample]
    by_form = {kind for kind in KINDS if forms.count(kind) > _MOST * len(forms)}
    return by_form | {kind for kind, pattern in _HEADERS.items() if re.fullmatch(pattern, key)}


def _are_numbers(values: Sequence[str]) -> bool:
    return 2 * sum(1 for value in values if _NUMBER_OR_LABEL.fullmatch(value)) > len(values)


def _kind_of_id(text: str) -> str | None:
    """The kind of an id whose form shows it. No name's does: ATP and CAT are spelt alike."""
    if not text or len(text) > MAX_CELL_CHARACTERS or text.isdecimal():
        return None
    if is_cas(text) or as_inchikey(text) or as_inchi(text) or PUBCHEM_COMPOUND.repair(text):
        return "compound"
    ids = read_gene_cell(text).ids
    if any(each.kind != "protein" for each in ids):
        return "gene"
    return "protein" if names_protein(text) else None
