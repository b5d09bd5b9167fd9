"""What the deployment files promise, checked without a Docker engine."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from biorelay_contracts.catalogue import SOURCES
from biorelay_contracts.sources import UPSTREAM_SOURCE_NAMES
from biorelay_workers.runtime.worker import DRAIN_GRACE
from tests.fleet.deployment import SECRET_NAMES, SECRETS, compose_config, compose_file, mount_of
from tests.support.repository import PACKAGES, ROOT


def services(profile=None):
    wanted = profile and [profile]
    return {name: each for name, each in compose_file()["services"].items() if each.get("profiles") == wanted}


def networks(service):
    return set(service.get("networks") or ["default"])


def test_every_source_has_a_pool_that_can_be_scaled():
    pools = {name: service for name, service in services().items() if name.startswith("worker-")}
    assert {name: pool["command"][:3] for name, pool in pools.items()} == {
        f"worker-{source}": ["biorelay", "worker", source] for source in SOURCES
    }
    for pool in pools.values():
        assert int(pool["deploy"]["replicas"]) == 2
        assert not pool.keys() & {"ports", "container_name"}
        assert int(pool["stop_grace_period"].removesuffix("s")) > DRAIN_GRACE


def test_the_pools_read_the_index_that_one_service_writes():
    def mount(service):
        [volume] = service["volumes"]
        if not isinstance(volume, str):
            volume = f"{volume['source']}:{volume['target']}:{'ro' if volume.get('read_only') else 'rw'}"
        return volume.replace(service["environment"]["BIORELAY_INDEX_DIR"], "FOLDER")

    assert {mount(services()[f"worker-{source}"]) for source in SOURCES} == {"index:FOLDER:ro"}
    assert mount(services("index")["index"]) == "index:FOLDER:rw"


def test_each_server_keeps_its_jobs_in_a_volume_of_its_own():
    for service, volume in ((services()["mcp"], "jobs"), (services("simulator")["sim-mcp"], "sim-jobs")):
        assert volume in compose_file()["volumes"]
        assert dict(map(mount_of, service["volumes"]))[service["environment"]["BIORELAY_JOBS_DIR"]] == volume


def test_lasting_services_are_checked_restarted_and_confined():
    for name, service in (services() | services("simulator")).items():
        assert service["healthcheck"]["test"], name
        assert (service["restart"], service["read_only"], service["cap_drop"]) == ("unless-stopped", True, ["ALL"])
        assert "build" in service or service["user"] != "root"
        for port in service.get("ports", ()):
            assert (port.split(":")[0] if isinstance(port, str) else port["host_ip"]) == "127.0.0.1"


@pytest.mark.parametrize("name", SECRET_NAMES)
def test_no_secret_has_a_default(name):
    refused = compose_config(SECRETS | {name: ""})
    assert refused.returncode != 0
    assert "run scripts/up" in refused.stderr


def test_the_simulated_fleet_is_cut_off_from_the_sources_and_the_real_fleet():
    simulated, worker = services("simulator"), services("simulator")["sim-worker"]
    assert not set().union(*map(networks, simulated.values())) & set().union(*map(networks, services().values()))
    assert all(compose_file()["networks"][network]["internal"] for network in networks(worker))
    assert worker["environment"]["BIORELAY_STORE_URL"].endswith("@sim-redis:6379")
    for source in UPSTREAM_SOURCE_NAMES:
        assert worker["environment"][f"BIORELAY_{source.upper()}_URL"] == "http://simulator:8750"


@pytest.mark.parametrize("profile", ["load-test", "tests"])
def test_checks_run_without_a_network(profile):
    (service,) = services(profile).values()
    assert service["network_mode"] == "none"
    assert not service.keys() & {"environment", "depends_on", "volumes"}


def test_the_image_has_the_stages_and_files_that_are_asked_of_it():
    stages = dict(re.findall(r"^FROM \S+ AS (\w+)$(.*?)(?=^FROM|\Z)", read(ROOT / "Dockerfile"), re.M | re.S))
    for service in compose_file()["services"].values():
        if "build" in service:
            assert "\nUSER 10001\n" in stages[service["build"]["target"]]
    for copied in re.findall(r"^COPY (?!--)(.*) \S+$", "".join(stages.values()), re.M):
        assert all((ROOT / path).exists() for path in copied.split())
    assert ".env" in read(ROOT / ".dockerignore").split()
    assert [folder for folder in PACKAGES if f"\nCOPY {folder} {folder}\n" not in stages["build"]] == []


def test_the_image_gets_a_probe_that_anyone_can_run_from_any_checkout(tmp_path, simulator):
    (step,) = re.findall(r"^RUN (.*deploy/probe.*)", read(ROOT / "Dockerfile"), re.M)
    (tmp_path / "deploy").mkdir()
    (tmp_path / "deploy/probe").write_text(read(ROOT / "deploy/probe"), encoding="utf-8", newline="\r\n")
    subprocess.run(step.replace("/opt/biorelay/bin/", ""), shell=True, cwd=tmp_path, umask=0o027, check=True)

    assert (tmp_path / "probe").stat().st_mode & 0o777 == 0o755
    port = simulator.url.rpartition(":")[2]
    probe = subprocess.run(
        [tmp_path / "probe", port, "/_simulator/health"], env={"PATH": os.path.dirname(sys.executable)}
    )
    assert probe.returncode == 0


def test_a_checkout_for_windows_has_the_same_bytes(tmp_path):
    """There git turns line ends into CRLF, and a symbolic link into a text file."""
    original, clone = tmp_path / "original", tmp_path / "clone"
    for folder in ("deploy", "scripts", "examples", "tests/upgrade/stored"):
        ignored = shutil.ignore_patterns("__pycache__", "node_modules")
        shutil.copytree(ROOT / folder, original / folder, symlinks=True, ignore=ignored)
    shutil.copy(ROOT / ".gitattributes", original)
    files = [path.relative_to(original) for path in original.rglob("*") if not path.is_dir()]
    git = ["git", "-c", "core.autocrlf=true", "-c", "core.symlinks=false"]
    for arguments in (["init"], ["add", "."], ["checkout-index", "--all", f"--prefix={clone}/"]):
        subprocess.run([*git, *arguments], cwd=original, env={"PATH": os.environ["PATH"]}, check=True)

    assert [path for path in files if (clone / path).read_bytes() != (ROOT / path).read_bytes()] == []


def read(path):
    return path.read_text(encoding="utf-8")


@pytest.fixture
def up(tmp_path):
    """Runs a copy of scripts/up, with a `docker` that only prints its arguments."""
    (tmp_path / "scripts").mkdir()
    script = shutil.copy(ROOT / "scripts" / "up", tmp_path / "scripts")
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    (tmp_path / "docker").write_text('#!/bin/sh\necho "$@"\n', encoding="utf-8")
    (tmp_path / "docker").chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    return lambda *arguments: subprocess.run([script, *arguments], env=environment, capture_output=True, text=True)


def test_up_writes_private_secrets_once_and_keeps_what_is_there(up, tmp_path):
    dotenv = tmp_path / ".env"
    dotenv.write_text("REDIS_PASSWORD=chosen\nNCBI_EMAIL=lab@example.org", encoding="utf-8")
    first = up()
    written = dict(line.split("=") for line in read(dotenv).splitlines())

    assert written.keys() == {*SECRET_NAMES, "NCBI_EMAIL"}
    assert (written.pop("REDIS_PASSWORD"), written.pop("NCBI_EMAIL")) == ("chosen", "lab@example.org")
    assert len({secret for secret in written.values() if len(secret) == 48 and secret not in first.stderr}) == 4
    assert dotenv.stat().st_mode & 0o077 == 0
    before = read(dotenv)
    assert up("secrets").returncode == 0
    assert read(dotenv) == before


def test_up_builds_the_image_of_the_index_too(up):
    assert up().stdout.splitlines() == ["compose --profile index build index", "compose up --build --detach --wait"]


@pytest.mark.parametrize("what", ["fleet", "simulator", "secrets"])
def test_up_lets_the_containers_read_what_is_mounted_from_the_checkout(up, tmp_path, what):
    mounted = [tmp_path / path for path in re.findall(r'"\./([^:"]+):', read(ROOT / "compose.yaml"))]
    assert mounted
    for path in mounted:
        path.chmod(0o640)
    assert up(what).returncode == 0
    assert {path.stat().st_mode & 0o777 for path in mounted} == {0o644}


def test_up_starts_only_what_is_asked_for(up):
    assert up("simulator").stdout.split()[-2:] == ["sim-worker", "sim-mcp"]
    assert up("load-test", "--seconds", "5").stdout.endswith("run --build --rm load-test --seconds 5\n")
    assert up("--scale", "worker-graph=4").stdout.endswith("--wait --scale worker-graph=4\n")
    assert (up("simulate").returncode, up("simulate").stdout) == (2, "")
