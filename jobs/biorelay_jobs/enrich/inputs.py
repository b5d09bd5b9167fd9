"""Reading the table, the background and the gene sets into one question, and refusing what would mislead."""

import os
from collections import defaultdict
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from biorelay_contracts.errors import InvalidArgumentError, Reason
from biorelay_contracts.requests import MAX_LIST_ITEMS
from biorelay_contracts.wording import counted, sentences
from biorelay_jobs.enrich.columns import Columns, open_columns, open_ranks
from biorelay_jobs.enrich.conditions import parse_condition
from biorelay_jobs.enrich.gene_sets import read_gene_sets
from biorelay_jobs.enrich.options import EnrichOptions
from biorelay_jobs.enrich.p_values import find_p_values, sign_of_filtering
from biorelay_jobs.enrich.selection import Criteria, Hit, Selection, distinct, select
from biorelay_jobs.host import Listener
from biorelay_jobs.reading import TableOptions, describe_input
from biorelay_jobs.refusals import OptionError
from biorelay_jobs.tables import TableError
from biorelay_jobs.tables.errors import quoted
from biorelay_workers.enrichment.matching import GeneList
from biorelay_workers.enrichment.members import SetFile
from biorelay_workers.enrichment.question import Question
from biorelay_workers.enrichment.terms import Subset
from biorelay_workers.names.numbers import gene_numbers


@dataclass(frozen=True, repr=False)
class Inputs:
    """All that was read."""

    options: EnrichOptions
    columns: Columns
    selection: Selection
    question: Question
    record: dict[str, Any]
    """The files' entry in the provenance."""


def read_inputs(options: EnrichOptions, listener: Listener) -> Inputs:
    """Read every file. Raises for whatever can be refused without a call."""
    columns, selection = read_selection(options, listener)
    record = _describe(options.file, columns)
    numbers = gene_numbers(columns.genes, columns.gene_header)
    background = GeneList(selection.tested if options.where and not options.background else [], numbers)
    if options.background_file:
        background, record["background"] = _read_background(options, selection, listener)
    files, record["gene_sets"] = _read_set_files(options, listener)
    lists = _lists(options, selection)
    question = Question(
        lists={subset: [hit.text for hit in hits] for subset, hits in lists.items()},
        values={subset: [hit.value for hit in hits] for subset, hits in lists.items() if options.is_ranked},
        numbers=numbers,
        background=background,
        group_backgrounds=selection.tested_by_group if options.where and not options.background else {},
        organism=options.organism,
        category=options.category,
        indexed_sets=options.indexed_sets,
        files=files,
        min_size=options.min_size,
        max_size=options.max_size,
    )
    question.check()
    if options.network and len(question.genes.texts) > MAX_LIST_ITEMS:
        message = f"There are {len(question.genes.texts):,} hits, and a network of STRING's takes {MAX_LIST_ITEMS:,}."
        raise OptionError(message, "Choose fewer with a stricter --where, or leave out --network.", option="network")
    return Inputs(options, columns, selection, question, record)


def read_selection(options: EnrichOptions, listener: Listener) -> tuple[Columns, Selection]:
    """The table and its hits. Raises if they would have a wrong background."""
    rank = options.rank or ("2" if options.is_ranked else None)
    criteria = Criteria([parse_condition(text) for text in options.where], options.direction, options.by, rank)
    with _open(options) as columns:
        for message in columns.table.notes:
            listener.note(message)
    if not (options.column or options.is_rank_file) and len(columns.names) > 1:
        listener.note(f"The genes are taken from {_gene_column_name(columns)}. Give --column to choose another.")
    _check_table(options, columns, rank)
    selection = select(columns, criteria)
    _check_direction(options, columns)
    listener.note(_describe_rows(options, columns, selection))
    for test in selection.idle_tests:
        listener.warn(f"No row fails the test {test}, so check it.")
    return columns, selection


def _open(options: EnrichOptions) -> AbstractContextManager[Columns]:
    if options.is_rank_file and not (options.column or options.rank or options.where or options.by):
        return open_ranks(options)
    return open_columns(options, options.column)


def _gene_column_name(columns: Columns) -> str:
    if columns.gene_header:
        return f"the column {quoted(columns.gene_header)}"
    return "the row names" if columns.gene_column == 0 else f"column {columns.gene_column + 1}"


def _check_table(options: EnrichOptions, columns: Columns, rank: str | None) -> None:
    """Refuse a table whose rows are not what the options take them for."""
    if options.background:
        return
    p_values = find_p_values(columns)
    if sign := sign_of_filtering(columns, p_values):
        message = f"The table seems to have been filtered already, as {sign}."
        hint = (
            "Its other rows are no background. Give all genes that were tested as --background, "
            "or else --background genome."
        )
        if rank:
            hint = "It cannot be ranked. Give the whole table, or test these rows against a --background."
        raise InvalidArgumentError(message, hint, reason=Reason.FILTERED_TABLE)
    if rank and columns.index_of(rank, "rank") in p_values.columns:
        hint = "Give --rank a signed statistic, such as stat, t or a log fold change."
        raise OptionError("A p-value ranks the strongest genes last, and has no direction.", hint, option="rank")
    if p_values.columns and not (rank or options.where):
        example = f"{columns.name_of(p_values.columns[0])}<0.05"
        raise InvalidArgumentError(
            "The table has p-values, and nothing picks its hits, so every row would be one.",
            f"Give a test such as --where {example!r}, or --rank. If all rows are hits, give --background.",
            reason=Reason.HITS_NOT_CHOSEN,
        )
    if options.set_files and not (rank or options.where):
        raise InvalidArgumentError(
            "A file of gene sets needs a background.",
            "Give all tested genes as --background, or --background genome, or the whole table with --where.",
            reason=Reason.BACKGROUND_NEEDED,
        )


