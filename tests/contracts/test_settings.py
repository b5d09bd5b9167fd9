import pytest

from biorelay import Client
from biorelay._lab.settings import read_lab_settings
from biorelay._server.http.access import read_http_settings
from biorelay._server.mcp.tools import read_ignored_arguments
from biorelay._server.serving import Address
from biorelay_broker.settings import read_nats_settings
from biorelay_cli.logs import configure_logging
from biorelay_contracts import settings
from biorelay_contracts.environment import Environment
from biorelay_contracts.settings import SETTINGS, all_settings, misspelt_settings
from biorelay_workers.runtime.settings import read_worker_settings
from tests.support.repository import ROOT


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("BIORELAY_REDIS_URL", "BIORELAY_STORE_URL"),
        ("BIORELAY_REDIS", "BIORELAY_STORE_URL"),
        ("BIORELAY_STORE", "BIORELAY_STORE_URL"),
        ("BIORELAY_STORE_URI", "BIORELAY_STORE_URL"),
        ("biorelay_store_url", "BIORELAY_STORE_URL"),
        ("BIORELY_STORE_URL", "BIORELAY_STORE_URL"),
        ("BIO_RELAY_NATS_URL", "BIORELAY_NATS_URL"),
        ("BIORELAY_NATS", "BIORELAY_NATS_URL"),
        ("BIORELAY_BROKER_URL", "BIORELAY_NATS_URL"),
        ("BIORELAY_NCBI_URL", "BIORELAY_ENTREZ_URL"),
        ("BIORELAY_PUBCHEM_PER_SEC", "BIORELAY_PUBCHEM_PER_SECOND"),
        ("BIORELAY_TOKEN_FILE", "BIORELAY_TOKENS_FILE"),
        ("BIORELAY_OFLINE", "BIORELAY_OFFLINE"),
        ("BIORELAY_NCBI_API_KEY", "NCBI_API_KEY"),
        ("NCBI_APIKEY", "NCBI_API_KEY"),
    ],
)
def test_the_setting_meant_is_named(typed, meant):
    assert list(misspelt_settings([typed])) == [
        f"{typed} is not a setting of biorelay, and is ignored. Did you mean {meant}?"
    ]


def test_a_name_like_none_gets_no_guess():
    (sentence,) = misspelt_settings(["BIORELAY_XYZZY"])
    assert "Did you mean" not in sentence


def test_the_variables_of_other_programs_are_left_alone():
    others = ["PATH", "BIN", "NCBI", "NCBI_SETTINGS", "NCBI_HOME", "BIOCONDA_URL", "BIORELAY_NATS_SERVICE_HOST"]
    assert list(misspelt_settings(others)) == []


def test_each_setting_has_its_place_in_the_manual():
    manual = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    documented = {word for word in manual.split("`") if word.startswith(("BIORELAY_", "NCBI_"))}
    assert documented - {"BIORELAY_"} == set(SETTINGS)


def test_the_code_reads_the_settings_of_the_table_and_no_others(own_logging):
    read = set()

    class Recording(Environment):
        def text(self, variable, *rules, **options):
            read.add(variable)
            return super().text(variable, *rules, **options)

    environment = Recording({"BIORELAY_NATS_URL": "nats://127.0.0.1:9"})
    read_lab_settings(environment)
    read_nats_settings(environment)
    read_worker_settings(environment)
    read_http_settings(Address.parse("--http", "127.0.0.1:0"), environment)
    read_ignored_arguments(environment)
    configure_logging(environment)
    read_elsewhere = {"BIORELAY_REPLICAS", "BIORELAY_RECORDINGS"}
    without_an_api = {"BIORELAY_GRAPH_URL", "BIORELAY_GRAPH_PER_SECOND"}
    assert read == all_settings().keys() - read_elsewhere - without_an_api


def test_a_program_is_warned_once(caplog):
    settings._warn_once.cache_clear()
    for _ in range(2):
        Client(settings={"BIORELAY_REDIS_URL": "redis://:sesame@127.0.0.1:9"})
    assert caplog.text.count("Did you mean BIORELAY_STORE_URL?") == 1
    assert "sesame" not in caplog.text
