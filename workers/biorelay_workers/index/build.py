"""Building and publishing an index. All work is done aside, so until the last rename the earlier index stays whole."""

import secrets
import shutil
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import anyio

from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.organisms import MODEL_ORGANISMS
from biorelay_contracts.protocol import CallOptions
from biorelay_contracts.resources import disk_full, resource_error
from biorelay_workers.index.files import DownloadFailed, Progress, TableFile, download, require_last_line_end
from biorelay_workers.kit import UNREADABLE, Lookup, Service
from biorelay_workers.kit.index import FORMAT_VERSION, BadFile, Index, IndexInfo, IndexPart, ProviderFile
from biorelay_workers.runtime.fetcher import open_fetcher
from biorelay_workers.runtime.index_folder import IndexFolder, file_name, seal
from biorelay_workers.runtime.schedule import Schedule
from biorelay_workers.runtime.settings import WorkerSettings
from biorelay_workers.runtime.stats import Stats
from biorelay_workers.runtime.stores import open_store

_BUILD_CACHE_KILOBYTES = 32_000


class BuildFailed(Exception):
    """An index could not be built. The message names the cause."""


@dataclass(frozen=True)
class Recipe:
    """The parts of one organism's index, by their source."""

    name: str
    taxon_id: int
    parts: Mapping[str, IndexPart]

    @classmethod
    def of(cls, services: Mapping[str, Service], name: str, taxon_id: int) -> "Recipe":
        """The recipe for an organism. It has no parts if no provider has files for that one."""
        parts = {source: part for source, service in services.items() for part in service.indexes if part.name == name}
        for part in parts.values():
            taxon_id = part.own_taxon(taxon_id)
        return cls(name, taxon_id, {source: part for source, part in parts.items() if part.files(taxon_id)})

    @property
    def title(self) -> str:
        return IndexInfo(name=self.name, taxon_id=self.taxon_id).title

    @property
    def files(self) -> list[ProviderFile]:
        return [file for part in self.parts.values() for file in part.files(self.taxon_id)]

    @property
    def base(self) -> str | None:
        """The name of the index on which this one is built."""
        return next((part.base for part in self.parts.values() if part.base), None)

    def kinds_of(self, paths: Sequence[Path]) -> dict[Path, str]:
        """The kind of each of these files that is one of the recipe's. The build says what is wrong with others."""
        kinds = {}
        for path in paths:
            with suppress(BadFile, OSError):
                kinds[path] = TableFile.recognise(path, self.files).declared.kind
        return kinds


def index_names(services: Mapping[str, Service]) -> list[str]:
    return sorted({part.name for service in services.values() for part in service.indexes})


def model_organisms_of(services: Mapping[str, Service], name: str) -> list[str]:
    """The model organisms for which an index can be built."""
    return [each.name for each in MODEL_ORGANISMS if Recipe.of(services, name, each.taxon_id).parts]


def recipe_for_update(services: Mapping[str, Service], info: IndexInfo) -> Recipe | None:
    """The recipe that renews an index. None for a later release's, which may share the folder and would lose it."""
    recipe = Recipe.of(services, info.name, info.taxon_id)
    is_from_later_release = (info.format or 0) > FORMAT_VERSION
    return recipe if recipe.parts and not is_from_later_release else None


def find_base(recipe: Recipe, settings: WorkerSettings) -> Index | None:
    """The index on which a recipe builds, if there is a usable one."""
    found = IndexFolder(settings.index_folder).find(recipe.base, recipe.taxon_id) if recipe.base else []
    return next((each for each in found if isinstance(each, Index)), None)


def remove_index(recipe: Recipe, folder: Path) -> None:
    (folder / file_name(recipe.name, recipe.taxon_id)).unlink()


def build_index(recipe: Recipe, settings: WorkerSettings, paths: Sequence[Path], progress: Progress) -> IndexInfo:
    """Build an index from the files at `paths` or, without any, from the providers' current ones, and publish it."""
    assert settings.index_folder, "settings that were read have one"
    target = settings.index_folder / file_name(recipe.name, recipe.taxon_id)
    base = find_base(recipe, settings)
    if recipe.base and not base:
        arguments = IndexInfo(name=recipe.base, taxon_id=recipe.taxon_id).arguments
        raise BuildFailed(f"It needs the index of {recipe.base}. Build that with `biorelay index add {arguments}`.")
    try:
        with _workspace(target) as workspace:
            if paths:
                files = _recognise(recipe, paths)
            else:
                files = anyio.run(_download_all, recipe, settings, workspace, progress)
            info = _write(recipe, files, base, workspace / target.name, progress)
            seal(workspace / target.name)
            (workspace / target.name).replace(target)
        return info.model_copy(update={"size": target.stat().st_size})
    except (BadFile, DownloadFailed, BiorelayError) as error:
        raise BuildFailed(str(error)) from None
    except (OSError, sqlite3.OperationalError) as error:
        raise BuildFailed(_explain(error, target.parent, paths)) from None


def _explain(error: OSError | sqlite3.OperationalError, folder: Path, paths: Sequence[Path]) -> str:
    if isinstance(error, OSError) and error.filename and Path(error.filename) in paths:
        return f"{error.filename} cannot be read ({error.strerror})."
    is_full = isinstance(error, sqlite3.Error) and error.sqlite_errorcode == sqlite3.SQLITE_FULL
    if is_full:
        return str(disk_full(folder))
    if lack := resource_error(error, folder):
        return str(lack)
    return (
        f"Nothing can be written to {folder} ({error.strerror if isinstance(error, OSError) else error}). "
        "Check the disk's free space and your permissions, or set BIORELAY_INDEX_DIR to another folder."
    )


