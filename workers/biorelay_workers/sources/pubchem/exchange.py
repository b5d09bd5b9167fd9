"""The Identifier Exchange, which finds the CIDs of a whole list of names in one job: submit, poll, download.

A few hundred single name requests in a row can get an address blocked, so long lists go this way. The job's replies
are known only from other clients' code, so nothing unexpected is retried: the names are then asked for one by one.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml.ElementTree import parse

from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.errors import BiorelayError, Reason, excerpt
from biorelay_contracts.requests import one_line
from biorelay_contracts.sources.pubchem import CompareNameRoutes, NameRoutes, RouteComparison
from biorelay_workers.kit import HOUR, Call, Fetch, FollowUp, HttpRequest, HttpResponse, ParseResult, SourceFailure
from biorelay_workers.sources.pubchem.search import SEARCHES, Search, usable_cids

LONG_LIST = 20
"""Uncached names from which a job is worth its wait of some seconds."""
POLL_DELAYS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10, 10)
"""Seconds before each poll. Their sum leaves a bulk call more than half of its time for single names."""
DOWNLOAD_HOSTS = ("pubchem.ncbi.nlm.nih.gov", "ftp.ncbi.nlm.nih.gov", "ftp-private.ncbi.nlm.nih.gov")
CONTROL_NAME, CONTROL_CID = "aspirin", 2244
"""Goes with every job, so that a file of nothing but misses is not cached as "not found" for every name."""

_INPUT = "PCT-Data_input/PCT-InputData"
_JOB = "PCT-InputData_query/PCT-Query/PCT-Query_type/PCT-QueryType/PCT-QueryType_id-exchange/PCT-QueryIDExchange"
_JOB_OPTIONS = {"operation-type": "same", "output-type": "cid", "output-method": "file-pair", "compression": "none"}
_GOOD_STATUSES = ("success", "running", "queued")
_NOTHING_IS_SENT = (Reason.BLOCKED, Reason.PAUSED, Reason.QUOTA)
"""What stops a job for these reasons stops single names too."""
_FILE_PATH = re.compile(r"(?:/[\w.-]+)+", re.ASCII)
_RESULT_LINE = re.compile(r"([^\t]+)\t([0-9]*)\r?")

Result = ParseResult[Search, list[int]]


# The job


def job_request(searches: Sequence[Search]) -> HttpRequest:
    root = Element("PCT-Data")
    job = _nest(root, f"{_INPUT}/{_JOB}")
    synonyms = _nest(job, "PCT-QueryIDExchange_input/PCT-QueryUids/PCT-QueryUids_synonyms")
    for name in dict.fromkeys([*(search.text for search in searches), CONTROL_NAME]):
        SubElement(synonyms, "PCT-QueryUids_synonyms_E").text = name
    for option, value in _JOB_OPTIONS.items():
        SubElement(job, f"PCT-QueryIDExchange_{option}", value=value)
    return _post(root)


def parse_status(response: HttpResponse, searches: Sequence[Search], polls: int = 0) -> FollowUp[Search, list[int]]:
    """The next poll or the download. A waiting job may call itself a success, so the elements present decide."""
    reply = parse(response.stream())
    status = reply.find(".//PCT-Status")
    if status is not None and status.get("value") not in _GOOD_STATUSES:
        details = one_line(f"{status.get('value')} {reply.findtext('.//PCT-Status-Message_message', '')}")
        raise SourceFailure(f"gave up on a list of names ({excerpt(details)})")
    if url := reply.findtext(".//PCT-Download-URL_url", "").strip():
        return FollowUp(_download_request(url), parse_result)
    if not (job_id := reply.findtext(".//PCT-Waiting_reqid", "").strip()):
        raise ValueError("neither a job nor a file")
    if polls == len(POLL_DELAYS):
        raise SourceFailure(f"did not finish a list of names within {sum(POLL_DELAYS):.0f} s", Reason.TIMEOUT)
    return FollowUp(_poll_request(job_id), partial(parse_status, polls=polls + 1), POLL_DELAYS[polls])


def parse_result(response: HttpResponse, searches: Sequence[Search]) -> Result:
    """The CIDs in a file of one name and one CID a line. A miss has no CID, and a name with no line is unanswered."""
    *lines, unfinished = response.stream().read().decode(errors="replace").split("\n")
    pairs = [pair for line in lines if (pair := _RESULT_LINE.fullmatch(line))]
    if unfinished or len(pairs) < len(lines):
        raise ValueError("not a whole file of names and CIDs")
    found: dict[str, list[int]] = {}
    for pair in pairs:
        found.setdefault(pair[1].lower(), []).append(int(pair[2] or 0))
    if CONTROL_CID not in found.get(CONTROL_NAME, [CONTROL_CID]):
        raise SourceFailure(f"did not find {CONTROL_NAME} in a list of names", Reason.UNREADABLE)
    return {search: usable_cids(cids) for search in searches if (cids := found.get(search.text.lower()))}


def _poll_request(job_id: str) -> HttpRequest:
    root = Element("PCT-Data")
    poll = _nest(root, f"{_INPUT}/PCT-InputData_request/PCT-Request")
    SubElement(poll, "PCT-Request_reqid").text = job_id
    SubElement(poll, "PCT-Request_type", value="status")
    return _post(root)


def _download_request(url: str) -> HttpRequest:
    """The request for a result file. PubChem names FTP addresses, which time out, but serves them by HTTPS too."""
    parts = urlsplit(url)
    if parts.netloc not in DOWNLOAD_HOSTS or parts.query or not _FILE_PATH.fullmatch(parts.path):
        raise SourceFailure(f"offered a file at an unexpected address ({excerpt(url)})", Reason.UNREADABLE)
    return HttpRequest(parts.path, download_from=f"https://{parts.netloc}")


def _nest(parent: Element, path: str) -> Element:
    """Add each element of the path inside the one before it, and return the last."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    return parent


