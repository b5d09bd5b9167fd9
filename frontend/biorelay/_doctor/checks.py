"""The whole check-up: the settings, the server or the broker, the store and the workers, and then the sources."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from functools import partial
from pathlib import Path

from biorelay._connection import Connection
from biorelay._doctor.findings import Finding, Status
from biorelay._doctor.sources import check_source, check_unless_blocked, skipped
from biorelay._lab.settings import LabSettings, read_lab_settings
from biorelay_broker.settings import NatsSettings, read_nats_settings
from biorelay_contracts.catalogue import SOURCES
from biorelay_contracts.environment import Environment, SettingsError, without_secrets
from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.operation import Source
from biorelay_contracts.protocol import CallOptions
from biorelay_contracts.settings import misspelt_settings
from biorelay_contracts.sources.graph import SOURCE as GRAPH
from biorelay_contracts.wording import counted
from biorelay_workers.monitoring.overview import Overview
from biorelay_workers.runtime.settings import read_worker_settings
from biorelay_workers.runtime.stores import open_store


async def check_all(sources: Sequence[Source], options: CallOptions) -> AsyncIterator[list[Finding]]:
    """Yield the findings about the setup, then those about each source. The sources are asked side by side."""
    setup = await _check_setup(Environment(os.environ))
    yield setup
    if any(finding.is_problem for finding in setup):
        return
    async with Connection() as connection:
        overview = await connection.overview(cache_sizes=False)
        reported = list(_check_workers(overview))
        yield reported
        if any(finding.is_problem for finding in reported):
            return
        call = partial(connection.call, options=options)
        checks = [
            asyncio.create_task(check_unless_blocked(call, each, overview)) for each in sources if each is not GRAPH
        ]
        for check in checks:
            yield await check
        if GRAPH not in sources:
            return
        if any(finding.is_problem for check in checks for finding in check.result()):
            yield skipped(GRAPH, "These need the other sources, and would only repeat their problems.")
        else:
            yield await check_source(call, GRAPH)


# biorelay's own parts


async def _check_setup(environment: Environment) -> list[Finding]:
    try:
        if lab := read_lab_settings(environment):
            return [Finding("settings", Status.OK), *_misspelt_settings(), await _check_server(lab)]
        nats = read_nats_settings(environment)
        uses_a_store = not nats or environment.text("BIORELAY_STORE_URL")
        store = read_worker_settings(environment).store if uses_a_store else None
    except SettingsError as error:
        return [Finding("settings", Status.MISCONFIGURED, str(error))]
    return [
        Finding("settings", Status.OK, "" if nats else _replaced_addresses(environment)),
        *_misspelt_settings(),
        await _check_broker(nats),
        await _check_store(store),
    ]


def _misspelt_settings() -> list[Finding]:
    return [Finding("settings", Status.WARNING, sentence) for sentence in misspelt_settings(os.environ)]


def _replaced_addresses(environment: Environment) -> str:
    """Name the sources whose address is replaced, since a sound mirror or simulator says nothing about them."""
    sources_at: dict[str, list[str]] = {}
    for name in (*SOURCES, "download"):
        if url := environment.text(f"BIORELAY_{name.upper()}_URL"):
            sources_at.setdefault(without_secrets(url), []).append(name)
    return " ".join(f"{url} stands in for {', '.join(names)}." for url, names in sources_at.items())


async def _check_server(lab: LabSettings) -> Finding:
    from biorelay._lab.caller import open_lab_caller

    try:
        async with open_lab_caller(lab) as caller:
            await caller.check()
    except BiorelayError as error:
        return Finding("server", Status.UNAVAILABLE if error.error.retryable else Status.MISCONFIGURED, str(error))
    return Finding("server", Status.OK, f"{lab.url} lets you in, and asks the sources for you.")


async def _check_broker(nats: NatsSettings | None) -> Finding:
    if nats is None:
        return Finding("broker", Status.OK, "No broker is set, so the workers run in this process.")
    from biorelay_broker.nats_bus import open_nats_bus

    async with open_nats_bus(nats, "biorelay doctor") as bus:
        if bus.outage:
            return Finding("broker", Status.UNAVAILABLE, f"{bus.outage} Start it, or correct BIORELAY_NATS_URL.")
    return Finding("broker", Status.OK, f"NATS answers at {', '.join(nats.servers)}.")


async def _check_store(location: str | Path | None) -> Finding:
    if location is None:
        return Finding("store", Status.SKIPPED, "The workers have their own store, and report on it.")
    try:
        async with open_store(location) as store:
            warnings, usage = await store.check(), await store.usage()
    except BiorelayError as error:
        return Finding("store", Status.UNAVAILABLE, str(error))
    if warnings:
        return Finding("store", Status.MISCONFIGURED, " ".join(warnings))
    return Finding("store", Status.OK, f"{store.location} holds {counted(usage.entries, 'cached answer')}.")


def _check_workers(overview: Overview) -> Iterator[Finding]:
    """What the workers report about their store and indexes. That there are none shows in the lookups."""
    if overview.workers:
        yield from (Finding("store", Status.UNAVAILABLE, problem) for problem in overview.problems)
    yield from (Finding("index", Status.OK, index.summary) for index in overview.indexes if index.built_at)
    for notice in overview.warnings:
        if status := _STATUS_BY_NOTICE.get(notice.code):
            yield Finding(notice.code, status, notice.message)


_STATUS_BY_NOTICE = {"store": Status.MISCONFIGURED, "index": Status.WARNING}
