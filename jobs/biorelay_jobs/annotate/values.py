"""Annotating a list of values from Python, such as a column of a data frame."""

import warnings
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from typing import Any

from biorelay_contracts.errors import InvalidArgumentError
from biorelay_contracts.protocol import CallOptions
from biorelay_jobs.annotate.job import Column, open_job
from biorelay_jobs.annotate.plan import Plan
from biorelay_jobs.host import Listener, Workers
from biorelay_jobs.tables import ADDED_PREFIX
from biorelay_workers.names.cells import clean_text


async def annotate_values(
    values: Iterable[object], plan: Plan, workers: Workers, options: CallOptions, *, wait: bool = False
) -> list[dict[str, Any]]:
    """Run a whole job, and return a row for each value: `input` and the plan's columns. It gives Python warnings."""
    inputs = as_list(values)
    texts = [cell_text(value) for value in inputs]
    header = str(getattr(values, "name", None) or "")  # That of a pandas series.
    listener = _Warnings()
    with open_job(plan, Column(texts, header), workers, options, listener, wait=wait) as job:
        await job.run()
        rows = [job.row(text) for text in texts]
        if all(row.status != "error" for row in rows):
            job.remove_journal()
    for message in listener.messages:
        warnings.warn(message, stacklevel=3)
    names = ["input", *(ADDED_PREFIX + name for name in plan.all_fields)]
    return [dict(zip(names, [value, *row], strict=True)) for value, row in zip(inputs, rows, strict=True)]


class _Warnings(Listener):
    """Keeps a job's warnings until they can be given from the caller's own line."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def warn(self, message: str) -> None:
        self.messages.append(message)


def as_list(values: Iterable[object]) -> list[object]:
    """The values as a list. Refuses a string, a dict and a data frame, which would give their letters or keys."""
    is_table = getattr(values, "ndim", 1) != 1 or hasattr(values, "columns")
    if isinstance(values, str | bytes | Mapping) or is_table or not isinstance(values, Iterable):
        raise InvalidArgumentError(
            f"`values` must be a list, but it is of type {type(values).__name__}.",
            'Pass a list, or one column of a table, such as table["gene"].',
        )
    return list(values)


def cell_text(value: object) -> str:
    """The text that the value would have as a cleaned cell of a table."""
    if _is_missing(value):
        return ""
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, date):
        return value.isoformat()
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    if type(value).__name__ == "datetime64":  # NumPy's dates do not derive from `date`.
        text = text.partition("T")[0]
    return clean_text(text.encode(errors="replace").decode())  # A lone surrogate could not be sent as JSON.


def _is_missing(value: object) -> bool:
    """Whether the value is None, NaN, NaT or pandas' NA. NaN and NaT differ from themselves, and NA raises."""
    try:
        return value is None or bool(value != value)
    except (TypeError, ValueError):
        return not isinstance(value, Iterable)
