"""The manual's curl examples, against `biorelay serve` as a process."""

import os
import re
import subprocess

import pytest

from tests.support import servers
from tests.support.agents import ASPIRIN, call, client_over
from tests.support.repository import ROOT


def shell_blocks(page, start):
    return re.findall(rf"(?ms)^```sh\n({start}.*?)^```", (ROOT / "docs" / page).read_text(encoding="utf-8"))


def run(script, **variables):
    environment = os.environ | {"PATH": servers.SEARCH_PATH} | variables
    ran = subprocess.run(["bash", "-ec", script], env=environment, capture_output=True, encoding="utf-8", timeout=120)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def check_curl(block, url, token):
    """Run an example. Its comments show the output, in which an ellipsis stands for any text."""
    output = run(re.sub(r"http://127.0.0.1:8700|https://relay.example.org", url, block), TOKEN=token)
    shown = re.findall(r"(?m)^# (.*)", block)
    assert shown
    for line in shown:
        assert re.search(".*".join(map(re.escape, line.split("…"))), output), output


@pytest.mark.usefixtures("simulator", "tokens_file")
async def test_a_lab_is_set_up_as_its_page_says_and_the_examples_print_what_they_show():
    port = servers.free_port()
    url = f"http://127.0.0.1:{port}"
    with servers.Process("biorelay", "serve", f"127.0.0.1:{port}", "--compact", port=port) as server:
        (index,), (tokens,) = shell_blocks("lab.md", "biorelay index"), shell_blocks("lab.md", "biorelay token")
        run(index)
        token, listed = run(tokens).splitlines()
        assert listed.startswith("rnaseq-pipeline")
        examples = shell_blocks("lab.md", "curl") + shell_blocks("http.md", "curl")
        assert len(examples) >= 5
        for block in examples:
            check_curl(block, url, token)

        async with client_over("streamable", url, {"Authorization": f"Bearer {token}"}) as agent:
            assert len((await agent.list_tools()).tools) == 4
            assert (await call(agent, "get", {"id": ASPIRIN["pubchem_id"]}))["name"] == "Aspirin"
            matched = await call(agent, "call", {"operation": "match_genes", "arguments": {"symbols": "TP53"}})
            assert matched["provenance"]["indexed"]
        server.popen.terminate()
        assert server.popen.wait(60) == 0
