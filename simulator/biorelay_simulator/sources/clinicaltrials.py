"""ClinicalTrials.gov's studies: search expressions, filters, `fields`, page tokens, and its firewall."""

import re
import zlib
from collections.abc import Collection, Iterable
from typing import Any

from biorelay_simulator import generated
from biorelay_simulator.query import OPERATORS, Index, QueryError, evaluate
from biorelay_simulator.records import read_toml
from biorelay_simulator.source import HTML, TEXT, Rejection, Reply, Request, Source, json_reply, without_empty

Study = dict[str, Any]

INVESTIGATOR = "Simulated Investigator"

_DATA_DATE = "2026-09-11"
_MAX_PAGE_SIZE = 1_000
_WRITTEN: list[Study] = read_toml(__file__)["study"]


def _generate(n: int) -> Study:
    return {
        "id": generated.nct_id(n),
        "title": f"Simulated trial of {generated.compound_name(n)}",
        "status": "RECRUITING" if n % 2 else "COMPLETED",
        "phases": [f"PHASE{n % 4 + 1}"],
        "conditions": [generated.DISEASE],
        "interventions": [generated.compound_name(n)],
        "enrollment": n,
    }


# Records


def _record(study: Study) -> Study:
    is_planned = "RECRUITING" in study["status"]
    kind = "ESTIMATED" if is_planned else "ACTUAL"
    by_person = study.get("investigator_is_sponsor")
    contacts = [{"name": INVESTIGATOR, "phone": "555-555-0100", "email": "investigator@example.org"}]
    modules: dict[str, Study] = {
        "identification": {"nctId": study["id"], "nctIdAliases": study.get("aliases"), "briefTitle": study["title"]},
        "status": {
            "overallStatus": study["status"],
            "whyStopped": study.get("why_stopped"),
            "startDateStruct": {"date": "2021-03", "type": "ACTUAL"},
            "completionDateStruct": {"date": "2031-06-30" if is_planned else "2024-06-30", "type": kind},
        },
        "sponsorCollaborators": {
            "responsibleParty": {"type": "SPONSOR_INVESTIGATOR" if by_person else "SPONSOR"},
            "leadSponsor": {"name": INVESTIGATOR if by_person else "Simulated Cancer Centre", "class": "OTHER"},
        },
        "description": {"briefSummary": study.get("summary", "A study that exists only in the simulator.")},
        "conditions": {"conditions": study["conditions"]},
        "design": {
            "studyType": "INTERVENTIONAL" if "phases" in study else "OBSERVATIONAL",
            "phases": study.get("phases"),
            "enrollmentInfo": {"count": study["enrollment"], "type": kind},
        },
        "armsInterventions": {"interventions": [{"type": "DRUG", "name": name} for name in study["interventions"]]},
        "outcomes": {"primaryOutcomes": [{"measure": "Overall survival", "timeFrame": "2 years"}]},
        "eligibility": {
            "eligibilityCriteria": "Inclusion Criteria:\n\n* Weight \\> 40 kg\n\nExclusion Criteria:\n\n* Pregnancy",
            "sex": "ALL",
            "minimumAge": "18 Years",
        },
        "contactsLocations": {
            "centralContacts": contacts,
            "locations": [
                without_empty({"facility": f"{city} Hospital", "city": city, "country": country, "status": status})
                | {"contacts": contacts}
                for city, country, status in study.get("sites", ())
            ],
        },
        "references": {"references": [{"pmid": str(n), "type": use} for n, use in study.get("references", ())]},
    }
    return {
        "protocolSection": without_empty({f"{name}Module": without_empty(each) for name, each in modules.items()}),
        "derivedSection": {"miscInfoModule": {"versionHolder": _DATA_DATE}},
        "hasResults": study.get("has_results", False),
    }


