"""`biorelay worker`: serve sources on NATS until told to stop."""

import argparse
import os

import anyio

from biorelay._fleet_worker import run_worker
from biorelay._server.serving import Address
from biorelay_broker.settings import read_nats_settings
from biorelay_cli.logs import configure_logging
from biorelay_cli.usage import source_name
from biorelay_contracts.catalogue import SOURCES
from biorelay_contracts.environment import Environment, SettingsError
from biorelay_workers.runtime.settings import read_worker_settings

EXAMPLES = ["biorelay worker pubchem string --metrics 127.0.0.1:9100"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="*", type=source_name, metavar="SOURCE", help=f"Serve only these of {', '.join(SOURCES)}."
    )
    parser.add_argument(
        "--metrics", metavar="HOST:PORT", help="Serve /metrics, /healthz and /readyz, with no password."
    )


def run(options: argparse.Namespace) -> int:
    environment = Environment(os.environ)
    configure_logging(environment, service=True)
    if not environment.text("BIORELAY_STORE_URL"):
        raise SettingsError(
            "A worker needs BIORELAY_STORE_URL, such as redis://127.0.0.1:6379: "
            "workers with separate stores would each spend the whole quota."
        )
    nats = read_nats_settings(environment)
    if nats is None:
        raise SettingsError("A worker needs BIORELAY_NATS_URL, such as nats://127.0.0.1:4222.")
    settings = read_worker_settings(environment, options.sources or SOURCES)
    listener = None if options.metrics is None else Address.parse("--metrics", options.metrics).listen()
    anyio.run(run_worker, nats, settings, listener)
    return 0
