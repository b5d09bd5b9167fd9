"""Imitate PubChem, STRING, NCBI Entrez and the other sources over HTTP, with latency, quotas and faults."""

import argparse
import sys

from biorelay_simulator.defaults import DEFAULT_HOST, DEFAULT_LATENCY, DEFAULT_PORT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default=DEFAULT_HOST, help="address to listen on (default: %(default)s)")
    parser.add_argument(
        "--port", type=int, default=DEFAULT_PORT, help="port, or 0 for a free one (default: %(default)s)"
    )
    parser.add_argument(
        "--latency",
        type=float,
        default=DEFAULT_LATENCY,
        metavar="SECONDS",
        help="time that each answer takes (default: %(default)s)",
    )
    parser.add_argument("--no-quota", action="store_true", help="answer requests over a source's quota too")


def run(options: argparse.Namespace) -> int:
    """Serve until interrupted, and return the exit status."""
    from biorelay_simulator.simulator import serve

    try:
        serve(options.host, options.port, options.latency, not options.no_quota)
    except ValueError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        address = f"{options.host}:{options.port}"
        print(f"error: cannot listen on {address}: {error}. Try another --host or --port.", file=sys.stderr)
        return 1
    return 0