_PROTOCOL_PIECES = {
    "identification": "NCTId=nctId NCTIdAlias=nctIdAliases BriefTitle=briefTitle",
    "status": "OverallStatus=overallStatus WhyStopped=whyStopped StartDate=startDateStruct.date "
    "StartDateType=startDateStruct.type CompletionDate=completionDateStruct.date "
    "CompletionDateType=completionDateStruct.type",
    "sponsorCollaborators": "LeadSponsorName=leadSponsor.name LeadSponsorClass=leadSponsor.class "
    "ResponsiblePartyType=responsibleParty.type",
    "description": "BriefSummary=briefSummary",
    "conditions": "Condition=conditions",
    "design": "StudyType=studyType Phase=phases EnrollmentCount=enrollmentInfo.count "
    "EnrollmentType=enrollmentInfo.type",
    "armsInterventions": "InterventionName=interventions.name",
    "outcomes": "PrimaryOutcomeMeasure=primaryOutcomes.measure PrimaryOutcomeTimeFrame=primaryOutcomes.timeFrame",
    "eligibility": "EligibilityCriteria=eligibilityCriteria Sex=sex MinimumAge=minimumAge MaximumAge=maximumAge",
    "contactsLocations": "LocationFacility=locations.facility LocationCity=locations.city "
    "LocationState=locations.state LocationCountry=locations.country LocationStatus=locations.status",
    "references": "ReferencePMID=references.pmid ReferenceType=references.type",
}
_PATHS = {"HasResults": "hasResults", "VersionHolder": "derivedSection.miscInfoModule.versionHolder"}
for _module, _pieces in _PROTOCOL_PIECES.items():
    _root = _PATHS[f"{_module[0].upper()}{_module[1:]}Module"] = f"protocolSection.{_module}Module"
    _PATHS |= {name: f"{_root}.{path}" for name, _, path in (piece.partition("=") for piece in _pieces.split())}


def _only(node: Any, paths: Collection[str]) -> Any:
    """The fields at the dotted paths, in their nesting. What is left empty is absent."""
    if "" in paths:
        return node
    if isinstance(node, list):
        return [kept for item in node if (kept := _only(item, paths))]
    below = {key: [path.partition(".")[2] for path in paths if path.partition(".")[0] == key] for key in node}
    return without_empty({key: _only(node[key], rest) for key, rest in below.items() if rest})


def _shown(study: Study, request: Request) -> Any:
    if unknown := [name for name in request.items("fields") if name not in _PATHS]:
        raise Rejection(400, f"Parameter 'fields' contains invalid field name: '{unknown[0]}'")
    return _only(_record(study), [_PATHS[name] for name in request.items("fields")] or [""])


# Searching

_NUMBER = re.compile(r"NCT0*[1-9][0-9]{0,7}", re.IGNORECASE)
_TOKEN = re.compile(r'AREA\[Phase\]|"[^"]*"|[^][\s(),"]+|\S')
_AREAS = ("query.cond", "query.intr", "query.term", "query.locn")


class _Studies:
    """The studies that one request might find."""

    def __init__(self, request: Request) -> None:
        text = " ".join([*map(request.text, (*_AREAS, "filter.ids")), request.path.rpartition("/")[2]])
        self.by_number = {each["id"]: each for each in [*_WRITTEN, *map(_generate, generated.search_numbers(text))]}
        documents = {number: _document(study) for number, study in self.by_number.items()}
        self._index = Index(documents, text_fields=_AREAS)

    def with_any(self, field: str, values: Iterable[str]) -> set[str]:
        return {number for value in values for number in self._index.find(field, value)}

    def numbered(self, numbers: Collection[str]) -> set[str]:
        if not all(map(_NUMBER.fullmatch, numbers)):
            raise Rejection(400, "Parameter `filter.ids` has incorrect format")
        return self.with_any("id", numbers)

    def matching(self, area: str, expression: str) -> set[str]:
        """The hits of an expression, in which a comma means OR and the word ALL means every study."""
        tokens: list[str | set[str]] = []
        try:
            for token in _TOKEN.findall(expression):
                if token == "AREA[Phase]":
                    area = "phase"
                elif token in (*OPERATORS, ","):
                    tokens.append(token.replace(",", "OR"))
                elif token in '[]"':
                    raise QueryError(f"unexpected {token}")
                else:
                    tokens.append(set(self.by_number) if token == "ALL" else self._index.find(area, token.strip('"')))
            return evaluate(tokens, left_to_right=False)
        except QueryError as error:
            raise Rejection(400, f"Error parsing query in {area}: {error}") from None


