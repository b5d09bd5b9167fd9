"""Checking biorelay's own parts: the settings, the broker and the store."""

from pathlib import Path

from biorelay._cli.doctor.findings import Finding, Status
from biorelay._render.text import counted
from biorelay_broker.settings import NatsSettings, read_nats_settings
from biorelay_contracts.catalogue import SOURCES
from biorelay_contracts.environment import Environment, SettingsError, without_secrets
from biorelay_contracts.errors import BiorelayError
from biorelay_workers.registry import load_services
from biorelay_workers.runtime.settings import read_worker_settings
from biorelay_workers.runtime.stores import VARIABLE as STORE_VARIABLE
from biorelay_workers.runtime.stores import open_store


async def check_setup(environment: Environment) -> list[Finding]:
    try:
        nats = read_nats_settings(environment)
        uses_a_store = not nats or environment.text(STORE_VARIABLE)
        store = read_worker_settings(environment, load_services()).store if uses_a_store else None
    except SettingsError as error:
        return [Finding("settings", Status.MISCONFIGURED, str(error))]
    settings = Finding("settings", Status.OK, "" if nats else _replaced_addresses(environment))
    return [settings, await _check_broker(nats), await _check_store(store)]


def _replaced_addresses(environment: Environment) -> str:
    """A clean bill for a mirror or a simulator says nothing about the source itself."""
    sources_at: dict[str, list[str]] = {}
    for name in SOURCES:
        if url := environment.text(f"BIORELAY_{name.upper()}_URL"):
            sources_at.setdefault(without_secrets(url), []).append(name)
    return " ".join(f"{url} stands in for {', '.join(names)}." for url, names in sources_at.items())


async def _check_broker(nats: NatsSettings | None) -> Finding:
    if nats is None:
        return Finding("broker", Status.OK, "None is set, so the workers run in this process.")
    from biorelay_broker.nats_bus import open_nats_bus

    async with open_nats_bus(nats, "biorelay doctor") as bus:
        if bus.outage:
            return Finding("broker", Status.UNAVAILABLE, f"{bus.outage} Start it, or correct BIORELAY_NATS_URL.")
    return Finding("broker", Status.OK, ", ".join(nats.servers))


async def _check_store(location: str | Path | None) -> Finding:
    if location is None:
        return Finding("store", Status.SKIPPED, "The workers have their own; the lookups show whether it answers.")
    try:
        async with open_store(location) as store:
            usage = await store.usage()
    except BiorelayError as error:
        return Finding("store", Status.UNAVAILABLE, str(error))
    return Finding("store", Status.OK, f"{store.location}, with {counted(usage.entries, 'cached answer')}.")
