"""Everything that a source may import, besides the contracts.

A source declares its API (`Upstream`) and a `Service`: its kinds of request (`Lookup`), and a `Handler` for each
operation, which fetches through a `Call`. Quota, batching, retries and caching come from the runtime.
What only sources of genes and proteins need is not gathered here, but imported from its own module.
"""

from biorelay_workers.kit.call import BudgetUse, Call
from biorelay_workers.kit.checks import check_forbidden_as_busy, check_ncbi_misuse
from biorelay_workers.kit.index import GENE_INDEX, BadFile, Build, Index, IndexPart, IndexReader, ProviderFile
from biorelay_workers.kit.lists import map_in_turns, match_list
from biorelay_workers.kit.lookup import (
    DAY,
    HOUR,
    PNG_MEDIA_TYPE,
    UNREADABLE,
    Fetch,
    FollowUp,
    HttpRequest,
    HttpResponse,
    InputRejected,
    Lookup,
    Parameters,
    ParseResult,
    SourceBusy,
    SourceFailure,
    as_list,
    each_record,
    parse_png,
)
from biorelay_workers.kit.matching import fit_in_reply, match_page
from biorelay_workers.kit.paging import BLOCK_SIZE, block_numbers, fit_page, fitting_items, items_within, rows_of_page
from biorelay_workers.kit.source import Handler, Quota, Service, Upstream
from biorelay_workers.kit.words import has_paired_brackets, plain_words, read_alternatives
from biorelay_workers.names.cells import clean_identifier
from biorelay_workers.names.results import MatchResult

__all__ = [
    "BLOCK_SIZE",
    "DAY",
    "GENE_INDEX",
    "HOUR",
    "PNG_MEDIA_TYPE",
    "UNREADABLE",
    "BadFile",
    "BudgetUse",
    "Build",
    "Call",
    "Fetch",
    "FollowUp",
    "Handler",
    "HttpRequest",
    "HttpResponse",
    "Index",
    "IndexPart",
    "IndexReader",
    "InputRejected",
    "Lookup",
    "MatchResult",
    "Parameters",
    "ParseResult",
    "ProviderFile",
    "Quota",
    "Service",
    "SourceBusy",
    "SourceFailure",
    "Upstream",
    "as_list",
    "block_numbers",
    "check_forbidden_as_busy",
    "check_ncbi_misuse",
    "clean_identifier",
    "each_record",
    "fit_in_reply",
    "fit_page",
    "fitting_items",
    "has_paired_brackets",
    "items_within",
    "map_in_turns",
    "match_list",
    "match_page",
    "parse_png",
    "plain_words",
    "read_alternatives",
    "rows_of_page",
]
