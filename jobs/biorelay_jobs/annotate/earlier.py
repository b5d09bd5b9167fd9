"""The results that a table already holds: whether a new one refreshes one of them, or stands beside them."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from biorelay_contracts.errors import InvalidArgumentError, excerpt
from biorelay_contracts.organisms import HUMAN, taxon_id
from biorelay_jobs.annotate.kinds import ALL_FIELDS, KINDS
from biorelay_jobs.annotate.plan import Plan
from biorelay_jobs.provenance import EarlierRun, lists_output
from biorelay_jobs.tables import ADDED_PREFIX
from biorelay_jobs.tables.added import Naming
from biorelay_jobs.tables.layout import Header
from biorelay_workers.names.cells import tidy

MAX_PREFIX_CHARACTERS = 50


class EarlierResult(NamedTuple):
    """What the provenance says of one result in a table."""

    column: str
    column_number: int | None
    kind: str
    fields: Collection[str]
    organism: str | None
    """The one that the user named."""
    orthologs: str | None
    is_unchanged: bool
    """Whether nobody has edited the table since this result was written into it."""

    def is_of(self, names: Sequence[str], column: int, kind: str) -> bool:
        """Whether it answers for this column and kind. Of columns with one name, the place tells."""
        names = [tidy(name) for name in names]
        name = names[column] if column < len(names) else ""
        has_namesake = names.count(name) > 1
        if has_namesake and self.column_number != column + 1:
            return False
        return (name, kind) == (self.column, self.kind)

    def can_stand_in_for(self, plan: Plan) -> bool:
        """Whether its rows still hold the answers for their values, in the organisms that the plan asks about."""
        has_same_orthologs = self.orthologs is None or _taxon(self.orthologs) == _taxon(plan.orthologs)
        return self.is_unchanged and has_same_orthologs and _taxon(self.organism) == _taxon(plan.organism)


def _taxon(organism: str | None) -> int | str:
    return (taxon_id(organism) or organism) if organism else HUMAN


def earlier_results(run: EarlierRun | None, sheet: str | None) -> dict[str, EarlierResult]:
    """The results in a table by their prefix, in lower case. Each run's provenance holds that of the run before."""
    results: dict[str, EarlierResult] = {}
    if run is None:
        return results
    record: Any = run.record
    is_unchanged = False
    with suppress(OSError):  # Opening the table will name the cause.
        is_unchanged = run.describes(run.result)
    # The chain ends where an entry is missing, as in the provenance of an enrichment.
    with suppress(LookupError, TypeError, AttributeError):
        while record:
            options, read = record["options"], record["input"]
            result = EarlierResult(
                column=read["column"],
                column_number=read.get("column_number"),
                kind=options["kind"],
                fields=list(options["fields"]),
                organism=options.get("organism"),
                orthologs=options.get("orthologs"),
                is_unchanged=is_unchanged,
            )
            if sheet is None or options.get("sheet") in (None, sheet):
                results.setdefault(options["prefix"].lower(), result)
            record = read.get("provenance")
            is_unchanged = is_unchanged and lists_output(record, read["sha256"])
    return results


@dataclass(frozen=True)
class ResultNaming(Naming):
    """Names a new result so that it replaces no other, unless the user says so."""

    kind: str = ""
    given_prefix: str | None = None
    overwrite: bool = False
    earlier: Mapping[str, EarlierResult] = field(default_factory=dict)

    def for_column(self, names: Sequence[str], column: int) -> Naming:
        prefix = self.given_prefix or self._free_or_own_prefix(names, column)
        naming = self._naming(prefix)
        earlier = self.earlier.get(prefix.lower())
        is_own = earlier is not None and earlier.is_of(names, column, self.kind)
        if is_own or self.overwrite or not naming.earlier_columns(names):
            return naming
        if earlier:
            problem = f"The table's {prefix} columns are the {earlier.kind}s of {excerpt(earlier.column)!r}."
        else:
            problem = f"The table has {prefix} columns, and no provenance file tells which column they answer for."
        raise InvalidArgumentError(
            problem, "Give --prefix to add a result beside them, or --overwrite to replace them."
        )

    def _free_or_own_prefix(self, names: Sequence[str], column: int) -> str:
        for prefix, earlier in self.earlier.items():
            columns = self._naming(prefix).earlier_columns(names)
            if columns and earlier.is_of(names, column, self.kind):
                return tidy(names[min(columns)])[: len(prefix)]  # In the table's own letter case.
        holds_another = ADDED_PREFIX in self.earlier and self._naming(ADDED_PREFIX).earlier_columns(names)
        return _prefix_of_column(names, column) if holds_another else ADDED_PREFIX

    def _naming(self, prefix: str) -> Naming:
        earlier = self.earlier.get(prefix.lower())
        return Naming(prefix, earlier.fields if earlier else ALL_FIELDS)


def read_prefix(text: str) -> str:
    """The prefix, with an underscore after it unless it ends in a separator of its own."""
    if not re.fullmatch(r"[^\W\d][\w.-]*", text) or len(text) > MAX_PREFIX_CHARACTERS:
        raise InvalidArgumentError(
            f"{excerpt(text)!r} cannot be a prefix.",
            f"Give --prefix a word of at most {MAX_PREFIX_CHARACTERS} letters, digits and underscores, such as prey_.",
        )
    return f"{text}_" if text[-1].isalnum() else text


def _prefix_of_column(names: Sequence[str], column: int) -> str:
    name = names[column] if column < len(names) else ""
    word = "_".join(re.findall(r"\w+", name))[: MAX_PREFIX_CHARACTERS - 1]
    # A name that starts with the usual prefix would pass for a field of the first result.
    is_usable = word[:1].isalpha() and not word.lower().startswith(ADDED_PREFIX)
    return f"{word}_" if is_usable else f"column_{column + 1}_"


class Refresh(NamedTuple):
    """An earlier result that a new one takes the place of."""

    fields: Collection[str]
    """Those whose columns are still in the table."""
    result: EarlierResult | None
    """None without a provenance file."""

    @classmethod
    def find(cls, header: Header, kind: str, results: Mapping[str, EarlierResult]) -> "Refresh | None":
        """The result of this column and kind, if the table holds one. Without provenance, its fields have to tell."""
        fields = list(header.earlier.values())
        result = results.get(header.prefix.lower())
        if result:
            is_same = result.is_of(header.names, header.column, kind)
        else:
            is_same = set(KINDS[kind].default_fields).issubset(fields)
        return cls(fields, result) if fields and is_same else None

    def extend(self, plan: Plan) -> Plan:
        """The plan with the earlier fields, which would otherwise be lost or go stale, and the earlier organisms."""
        organism, orthologs = plan.organism, plan.orthologs
        if self.result:
            organism = organism or self.result.organism
            orthologs = orthologs or (self.result.orthologs if "ortholog_id" in self.fields else None)
        fields = [name for name in (*self.fields, *plan.fields) if plan.kind.has_field(name)]
        return Plan(plan.kind_name, organism, fields, orthologs)
