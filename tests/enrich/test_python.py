import pandas as pd
import pytest

from biorelay import AmbiguousQueryError, BlockingClient, Client, InvalidArgumentError
from tests.enrich.commands import WHERE, gmt, needs_gseapy, simulated

GENES = simulated((1, 60))
FRAME = pd.DataFrame({"gene": GENES, "stat": range(30, -30, -1), "padj": [0.01] * 8 + [0.9] * 50 + [None] * 2})
OPTIONS = {"where": "padj<0.05", "gene_sets": "my.gmt"}


@pytest.fixture
def client(enrich):
    gmt("my.gmt", HALLMARK_DNA_REPAIR=GENES[:16], OTHER=GENES[20:40])
    with BlockingClient() as client:
        yield client


@pytest.mark.parametrize("table", [FRAME, FRAME.set_index("gene").rename_axis(None), FRAME[::-1], "in.csv"])
def test_a_frame_or_a_path_gives_the_command_s_result(client, enrich, table):
    ran = enrich(
        FRAME.to_csv(index=False, header=False).split(), *WHERE, "--gene-sets", "my.gmt", header="gene,stat,padj"
    )
    result = client.enrich(table, **OPTIONS)
    pd.testing.assert_frame_equal(result.to_frame(), pd.read_csv("out.csv").fillna(""))
    assert result.methods in ran.err


def test_the_figure_takes_a_size_and_a_title(client):
    figure = client.enrich(FRAME, **OPTIONS).plot(size=(4, 3), title="Mine")
    assert (figure.get_size_inches().tolist(), figure.get_suptitle()) == ([4, 3], "Mine")
    assert [label.get_text() for label in figure.subfigs[0].axes[0].get_yticklabels()] == ["DNA repair"]
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_lists_serve_as_well(client):
    listed = client.enrich(GENES[:8], background=FRAME["gene"][:58], gene_sets=["my.gmt"])
    pd.testing.assert_frame_equal(listed.to_frame(), client.enrich(FRAME, **OPTIONS).to_frame())


@needs_gseapy
def test_a_series_is_a_ranking(client):
    ranked = client.enrich(FRAME.set_index("gene")["stat"].astype(float), rank="stat", gene_sets="my.gmt")
    assert ranked.to_frame()["es"][0] == pytest.approx(1)


def test_errors_and_warnings_name_the_keywords(client):
    with pytest.raises(InvalidArgumentError, match="as `background`"):
        client.enrich(FRAME[:8], **OPTIONS)
    with pytest.raises(InvalidArgumentError, match="gene_sets"):
        client.enrich(FRAME, genesets="go")
    with pytest.raises(AmbiguousQueryError, match="with `organism`\\."):
        client.enrich(["Trp53", "Kras", "Mdm2"])
    with pytest.warns(UserWarning, match="with `where`") as caught:
        client.enrich(["TP53", "MDM2"])
    assert caught[0].filename == __file__


async def test_the_asynchronous_client(simulator, no_waits):
    async with Client() as client:
        result = await client.enrich(FRAME, where=["padj<0.05"])
    assert "STRING 12.0" in result.methods
