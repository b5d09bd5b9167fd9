"""`biorelay cache`: what the cache holds, and clearing it. Quota counters are never touched."""

import argparse
import asyncio
import os

from biorelay_cli.usage import FAILED, UsageError, source_name
from biorelay_cli.views.messages import note, print_json
from biorelay_contracts.environment import Environment, SettingsError
from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.sources.graph import SOURCE as GRAPH
from biorelay_contracts.wording import counted
from biorelay_workers.monitoring.cache import clear_cache, measure_cache
from biorelay_workers.runtime.settings import WorkerSettings, read_worker_settings

FORMAT_VERSION = 1

EXAMPLES = ["biorelay cache", "biorelay cache clear pubchem"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [clear [SOURCE]] [--json]"
    parser.add_argument(
        "action", nargs="?", choices=["show", "clear"], default="show", help="The default is to show the cache."
    )
    parser.add_argument(
        "source", nargs="?", type=source_name, metavar="SOURCE", help="Name a source to leave the others out."
    )
    parser.add_argument("--json", action="store_true", help="Print JSON.")


def run(options: argparse.Namespace) -> int:
    if options.source == GRAPH.name:
        raise UsageError(f"{GRAPH.name} has no cache of its own, as it builds on the other sources. Name one of those.")
    settings = _read_settings(Environment(os.environ))
    action = clear_cache if options.action == "clear" else measure_cache
    try:
        report = asyncio.run(action(settings, options.source))
    except BiorelayError as error:
        note(f"biorelay: {error}")
        return FAILED
    if options.json:
        print_json({"v": FORMAT_VERSION, **report})
    elif options.action == "clear":
        whose = f" of {options.source}" if options.source else ""
        print(f"Cleared {counted(report['cleared'], 'cached answer')}{whose}.")
    else:
        from biorelay_cli.views.cache import print_usage

        print_usage(report)
    return 0


def _read_settings(environment: Environment) -> WorkerSettings:
    if environment.text("BIORELAY_NATS_URL") and not environment.text("BIORELAY_STORE_URL"):
        raise SettingsError(
            "With BIORELAY_NATS_URL set, the cache is the fleet's. Name the workers' store in BIORELAY_STORE_URL."
        )
    return read_worker_settings(environment, ())