@contextmanager
def _workspace(target: Path) -> Iterator[Path]:
    """An empty folder beside an index, which one build has at a time. What a killed build left there is cleared."""
    prefix = f".{target.stem}.building"
    target.parent.mkdir(parents=True, exist_ok=True)
    with _only_build(target.with_name(f"{prefix}.lock")):
        # Another user's leavings may not be ours to remove, so each build has a name of its own.
        for earlier in filter(Path.is_dir, target.parent.glob(f"{prefix}*")):
            shutil.rmtree(earlier, ignore_errors=True)
        workspace = target.with_name(f"{prefix}-{secrets.token_hex(4)}")
        workspace.mkdir()
        try:
            yield workspace
        finally:
            shutil.rmtree(workspace, ignore_errors=True)


@contextmanager
def _only_build(path: Path) -> Iterator[None]:
    """Hold the lock of one index. SQLite's works on every system, and ends with the process that holds it."""
    with suppress(FileExistsError):
        path.touch(exist_ok=False)
        # Locking needs the right to write, and whoever else may write to the folder may build next.
        with suppress(OSError):  # Some file systems have no modes.
            path.chmod(0o666)
    with closing(sqlite3.connect(path, timeout=0)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise BuildFailed("Another process is building this index. Wait until it has finished.") from None
        yield


# Getting the files


def _recognise(recipe: Recipe, paths: Sequence[Path]) -> dict[str, TableFile]:
    files: dict[str, TableFile] = {}
    for path in paths:
        file = TableFile.recognise(path, recipe.files)
        if other := files.get(file.declared.kind):
            raise BadFile(f"{other.path.name} and {path.name} are both {file.declared.kind}. Give one of them.")
        files[file.declared.kind] = file
    if missing := [file.kind for file in recipe.files if file.kind not in files and not file.optional]:
        raise BadFile(f"This index also needs {' and '.join(missing)}. Give all its files after --from.")
    return files


async def _download_all(
    recipe: Recipe, settings: WorkerSettings, workspace: Path, progress: Progress
) -> dict[str, TableFile]:
    if settings.offline:
        raise DownloadFailed(
            "BIORELAY_OFFLINE is set, so nothing is downloaded. Unset it, or give the files with --from."
        )
    files = {}
    for source, part in recipe.parts.items():
        release = await _current_release(source, part.release, settings) if part.release else None
        for declared in part.files(recipe.taxon_id):
            url = (settings.download_url or declared.host) + declared.path.format(release=release)
            path = workspace / url.rpartition("/")[2]
            await download(url, path, progress)
            files[declared.kind] = TableFile.recognise(path, [declared], url)
            files[declared.kind].release = release
    return files


async def _current_release(source: str, lookup: Lookup[str, str], settings: WorkerSettings) -> str | None:
    """The release that a source's API names now, asked under its quota like any lookup."""
    fetch, options = replace(lookup, essential=True).of("current"), CallOptions(fresh=True)
    async with open_store(settings.store) as store, open_fetcher(source, settings, store, Stats()) as fetcher:
        try:
            await fetcher.resolve([fetch], Schedule.for_call(options, anyio.current_time() + options.timeout))
        except BiorelayError as outage:
            fetch.error = outage  # Raised outside the fetcher's task group, which would wrap it.
    return fetch.result()


# Writing the tables


@dataclass
class _Build:
    """What a source's builder is given."""

    database: sqlite3.Connection
    taxon_id: int
    files: Mapping[str, TableFile]
    progress: Progress
    _base: Index | None
    reading: TableFile | None = None

    def file_name(self, kind: str) -> str | None:
        return self.files[kind].path.name if kind in self.files else None

    def rows(self, kind: str, *columns: str) -> Iterator[Sequence[str]]:
        self.reading = self.files[kind]
        return self.reading.rows(columns, self.progress)

    def lines(self, kind: str) -> Iterator[str]:
        self.reading = self.files[kind]
        return self.reading.lines(self.progress)

    def release(self, kind: str) -> str | None:
        return self.files[kind].release

    @property
    def base(self) -> Index:
        assert self._base, "a part that reads another index names it"
        return self._base

    def mark_excerpt(self, kind: str) -> None:
        # A download is all that its server has, however little that is.
        self.files[kind].is_excerpt = self.files[kind].url is None


def _write(
    recipe: Recipe, files: Mapping[str, TableFile], base: Index | None, path: Path, progress: Progress
) -> IndexInfo:
    for file in files.values():
        if file.declared.is_table:
            require_last_line_end(file.path)
    parts = [part for part in recipe.parts.values() if any(file.kind in files for file in part.files(recipe.taxon_id))]
    with closing(sqlite3.connect(path)) as database:
        # A build that fails is thrown away, so nothing need be rolled back or synchronised on the way.
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY")
        database.execute(f"PRAGMA cache_size = -{_BUILD_CACHE_KILOBYTES}")
        build = _Build(database, recipe.taxon_id, files, progress, base)
        try:
            releases = [part.build(build) for part in parts]
        except (*UNREADABLE, sqlite3.IntegrityError) as error:
            if build.reading is None:
                raise
            if isinstance(error, sqlite3.IntegrityError):
                raise BadFile(
                    f"{build.reading.path.name} lists a record twice. Get it from its provider again."
                ) from None
            raise build.reading.fault(f"or one just above it cannot be read ({type(error).__name__})") from None
        info = IndexInfo(
            name=recipe.name,
            taxon_id=recipe.taxon_id,
            version=", ".join(releases),
            built_at=datetime.now(UTC).replace(microsecond=0),
            files=tuple(file.record() for file in files.values()),
            format=FORMAT_VERSION,
        )
        database.execute("CREATE TABLE about AS SELECT ? AS info", [info.model_dump_json()])
        database.commit()
    return info