def _document(study: Study) -> dict[str, list[str]]:
    numbers = [study["id"], *study.get("aliases", ())]
    return {
        "id": numbers,
        "status": [study["status"]],
        "phase": study.get("phases", []),
        "query.cond": [*study["conditions"], study["title"]],
        "query.intr": [*study["interventions"], study["title"]],
        "query.term": [*study["conditions"], *study["interventions"], study["title"], *numbers],
        "query.locn": [word for site in study.get("sites", ()) for word in site[:2]],
    }


def _find(request: Request) -> list[Study]:
    studies = _Studies(request)
    queries = {area: request.text(area) for area in _AREAS if request.text(area)}
    conditions = [studies.matching(area, text) for area, text in queries.items()]
    # A query of NCT numbers alone switches the filters off.
    if all(_NUMBER.sub("", text).strip(", ") for text in queries.values()):
        if numbers := request.items("filter.ids"):
            conditions.append(studies.numbered(numbers))
        if statuses := request.items("filter.overallStatus"):
            conditions.append(studies.with_any("status", statuses))
        if expression := request.text("filter.advanced"):
            conditions.append(studies.matching("query.term", expression))
    found = [study for number, study in studies.by_number.items() if all(number in each for each in conditions)]
    return found if request.text("sort") == "@relevance" else found[::-1]


def _search(request: Request) -> Reply:
    paging = ("countTotal", "pageSize", "pageToken")
    stamp = zlib.crc32(ascii(sorted(item for item in request.params.items() if item[0] not in paging)).encode())
    token = request.text("pageToken")
    if token and not re.fullmatch(rf"{stamp:x}-[0-9]{{1,9}}", token):
        raise Rejection(400, "Incorrect pageToken format")
    found, start = _find(request), int(token.partition("-")[2] or 0)
    end = start + min(request.number("pageSize", 10), _MAX_PAGE_SIZE)
    page: Study = {"totalCount": len(found)} if request.text("countTotal") == "true" and not token else {}
    page["studies"] = [_shown(study, request) for study in found[start:end]]
    return json_reply(page | ({"nextPageToken": f"{stamp:x}-{end}"} if end < len(found) else {}))


def _single(request: Request, number: str) -> Reply:
    studies = _Studies(request)
    if not (found := studies.numbered([number])):
        raise Rejection(404, f"NCT number {number} not found")
    if number not in found:
        return Reply(b"", TEXT, 301, {"Location": f"/api/v2/studies/{min(found)}"})
    return json_reply(_shown(studies.by_number[number], request))


def _answer(request: Request) -> Reply:
    if "python-httpx/" in request.headers.get("user-agent", "")[1:]:
        return Reply(b"<html><body><h1>403 Forbidden</h1></body></html>", HTML, 403)
    match request.path.removeprefix("/api/v2/").split("/"):
        case ["version"]:
            return json_reply({"apiVersion": "2.0.5", "dataTimestamp": f"{_DATA_DATE}T09:00:00"})
        case ["studies"]:
            return _search(request)
        case ["studies", number]:
            return _single(request, number)
    raise Rejection(404, "Not Found")


SOURCE = Source(
    name="clinicaltrials",
    prefixes=("/api/v2/",),
    answer=_answer,
    error=lambda request, rejection: Reply(rejection.message.encode(errors="replace"), TEXT, rejection.status),
    per_second=lambda request: 1,
    drifted_keys={"overallStatus": "recruitmentStatus", "briefTitle": "title"},
)