def _check_direction(options: EnrichOptions, columns: Columns) -> None:
    """Refuse a column without signs in a whole table. In a plain fold change, 0.5 is down, and would count as up."""
    if options.direction and options.where and not options.background:
        column = columns.index_of(options.direction, "direction")
        if all(value is None or value >= 0 for value in columns.numbers(column, "direction")):
            message = f"The column {quoted(columns.name_of(column))} has no negative value, so every hit would be up."
            hint = "Give --direction a signed column, such as a log fold change, or leave it out."
            raise OptionError(message, hint, option="direction")


def _lists(options: EnrichOptions, selection: Selection) -> dict[Subset, list[Hit]]:
    """The hits of each list. Groups keep the table's order, unless they are numbered."""
    by_subset = defaultdict(list)
    for hit in selection.hits:
        by_subset[hit.subset].append(hit)
    groups = list(dict.fromkeys(subset.group for subset in by_subset))
    if all(group and group.isdecimal() for group in groups):
        groups.sort(key=lambda group: (len(str(group)), str(group)))
    directions = ("up", "down") if options.direction else (None,)
    return {Subset(group, way): by_subset[Subset(group, way)] for group in groups for way in directions}


def _read_background(
    options: EnrichOptions, selection: Selection, listener: Listener
) -> tuple[GeneList, dict[str, Any]]:
    """The distinct genes of the background's file, without those that could never have been hits."""
    path = str(options.background_file)
    columns = _open_background(path, options)
    for message in columns.table.notes:
        listener.note(f"In the background: {message}")
    if len(columns.names) > 1 and not options.background_column:
        listener.note(
            f"The background is taken from {_gene_column_name(columns)}, unless --background-column is given."
        )
    listed = distinct(gene for place, gene in enumerate(columns.genes) if place not in columns.marked_untested)
    untested = set(selection.untested)
    genes = [gene for gene in listed if gene not in untested]
    if not genes:
        raise TableError(f"The background {path!r} names no tested gene. Give another --background.")
    if len(genes) < len(listed):
        count = counted(len(listed) - len(genes), "gene")
        listener.note(f"Left out of the background, as the table has them as untested: {count}.")
    return GeneList(genes, gene_numbers(genes, columns.gene_header)), _describe(path, columns)


def _open_background(path: str, options: EnrichOptions) -> Columns:
    """The background at the column that is named for it, or else at that of the table's name, or else the plain one."""
    names: list[str | None] = [options.background_column]
    # A list would pass for a column of any name, and a pipe can be read only once.
    if not options.background_column and options.column and os.path.isfile(path):
        names.append(options.column)
    found, problems = [], []
    for name in names:
        try:
            with open_columns(TableOptions(file=path), name) as columns:
                found.append(columns)
        except TableError as error:
            problems.append(str(error).replace("--column", "--background-column"))
        if found and (len(found[0].names) == 1 or found[0].gene_header == options.column):
            break
    if not found:
        raise TableError(f"The background {path!r} cannot be used. {problems[0]}", option="background")
    return found[-1]


def _read_set_files(options: EnrichOptions, listener: Listener) -> tuple[list[SetFile], list[dict[str, str]] | None]:
    files: dict[str, SetFile] = {}
    records = []
    for path in options.set_files:
        if path != "-" and not os.path.exists(path):
            hint = "Give --gene-sets go, reactome or the path of a GMT file."
            raise OptionError(f"There is no file {path!r}.", hint, option="gene_sets")
        sets, sha256, notes = read_gene_sets(path, options.encoding)
        if files.setdefault(sets.category, sets) is not sets:
            message = (
                f"Two files of gene sets are named {quoted(sets.category)}, which is their category in the result."
            )
            raise OptionError(message, "Rename one of them.", option="gene_sets")
        for message in notes:
            listener.note(message)
        records.append({"file": path, "sha256": sha256})
    return list(files.values()), records or None


def _describe(path: str, columns: Columns) -> dict[str, Any]:
    return describe_input(path, columns.table) | {"column": columns.gene_header}


def _describe_rows(options: EnrichOptions, columns: Columns, selection: Selection) -> str:
    chosen = (
        f"{len(selection.hits):,} of them ranked" if options.is_ranked else f"and {counted(len(selection.hits), 'hit')}"
    )
    causes = [f"with no value for {' or '.join(selection.columns)}"] if selection.columns else []
    if columns.marked_untested:
        causes.insert(0, "by their status")
    untested = f"Left out as untested, {' or '.join(causes)}: {counted(selection.untested_rows, 'row')}."
    return sentences(
        f"The table has {counted(len(columns.rows), 'row')} with a gene, {chosen}.",
        untested if selection.untested_rows else None,
        f"Left out as naming no gene: {counted(columns.unnamed_rows, 'row')}." if columns.unnamed_rows else None,
    )
