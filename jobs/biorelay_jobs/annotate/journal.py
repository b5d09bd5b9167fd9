"""A job's answers, kept on disk so that they need little memory and outlive an interrupted run.

The shared cache cannot serve for this, because it forgets "not found" within minutes and evicts the rest.
"""

import hashlib
import io
import json
import logging
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import platformdirs
from pydantic_core import from_json, to_json

from biorelay_contracts.catalogue import OPERATIONS
from biorelay_jobs.annotate.plan import Plan
from biorelay_jobs.provenance import SourceUse, iso_time
from biorelay_jobs.steps import Answer
from biorelay_jobs.tables.cells import REMEMBERED_VALUES
from biorelay_jobs.tables.files import temporary_file
from biorelay_workers.names.proteins import names_protein

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
"""Lines of version 1 have the same form, but not all of their answers still hold."""
IDENTITY_VERSION = "0.1.0"
"""The release that set the meaning of the answers. Change it only to make every existing journal obsolete."""
MAX_AGE = 7 * 86_400
"""Seconds after which an answer is asked for again, and an abandoned journal is removed."""

_MITOCHONDRIAL_SYMBOL = "(?:ND|COX|ATP|RNR)[1-8]L?|CYTB|TRN[A-Z][12]?"
"""NCBI's own symbols, which format 1 has where the naming authority has others: ND4L for MT-ND4L."""


class Journal:
    """The answers of one job, by operation and key.

    Each is a JSON line: `[version, time, operation, key, [status, note, ids, fields, error code, is final]]`.
    An ambiguous answer has no fields, and holds the names of its candidates in their place.
    A line `[version, time, [source, its version, retrieved at]]` says where the answers after it came from.
    A run keeps its first answers in memory, which are all those of most tables, and the others in a private copy. So
    neither a second run nor a cache folder that cannot be written can spoil them.
    """

    def __init__(self, path: Path, copy: IO[bytes]) -> None:
        self._path = path
        self._copy = copy
        self._answers: dict[str, dict[str, Answer | int]] = defaultdict(dict)
        """By operation and key, an answer or else its offset in the copy."""
        self._room_in_memory = REMEMBERED_VALUES
        self._is_writable = True
        self._names_its_sources = False
        self.uses: dict[SourceUse, None] = {}
        """Where the answers came from, in order and without repeats."""

    def get(self, operation: str, key: str) -> Answer | None:
        answer = self._answers[operation].get(key)
        if not isinstance(answer, int):
            return answer
        self._copy.seek(answer)
        return _from_stored(from_json(self._copy.readline()))

    def open_keys(self, operation: str, keys: Iterable[str]) -> list[str]:
        """The keys without a final answer. Those asked before go last, so that bad ones cannot hold up the rest."""
        known = self._answers[operation]
        if not known:
            return list(keys)
        new, asked_before = [], []
        for key in keys:
            answer = self.get(operation, key)
            if answer is None:
                new.append(key)
            elif answer.status == "error" or not answer.is_final:
                asked_before.append(key)
        return new + asked_before

    def add(self, operation: str, answers: Mapping[str, Answer]) -> None:
        """Keep answers for this run and, unless an index gave them, for the next."""
        self._remember(operation, answers)
        start = [FORMAT_VERSION, int(time.time()), operation]
        lines = [_line([*start, key, _to_stored(answer)]) for key, answer in answers.items() if not answer.is_indexed]
        self._append(b"".join(lines))

    def add_use(self, use: SourceUse) -> None:
        if use not in self.uses:
            self.uses[use] = None
            if use.route != "indexed":
                self._append(_line([FORMAT_VERSION, int(time.time()), use[:3]]))

    def load(self) -> None:
        """Take over an earlier run's answers, skipping any line that is cut short, of another format or too old."""
        oldest = time.time() - MAX_AGE
        with suppress(OSError), self._path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError, LookupError):
                    version, written, *content = json.loads(line)
                    if version in (1, FORMAT_VERSION) and written > oldest:
                        self._load_line(version, written, content)

    def _load_line(self, format_version: int, written: int, content: list[Any]) -> None:
        if len(content) == 1:
            source, version, retrieved_at = content[0]
            self.uses[SourceUse(source, version, retrieved_at, "resumed")] = None
            self._names_its_sources = True
            return
        operation, key, stored = content
        answer = _from_stored(stored)
        if format_version == 1 and _is_outdated(operation, key, answer, self._names_its_sources):
            return
        # A journal may note no sources, so the time of its first answer has to serve.
        if answer.status != "error" and not self.uses:
            when = iso_time(datetime.fromtimestamp(written, UTC))
            self.uses[SourceUse(OPERATIONS[operation].source, None, when, "resumed")] = None
        self._remember(operation, {key: answer})

    def remove(self) -> None:
        """Delete the file, so that the next run starts anew. This run keeps its answers."""
        with suppress(OSError):
            self._path.unlink()

    def _remember(self, operation: str, answers: Mapping[str, Answer]) -> None:
        known = self._answers[operation]
        if len(answers) <= self._room_in_memory:
            self._room_in_memory -= len(answers)
            known.update(answers)
            return
        end = self._copy.seek(0, io.SEEK_END)
        for key, answer in answers.items():
            known[key] = end
            end += self._copy.write(_line(_to_stored(answer)))

    def _append(self, lines: bytes) -> None:
        if not lines or not self._is_writable:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            # Only the owner may read it, as a table's values may be confidential.
            with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(b"\n" + lines)  # A killed run may have left its last line without an end.
        except OSError as error:
            self._is_writable = False
            logger.warning("Cannot write %s (%s), so this job cannot be resumed.", self._path, error.strerror)


