"""A source's part in a local index: the provider's files, the tables that it makes of them, and its answers from those.

An index is one SQLite file for one organism. Several sources may put tables into it, and may read each other's.
"""

import re
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any, NamedTuple, Protocol

from pydantic_core import to_json

from biorelay_contracts.errors import excerpt
from biorelay_contracts.organisms import HUMAN, MODEL_ORGANISMS
from biorelay_contracts.replies import Model
from biorelay_workers.kit.lookup import KeyT, Lookup, ValueT

FORMAT_VERSION = 1
"""Raise it when a release changes any source's tables. An index of another format is passed over."""
OLD_AFTER_DAYS = 90
NUMBERED_RELEASES = {
    "string": {
        "11.0": date(2019, 1, 19),
        "11.5": date(2021, 8, 12),
        "12.0": date(2023, 7, 26),
        "12.5": date(2026, 9, 29),
    },
}
"""By the name of an index, the day of each release whose files hold no date."""

GENE_INDEX = "genes"
"""The name of the index that several sources share."""

ANY_OF = "IN (SELECT value FROM json_each(?))"
"""The condition that a column's value is in a collection, for `Index.select`."""

# Reading


class FileRecord(Model):
    """A file from which an index was built."""

    name: str
    url: str | None = None
    """None for a file that the user gave."""
    sha256: str
    is_excerpt: bool | None = None
    """True for a file that the user gave, and that evidently is only a part of the provider's."""


class IndexInfo(Model):
    """What an index holds and where that came from. Of an unusable one, little but `problem` is known."""

    name: str
    taxon_id: int
    version: str | None = None
    """The release of its files, for citing."""
    built_at: datetime | None = None
    files: tuple[FileRecord, ...] = ()
    format: int | None = None
    size: int = 0
    problem: str | None = None
    """Why it is passed over, as words that follow "the index", such as "is damaged"."""

    @property
    def organism(self) -> str:
        """The organism's common name, or else its taxon id."""
        names = (each.name for each in MODEL_ORGANISMS if self.taxon_id in (each.taxon_id, each.string_taxon_id))
        return next(names, str(self.taxon_id))

    @property
    def title(self) -> str:
        return f"{self.name} ({self.organism})"

    @property
    def arguments(self) -> str:
        """The words that name it after `biorelay index add` or `remove`."""
        organism = self.taxon_id if " " in self.organism else self.organism
        return self.name if self.taxon_id == HUMAN else f"{self.name} --organism {organism}"

    @property
    def is_excerpt(self) -> bool:
        return any(file.is_excerpt for file in self.files)

    @property
    def release_dates(self) -> list[date]:
        """The dates in its version, one for each file that has no release number."""
        return [date.fromisoformat(text) for text in re.findall("[0-9]{4}-[0-9]{2}-[0-9]{2}", self.version or "")]

    @property
    def age_days(self) -> int | None:
        """The days since its oldest file was released or, where that day is not known, since it was built."""
        if not self.built_at:
            return None
        numbered = NUMBERED_RELEASES.get(self.name, {}).get(self.version or "")
        return _days_since(numbered or min(self.release_dates, default=self.built_at.date()))

    @property
    def warning(self) -> str | None:
        """What its user should know if it is old, incomplete or cannot be used."""
        if self.problem:
            advice = f"Build it again with `biorelay index add {self.arguments}`."
            return f"The index {self.title} {self.problem}, so it is passed over. {advice}"
        if self.is_excerpt:
            excerpts = " and ".join(file.name for file in self.files if file.is_excerpt)
            return (
                f"The index {self.title} was built from only a part of the provider's data ({excerpts}), so it "
                "leaves much to the source. Build it again from whole files."
            )
        return self._age_warning()

    def _age_warning(self) -> str | None:
        if not self.built_at or (self.age_days or 0) <= OLD_AFTER_DAYS:
            return None
        # What was downloaded a short while ago is what an update would get again.
        was_downloaded = bool(self.files) and all(file.url for file in self.files)
        is_current = was_downloaded and _days_since(self.built_at.date()) <= OLD_AFTER_DAYS
        # A numbered release stays current for years, until the next one.
        if releases := NUMBERED_RELEASES.get(self.name):
            is_superseded = self.version in list(releases)[:-1]
            if is_current or not is_superseded:
                return None
        age = f"The index {self.title} is {self.age_days:,} days old"
        if is_current:
            return f"{age}, although its files were the newest to be had on {self.built_at:%Y-%m-%d}."
        return f"{age}, by the release of its files. Get newer ones with `biorelay index update`."


