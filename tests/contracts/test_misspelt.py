import re

import pytest

from biorelay import Client
from biorelay_contracts import misspelt
from biorelay_contracts.environment import Environment
from biorelay_contracts.misspelt import known_settings, misspelt_settings
from biorelay_workers.registry import load_services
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
    assert misspelt_settings([typed]) == [
        f"{typed} is not a setting of biorelay, and is ignored. Did you mean {meant}?"
    ]


def test_a_name_like_none_gets_no_guess():
    (sentence,) = misspelt_settings(["BIORELAY_XYZZY"])
    assert "Did you mean" not in sentence


def test_the_variables_of_other_programs_are_left_alone():
    others = ["PATH", "BIN", "NCBI", "NCBI_SETTINGS", "NCBI_HOME", "BIOCONDA_URL", "BIORELAY_NATS_SERVICE_HOST"]
    assert misspelt_settings(others) == []


def test_every_setting_that_is_read_or_documented_is_known():
    read = set(re.findall(r"`((?:BIORELAY|NCBI)_[A-Z0-9_]+)`", (ROOT / "docs/settings.md").read_text("utf-8")))

    class Recording(Environment):
        def text(self, variable, *rules, **options):
            read.add(variable)
            return super().text(variable, *rules, **options)

    read_worker_settings(Recording({}), load_services())
    assert {"BIORELAY_NATS_URL", "BIORELAY_PUBCHEM_PER_SECOND"} <= read
    assert read - known_settings() == set(), "Add these to SETTINGS in misspelt.py."


def test_a_program_is_warned_once(caplog):
    misspelt._warn_once.cache_clear()
    for _ in range(2):
        Client(settings={"BIORELAY_REDIS_URL": "redis://:sesame@127.0.0.1:9"})
    assert caplog.text.count("Did you mean BIORELAY_STORE_URL?") == 1
    assert "sesame" not in caplog.text
