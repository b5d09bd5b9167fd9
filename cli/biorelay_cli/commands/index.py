"""`biorelay index`: listing, building, renewing and removing the local indexes."""

import argparse
import os
import signal
from collections.abc import Sequence
from pathlib import Path

from biorelay_cli.usage import FAILED, UsageError, no_such
from biorelay_cli.views.indexes import build_progress, megabytes, print_indexes
from biorelay_cli.views.messages import note, print_json
from biorelay_contracts import organisms
from biorelay_contracts.environment import Environment
from biorelay_contracts.errors import excerpt
from biorelay_workers.index.build import (
    BuildFailed,
    Recipe,
    build_index,
    find_base,
    index_names,
    model_organisms_of,
    recipe_for_update,
    remove_index,
)
from biorelay_workers.kit.index import IndexInfo
from biorelay_workers.runtime.index_folder import IndexFolder, index_folder
from biorelay_workers.runtime.settings import WorkerSettings, read_worker_settings

JSON_VERSION = 1

EXAMPLES = ["biorelay index add genes", "biorelay index add terms --organism mouse", "biorelay index update"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [add NAME [--from FILE ...] | update [NAME] | remove NAME] [--organism X] [--json]"
    add = parser.add_argument
    add(
        "action", nargs="?", choices=["list", "add", "update", "remove"], default="list", help="The default is to list."
    )
    add("name", nargs="?", type=str.lower, metavar="NAME", help="Name the index: genes, string or terms.")
    add("--organism", metavar="X", help="Give the name or taxon id of the organism. The default is human.")
    add(
        "--from",
        dest="paths",
        nargs="+",
        action="extend",
        type=Path,
        default=[],
        metavar="FILE",
        help="Build from these files of the provider, plain or gzipped, and download nothing.",
    )
    add("--json", action="store_true", help="Print the list of indexes as JSON.")


def run(options: argparse.Namespace) -> int:
    if options.paths and options.action != "add":
        raise UsageError("--from belongs to `biorelay index add`.")
    environment = Environment(os.environ)
    settings, folder = read_worker_settings(environment), index_folder(environment)
    succeeded = True
    if options.action == "add":
        succeeded = _add(_recipe(options, settings), settings, _existing(options.paths))
    elif options.action == "update":
        succeeded = _update(_chosen(options, settings, folder), settings)
    elif options.action == "remove":
        succeeded = _remove(_recipe(options, settings), folder)
    is_only_a_caller = environment.text("BIORELAY_NATS_URL") and not environment.text("BIORELAY_STORE_URL")
    if is_only_a_caller and options.action != "list":
        note(f"With BIORELAY_NATS_URL set, the fleet answers. Its workers see this only if they read {folder}.")
    if options.json:
        indexes = [info.model_dump(mode="json", exclude_none=True) for info in _chosen(options, settings, folder)]
        print_json({"v": JSON_VERSION, "folder": str(folder), "indexes": indexes})
    elif options.action == "list":
        print_indexes(_chosen(options, settings, folder), folder)
    return 0 if succeeded else FAILED


# Reading the command line


def _recipe(options: argparse.Namespace, settings: WorkerSettings) -> Recipe:
    """The recipe of the one index that the options name."""
    names = index_names(settings.services)
    if options.name is None:
        raise UsageError(f"Name the index, as in `biorelay index {options.action} {names[0]}`: {' or '.join(names)}.")
    if options.name not in names:
        raise UsageError(no_such("index name", options.name, names))
    recipe = Recipe.of(settings.services, options.name, _taxon_id(options.organism or "human"))
    if not recipe.parts:
        offered = ", ".join(model_organisms_of(settings.services, options.name))
        raise UsageError(
            f"There is no {options.name} index for {excerpt(options.organism)}. There is one for {offered}."
        )
    return recipe


def _taxon_id(organism: str) -> int:
    if not (taxon_id := organisms.taxon_id(organism)):
        known = ", ".join(each.name for each in organisms.MODEL_ORGANISMS)
        raise UsageError(
            f"The organism {excerpt(organism)!r} is not known by name. Give its taxon id, or one of: {known}."
        )
    return taxon_id


def _chosen(options: argparse.Namespace, settings: WorkerSettings, folder: Path) -> list[IndexInfo]:
    """The indexes in the folder. For `list` and `update`, a name or an organism leaves the others out."""
    indexes = IndexFolder(folder).survey()
    if options.action not in ("list", "update"):
        return indexes
    if options.name:
        name = _recipe(options, settings).name
        indexes = [info for info in indexes if info.name == name]
    if options.organism:
        taxon_id = _taxon_id(options.organism)
        indexes = [
            info for info in indexes if info.taxon_id == Recipe.of(settings.services, info.name, taxon_id).taxon_id
        ]
    return indexes


def _existing(paths: Sequence[Path]) -> list[Path]:
    files = [Path(os.path.expanduser(path)) for path in paths]
    if wrong := next((path for path in files if not os.path.isfile(path)), None):
        raise UsageError(f"{wrong} is not a file. Give the path of each of the provider's files after --from.")
    return files


# The actions


def _add(recipe: Recipe, settings: WorkerSettings, paths: Sequence[Path]) -> bool:
    """Build an index, after the one that it rests on if that is missing or its files are among those given."""
    if recipe.base:
        base = Recipe.of(settings.services, recipe.base, recipe.taxon_id)
        its_paths = list(base.kinds_of(paths))
        if paths and its_paths == paths:
            raise UsageError(f"These are the files of the index {base.name}. Give those of {recipe.name} too.")
        if (its_paths or not find_base(recipe, settings)) and not _build(base, settings, its_paths):
            return False
        paths = [path for path in paths if path not in its_paths]
    return _build(recipe, settings, paths)


def _build(recipe: Recipe, settings: WorkerSettings, paths: Sequence[Path] = ()) -> bool:
    # A scheduler or `docker stop` ends the build as Ctrl-C does, which clears its downloads away.
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with build_progress() as progress:
            info = build_index(recipe, settings, paths, progress)
    except BuildFailed as failure:
        note(f"biorelay: The index {recipe.title} was not built, and any earlier one is unchanged. {failure}")
        return False
    except KeyboardInterrupt:
        note(f"biorelay: Interrupted. The index {recipe.title} was not built, and any earlier one is unchanged.")
        raise
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
    note(f"Built the index {recipe.title}: {info.version}, {megabytes(info.size)}.")
    if info.warning:
        note(f"Warning: {info.warning}")
    if len(info.files) < len(recipe.files):
        given = recipe.kinds_of(paths).values()
        missing = " and ".join(file.kind for file in recipe.files if file.kind not in given)
        note(f"Without {missing} it answers less. Give every file for the whole index.")
    return True


def _update(indexes: Sequence[IndexInfo], settings: WorkerSettings) -> bool:
    if not indexes:
        note("There is no index to update. Build one with `biorelay index add genes`.")
    succeeded = True
    for info in indexes:
        if recipe := recipe_for_update(settings.services, info):
            succeeded &= _build(recipe, settings)
        else:
            note(f"The index {info.title} is left as it is, as another release of biorelay built it.")
    return succeeded


def _remove(recipe: Recipe, folder: Path) -> bool:
    try:
        remove_index(recipe, folder)
    except FileNotFoundError:
        raise UsageError(
            f"There is no index {recipe.title} in {folder}. `biorelay index` lists those that exist."
        ) from None
    except OSError as error:
        note(f"biorelay: The index {recipe.title} cannot be removed from {folder} ({error.strerror}).")
        return False
    note(f"Removed the index {recipe.title}.")
    return True