def _days_since(day: date) -> int:
    return max(0, (datetime.now(UTC).date() - day).days)


@dataclass(frozen=True, eq=False)
class Index:
    """An open index."""

    info: IndexInfo
    database: sqlite3.Connection
    tables: Collection[str]
    """Those that it has. The tables of an optional file may be missing."""

    def select(self, query: str, *parameters: str | int | Collection[Any]) -> list[Any]:
        """The rows of a query. A collection is passed as JSON for `ANY_OF`, in the order that is quickest to read."""
        bound = [each if isinstance(each, str | int) else to_json(sorted(each)).decode() for each in parameters]
        return self.database.execute(query, bound).fetchall()

    def __del__(self) -> None:
        # Not when a new file replaces it, as a call may still be reading.
        self.database.close()


IndexReader = Callable[[Index, Sequence[KeyT]], Mapping[KeyT, ValueT]]
"""The values of those keys that an index can settle. The others are left out, and go on to the cache and the source."""


# Building


class BadFile(Exception):
    """A file cannot make an index. The message says why, in whole sentences."""


class ProviderFile(NamedTuple):
    """A table that a provider publishes, plain or gzipped."""

    kind: str
    """Its name for `Build.rows` and in messages, such as "NCBI's gene_info"."""
    host: str
    """Scheme and host. `BIORELAY_DOWNLOAD_URL` replaces them."""
    path: str
    """`{release}` stands for the answer of `IndexPart.release`."""
    columns: Collection[str] = ()
    """Headings by which a file of this kind is told from others, without a leading `#`."""
    separator: str = "\t"
    quoted: bool = False
    optional: bool = False
    """Whether a user who gives the files may leave this one out."""
    opening: str | None = None
    """For a file without headings, a pattern of one of its first lines. It is read with `Build.lines`."""
    is_table: bool = True
    """False for a short note, such as a release's date, which may end without a line end."""


class Build(Protocol):
    """An index while it is being built."""

    database: sqlite3.Connection
    taxon_id: int

    def file_name(self, kind: str) -> str | None:
        """The name of the file of a kind, or None if the index is built without one."""

    def rows(self, kind: str, *columns: str) -> Iterator[Sequence[str]]:
        """These columns of each row of a file, as a stream. What a row makes its reader raise is blamed on the file."""

    def lines(self, kind: str) -> Iterator[str]:
        """Like `rows`, for a file without headings: each line without its end."""

    def release(self, kind: str) -> str | None:
        """What `IndexPart.release` said when the file of a kind was downloaded. None for a file of the user's."""

    @property
    def base(self) -> Index:
        """The index that `IndexPart.base` names."""

    def mark_excerpt(self, kind: str) -> None:
        """Note that the file of a kind holds far less than the provider's does."""


def release_date(build: Build, kind: str, newest_change: str) -> str:
    """The ISO date that stands for the release of a file which has none. It still does when the file was carried."""
    try:
        return date.fromisoformat(newest_change).isoformat()
    except ValueError:
        raise resaved(build, kind, f"the date {excerpt(newest_change)!r}") from None


def resaved(build: Build, kind: str, value: str) -> BadFile:
    """The error for a value in a form that the provider never writes."""
    return BadFile(
        f"{build.file_name(kind)} has {value}, so a spreadsheet or a script seems to have saved it again, which can "
        "change symbols and ids. Get the file from its provider again, and leave it as it is."
    )


@dataclass(frozen=True)
class IndexPart:
    """What one source contributes to the index of a name."""

    name: str
    files: Callable[[int], Sequence[ProviderFile]]
    """The files for a taxon. Without any, the source has no part in that organism's index."""
    build: Callable[[Build], str]
    """Creates the source's tables and returns the release of its files. Raises `BadFile` for one that will not do."""
    readers: Mapping[Lookup[Any, Any], IndexReader[Any, Any]] = field(default_factory=dict)
    """The lookups that the index answers before the cache is asked."""
    release: Lookup[str, str] | None = None
    """Asks the source for its current release, where the files' paths hold it or the files do not."""
    own_taxon: Callable[[int], int] = lambda taxon_id: taxon_id
    """The taxon under which the provider files an organism."""
    base: str | None = None
    """The name of the organism's index that `build` reads, and that has to be built first."""