def _post(root: Element) -> HttpRequest:
    return HttpRequest("/pug/pug.cgi", body=tostring(root), headers={"Content-Type": "application/xml"})


# Lookups

NAME_LISTS = replace(
    SEARCHES,
    name="name_lists",
    request=job_request,
    parse=parse_status,
    batch_size=2_000,
    accepts=(),
    caches_as=SEARCHES,
    retries=False,
)
CAUTIOUS_SEARCHES = replace(SEARCHES, name="cautious_searches", caches_as=SEARCHES, pace=0.4)

# A comparison has cache entries of its own, or one route would be answered with what the other had found.
COMPARED_LISTS = replace(NAME_LISTS, name="compared_lists", caches_as=None, lifetime=HOUR)
COMPARED_SEARCHES = replace(SEARCHES, name="compared_searches", lifetime=HOUR)


# Choosing the route


class NameFinder:
    """Finds the CIDs of one call's names: in one job if they are many, and otherwise one by one."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._settled: dict[Search, Fetch[list[int]]] = {}
        self._single = SEARCHES

    async def submit(self, names: Collection[str]) -> None:
        """Send a long list as a job. Include the names that may be needed later, as they cost no further request."""
        if len(names) < LONG_LIST:
            return
        uncached = await self._call.uncached(SEARCHES, (Search("name", name) for name in names))
        if len(uncached) < LONG_LIST:
            return
        # Other characters may not survive a job.
        listed = (search for search in uncached if search.text.isascii() and search.text.isprintable())
        fetches = await self._call.fetch_each(NAME_LISTS, listed)
        self._settled = {search: fetch for search, fetch in fetches.items() if fetch.error is None}
        if (left := len(uncached) - len(self._settled)) >= LONG_LIST:
            self._single = CAUTIOUS_SEARCHES
            error = next(filter(None, (fetch.error for fetch in fetches.values())), None)
            if not (error and error.reason in _NOTHING_IS_SENT):
                self._warn(left, error)

    def of(self, name: str) -> Fetch[list[int]]:
        """The name's fetch, to pass to `resolve`."""
        search = Search("name", name)
        return self._settled.get(search) or self._single.of(search)

    async def resolve(self, fetches: Iterable[Fetch[list[int]]]) -> None:
        """Like `Call.resolve`, except for the fetches that the job has settled."""
        await self._call.resolve(*(fetch for fetch in fetches if fetch.lookup is not NAME_LISTS))

    def _warn(self, count: int, error: BiorelayError | None) -> None:
        cause = error.error.message if error else "PubChem takes only plain ASCII names in a list."
        self._call.warn(
            "single_names",
            f"The names could not all be looked up as one list. {cause} So up to {count:,} are asked for one by one, "
            "slowly. A few hundred such requests can get this network address blocked for an hour or more. "
            "For a long table, try again later, or use CIDs or InChIKeys.",
            error.reason if error else None,
        )


async def compare_name_routes(request: CompareNameRoutes, call: Call) -> RouteComparison:
    searches = [Search("name", name) for name in request.names]
    fetches = [(COMPARED_LISTS.of(search), COMPARED_SEARCHES.of(search)) for search in searches]
    await call.resolve(*(fetch for pair in fetches for fetch in pair))
    names = [
        NameRoutes(name=name, in_a_list=_curies(listed), alone=_curies(alone))
        for name, (listed, alone) in zip(request.names, fetches, strict=True)
    ]
    agree = all(set(name.in_a_list) == set(name.alone) for name in names)
    return RouteComparison(routes_agree=agree, names=names, provenance=call.provenance())


def _curies(fetch: Fetch[list[int]]) -> list[str]:
    return [PUBCHEM_COMPOUND.of(cid) for cid in fetch.result() or []]