@contextmanager
def open_journal(destination: str, plan: Plan, texts: Iterable[str], folder: Path | None = None) -> Iterator[Journal]:
    """The journal of this job, not yet loaded. Its file is named by a hash of all that decides the answers."""
    folder = folder or platformdirs.user_cache_path("biorelay", appauthor=False) / "annotate"
    _remove_abandoned(folder)
    parts = (IDENTITY_VERSION, destination, *plan.question, *sorted(texts))
    lines = json.dumps(parts, separators=("\n", ":"))[1:-1] + "\n"  # Each part as JSON, on a line of its own.
    identity = hashlib.blake2s(lines.encode(), digest_size=16)
    with temporary_file() as copy:
        yield Journal(folder / f"{identity.hexdigest()}.jsonl", copy)


def _remove_abandoned(folder: Path) -> None:
    with suppress(OSError):
        for path in folder.glob("*.jsonl"):
            if path.stat().st_mtime < time.time() - MAX_AGE:
                path.unlink()


def _is_outdated(operation: str, key: str, answer: Answer, notes_rivals: bool) -> bool:
    """Whether an answer of format 1 has to be asked for again, as it lacks a field or rests on rules that changed.

    Only a journal that names its sources also has a note wherever a symbol names other genes too.
    """
    if operation == "get_compound_hazards":
        return "hazard_codes" in answer.fields and "hazard_source_codes" not in answer.fields
    if operation not in ("match_genes", "match_uniprot") or answer.status == "error":
        return False
    if operation == "match_uniprot" and answer.status == "ok" and names_protein(key):
        return False
    is_own_symbol = key in (answer.fields.get("symbol"), answer.fields.get("gene_symbol"))
    had_no_rival = notes_rivals and answer.status == "ok" and not answer.note
    return not (is_own_symbol and had_no_rival) or bool(re.fullmatch(_MITOCHONDRIAL_SYMBOL, key))


def _to_stored(answer: Answer) -> list[object]:
    fields = (answer.candidate_names or {}) if answer.status == "ambiguous" else answer.fields
    return [answer.status, answer.note or "", answer.matches, fields, answer.error_code, answer.is_final]


def _from_stored(stored: list[Any]) -> Answer:
    status, note, ids, fields, error_code, is_final = stored
    if status == "ambiguous":
        return Answer(status, ids, note, is_final=is_final, candidate_names=fields)
    return Answer(status, ids, note, None, error_code, fields, is_final)


def _line(value: object) -> bytes:
    return to_json(value) + b"\n"
