"""Passwords, tokens and TLS, on the way to NATS and to Redis."""

import os

import pytest
import trustme

from biorelay import Client
from biorelay_broker.nats_bus import open_nats_bus
from biorelay_broker.settings import read_nats_settings
from biorelay_contracts.environment import Environment
from tests.fleet.interfaces import status
from tests.support import servers
from tests.support.servers import Process, free_port, until, wait_until

PASSWORD, IN_URL = "p@ss/word:1", "p%40ss%2Fword%3A1"


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("pem"), trustme.CA()
    blobs = {"authority": authority.cert_pem, "stranger": trustme.CA().cert_pem}
    for name in ("127.0.0.1", "client", "elsewhere.example"):
        blobs[name] = authority.issue_cert(name).private_key_and_cert_chain_pem
    for name, blob in blobs.items():
        blob.write_to_path(folder / name)
    return {name: str(folder / name) for name in blobs}


async def outage(**settings):
    """None once connected, or else the first reason given."""
    variables = {f"BIORELAY_NATS_{name.upper()}": value for name, value in settings.items()}
    async with open_nats_bus(read_nats_settings(Environment(variables))) as bus:
        await until(lambda: "(no answer)" not in (bus.outage or ""))
        return bus.outage


async def test_a_user_and_password_go_in_the_url_or_beside_it():
    with servers.nats_server("--user", "lab", "--pass", PASSWORD) as server:
        assert await outage(url=server.url.replace("//", f"//lab:{IN_URL}@")) is None
        assert await outage(url=server.url, user="lab", password=PASSWORD) is None
        refusal = await outage(url=server.url.replace("//", "//lab:mistyped@"))
    assert "Authorization Violation" in refusal
    assert "mistyped" not in refusal


async def test_a_token_goes_in_the_url():
    with servers.nats_server("--auth", PASSWORD) as server:
        assert await outage(url=server.url.replace("//", f"//{IN_URL}@")) is None
        assert "Authorization Violation" in await outage(url=server.url)


async def test_tls_checks_the_authority_and_the_name_and_never_falls_back(pem, nats_server):
    def tls(server):
        return server.url.replace("nats:", "tls:")

    with secure_nats(pem["127.0.0.1"]) as server, secure_nats(pem["elsewhere.example"]) as misnamed:
        assert await outage(url=tls(server), ca_file=pem["authority"]) is None
        assert "CERTIFICATE_VERIFY_FAILED" in await outage(url=tls(server), ca_file=pem["stranger"])
        assert "mismatch" in await outage(url=tls(misnamed), ca_file=pem["authority"])
    assert "secure connection" in await outage(url=tls(nats_server), ca_file=pem["authority"])


def secure_nats(identity, *arguments):
    return servers.nats_server("--tls", "--tlscert", identity, "--tlskey", identity, *arguments)


def secure_redis(pem):
    """It listens for TLS only."""
    port, identity = free_port(), pem["127.0.0.1"]
    tls = ["--tls-port", port, "--tls-cert-file", identity, "--tls-key-file", identity, "--tls-auth-clients", "no"]
    return Process(
        "redis-server", "--bind", "127.0.0.1", "--port", 0, "--save", "", "--requirepass", PASSWORD, *tls, port=port
    )


async def test_a_fleet_runs_on_mutual_tls_and_rediss(pem, simulator, tmp_path):
    log = tmp_path / "worker.log"
    with (
        secure_nats(pem["127.0.0.1"], "--tlsverify", "--tlscacert", pem["authority"]) as broker,
        secure_redis(pem) as redis,
    ):
        login = {
            "BIORELAY_NATS_URL": f"tls://127.0.0.1:9,tls://127.0.0.1:{broker.port}",
            "BIORELAY_NATS_CA_FILE": pem["authority"],
            "BIORELAY_NATS_CERT_FILE": pem["client"],
        }
        store = {"BIORELAY_STORE_URL": f"rediss://:{IN_URL}@127.0.0.1:{redis.port}?ssl_ca_certs={pem['authority']}"}
        with (
            log.open("wb") as stderr,
            Process("biorelay", "worker", "pubchem", env=os.environ | login | store, stderr=stderr),
        ):
            wait_until(lambda: b"worker started" in log.read_bytes(), "the worker")
            async with Client(settings=login) as client:
                assert (await client.get_compound("PubChem:CID2244", slim=True)).name == "Aspirin"
    assert b"rediss://127.0.0.1" in log.read_bytes()
    assert IN_URL.encode() not in log.read_bytes()


@pytest.mark.parametrize(
    ("password", "authority", "cause"), [("mistyped", "authority", "password"), (IN_URL, "stranger", "certificate")]
)
async def test_a_store_that_cannot_be_trusted_or_entered_is_named(pem, password, authority, cause):
    with secure_redis(pem) as redis:
        url = f"rediss://:{password}@127.0.0.1:{redis.port}?ssl_ca_certs={pem[authority]}"
        (problem,) = (await status({"BIORELAY_STORE_URL": url}))["problems"]
    assert f"Redis at rediss://127.0.0.1:{redis.port}" in problem
    assert cause in problem
    assert password not in problem
