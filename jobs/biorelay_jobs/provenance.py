"""`OUT.provenance.json`: what a result was made from, with which options, and which sources answered when."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from biorelay_contracts import __version__
from biorelay_contracts.replies import Provenance
from biorelay_jobs.tables.files import replacing
from biorelay_jobs.tables.formats import STANDARD_OUTPUT
from biorelay_jobs.tables.staging import StagedFiles

FORMAT_VERSION = 1
SUFFIX = ".provenance.json"


class SourceUse(NamedTuple):
    """Where some answers came from."""

    source: str
    source_version: str | None
    retrieved_at: str
    """When the source gave them, in ISO form and UTC, so that times sort as text."""
    route: str
    """`live`, `cached`, `indexed`, or `resumed` for the answers of an interrupted run."""

    @classmethod
    def of(cls, provenance: Provenance) -> Self:
        route = "indexed" if provenance.indexed else "cached" if provenance.cached else "live"
        return cls(provenance.source, provenance.source_version, iso_time(provenance.retrieved_at), route)


def iso_time(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def write_provenance(
    result: str,
    command: str,
    options: Mapping[str, Any],
    read: Mapping[str, Any],
    uses: Iterable[SourceUse],
    *,
    staged: StagedFiles | None = None,
    **more: Any,
) -> None:
    """Write the file beside `result`. `read` describes the input, and `more` adds the command's own entries.

    It lists the files of `staged` with their checksums, and appears with them. Standard output gets none.
    Pass options by name rather than the command line or the environment, which may hold secrets.
    """
    if result == STANDARD_OUTPUT:
        return
    checksums = staged.checksums() if staged else {}
    record = {
        "format_version": FORMAT_VERSION,
        "biorelay_version": __version__,
        "created_at": iso_time(datetime.now(UTC)),
        "command": command,
        "options": options,
        "input": read,
        "outputs": [{"file": os.path.basename(path), "sha256": sha256} for path, sha256 in checksums.items()],
        "sources": _sources(uses),
        **more,
    }
    with replacing(result + SUFFIX, staged=staged) as file:
        file.write(json.dumps(_without_nulls(record), indent=2, ensure_ascii=False).encode(errors="replace") + b"\n")


class EarlierRun(NamedTuple):
    """What the provenance file beside a result says."""

    result: str
    record: Mapping[str, Any]
    modified_ns: int

    @property
    def command(self) -> object:
        return self.record.get("command")

    @property
    def holds_only_copy(self) -> bool:
        """Whether the result took the place of a user's own table."""
        return bool(self.record["input"].get("replaced"))

    def describes(self, path: str) -> bool:
        """Whether the file is one that this run wrote, and unchanged since, whatever it is named today."""
        if self.record.get("outputs"):
            with open(path, "rb") as file:
                return lists_output(self.record, hashlib.file_digest(file, "sha256").hexdigest())
        # Release 0.2.0 wrote no checksums, but wrote this file after all others.
        is_its_file = path == self.result or path in self.record["options"].values()
        return is_its_file and os.stat(path).st_mtime_ns <= self.modified_ns


def lists_output(record: object, sha256: str) -> bool:
    """Whether the content of a provenance file has this checksum among its outputs."""
    match record:
        case {"outputs": list(outputs)}:
            return any(isinstance(output, dict) and output.get("sha256") == sha256 for output in outputs)
    return False


def read_provenance(result: str) -> EarlierRun | None:
    """The run that wrote a result, or None if no whole provenance file of biorelay's lies beside it."""
    path = Path(result + SUFFIX)
    try:
        record = json.loads(path.read_bytes())
        modified_ns = path.stat().st_mtime_ns
    except (OSError, ValueError, RecursionError):
        return None
    match record:
        case {"biorelay_version": str(), "options": dict(), "input": dict()}:
            return EarlierRun(result, record, modified_ns)
    return None


def _sources(uses: Iterable[SourceUse]) -> list[dict[str, Any]]:
    """An entry for each release of each source, in the order of their first use."""
    by_release: dict[tuple[str, str | None], list[SourceUse]] = {}
    for use in uses:
        by_release.setdefault((use.source, use.source_version), []).append(use)
    return [
        {
            "source": source,
            "source_version": version,
            "retrieved_at": min(use.retrieved_at for use in group),
            "last_retrieved_at": max(use.retrieved_at for use in group),
            "routes": sorted({use.route for use in group}),
        }
        for (source, version), group in by_release.items()
    ]


def _without_nulls(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _without_nulls(each) for name, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
