"""Which calls make a table of all their pages, against a scripted result."""

import pytest

from biorelay import InvalidArgumentError, UpstreamError
from biorelay._whole_tables import MAX_TABLE_ROWS, fetch_table, wants_whole_table
from biorelay_contracts.catalogue import OPERATIONS

PROVENANCE = {"source": "entrez", "cached": False, "retrieved_at": "2026-01-01T00:00:00Z"}


def test_only_results_in_order_of_relevance_stay_one_page():
    kinds = ("articles", "compounds", "structures", "genes", "proteins", "uniprot", "drugs", "diseases")
    one_page = {name for name, operation in OPERATIONS.items() if not wants_whole_table(operation, {})}
    assert one_page == {"resolve_gene_symbol", *(f"search_{kind}" for kind in kinds)}
    assert not wants_whole_table(OPERATIONS["search_pathways"], {"query": "apoptosis"})
    assert wants_whole_table(OPERATIONS["search_pathways"], {"query": "", "uniprot_id": "UniProtKB:P04637"})
    assert wants_whole_table(OPERATIONS["search_pathways"], {"query": " UniProtKB:P04637 "})
    assert not wants_whole_table(OPERATIONS["get_related_articles"], {"relation": "similar"})


async def table_of_length(length, calls, *, tells_total):
    async def call(operation, arguments):
        calls.append(arguments)
        start = int(arguments.get("cursor", 0))
        end = min(start + arguments["limit"], length)
        cursor, total = str(end) if end < length else None, length if tells_total else None
        pagination = {"cursor": cursor, "total_count": total, "page_size": arguments["limit"]}
        return operation.reply(items=list(map(str, range(start, end))), pagination=pagination, provenance=PROVENANCE)

    return await fetch_table(call, OPERATIONS["get_pubmed_links"], {}, asking_for_all="Add --all")


@pytest.mark.parametrize("tells_total", [True, False])
async def test_the_longest_table_is_whole(tells_total):
    assert len((await table_of_length(MAX_TABLE_ROWS, [], tells_total=tells_total)).items) == MAX_TABLE_ROWS


@pytest.mark.parametrize(("tells_total", "count", "pages"), [(True, "2,001", 1), (False, "more than 2,000", 2)])
async def test_a_longer_one_is_refused_as_soon_as_that_is_known(tells_total, count, pages):
    calls = []
    with pytest.raises(InvalidArgumentError, match=f"has {count} rows"):
        await table_of_length(MAX_TABLE_ROWS + 1, calls, tells_total=tells_total)
    assert len(calls) == pages


@pytest.mark.parametrize("asking_for_all", ["Add --all", None])
async def test_a_page_that_lacks_rows_gives_no_table(asking_for_all):
    async def call(operation, arguments):
        pagination = {"cursor": None, "total_count": 0, "page_size": 0}
        gap = {"code": "incomplete", "message": "The article 7 could not be fetched."}
        return operation.reply(items=[], failed=["7"], warnings=[gap], pagination=pagination, provenance=PROVENANCE)

    with pytest.raises(UpstreamError, match="The article 7"):
        await fetch_table(call, OPERATIONS["get_articles"], {}, asking_for_all=asking_for_all)


async def unlisted_table(name, arguments, asking_for_all):
    async def call(operation, arguments):
        pagination = {"cursor": None, "total_count": None, "page_size": 0}
        cut = {"code": "truncated", "reason": "unlisted", "message": "The source lists no more."}
        return operation.reply(items=[], warnings=[cut], pagination=pagination, provenance=PROVENANCE)

    return await fetch_table(call, OPERATIONS[name], arguments, asking_for_all=asking_for_all)


@pytest.mark.parametrize("asking_for_all", ["Add --all", None])
async def test_a_list_that_ends_before_its_result_is_a_table_only_of_the_first_rows(asking_for_all):
    with pytest.raises(InvalidArgumentError, match=r"rows are missing\. The source lists no more"):
        await unlisted_table("get_pubmed_links", {}, asking_for_all)
    for name, arguments in ("get_pubmed_links", {"limit": 5}), ("search_genes", {}):
        assert (await unlisted_table(name, arguments, asking_for_all)).warnings[0].reason == "unlisted"
