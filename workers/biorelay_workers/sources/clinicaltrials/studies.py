"""The fields of a study that biorelay asks for, and how it reads them.

Fields are named one by one, as whole modules hold people's names and contacts. Those must not reach the cache.
"""

import re
from collections.abc import Iterable
from typing import Any

from biorelay_contracts.curies import CLINICAL_TRIAL
from biorelay_contracts.sources.clinicaltrials import Eligibility, Outcome, Site, TrialRecord, TrialSummary
from biorelay_workers.sources.clinicaltrials import people

Study = dict[str, Any]

PATH = "/api/v2/studies"
SUMMARY_FIELDS = (
    "NCTId", "NCTIdAlias", "BriefTitle", "OverallStatus", "Phase", "StudyType", "Condition", "InterventionName",
    "LeadSponsorName", "LeadSponsorClass", "ResponsiblePartyType", "EnrollmentCount", "EnrollmentType",
    "StartDate", "StartDateType", "CompletionDate", "CompletionDateType", "HasResults", "VersionHolder",
)  # fmt: skip
RECORD_FIELDS = (
    *SUMMARY_FIELDS, "BriefSummary", "WhyStopped", "EligibilityCriteria", "Sex", "MinimumAge", "MaximumAge",
    "PrimaryOutcomeMeasure", "PrimaryOutcomeTimeFrame", "ReferencePMID", "ReferenceType",
    "LocationFacility", "LocationCity", "LocationState", "LocationCountry", "LocationStatus",
)  # fmt: skip

_UNKNOWN_ENROLLMENT = 99_999_999
_MARKDOWN_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


def is_well_formed(number: str) -> bool:
    """Whether ClinicalTrials.gov takes the NCT number. It fails a whole request that holds NCT00000000."""
    return int(number.removeprefix("NCT")) > 0


def current_number(study: Study) -> str:
    return str(study["protocolSection"]["identificationModule"]["nctId"])


def old_numbers(study: Study) -> list[str]:
    return list(_module(study, "identification").get("nctIdAliases", ()))


def data_date(study: Study) -> str | None:
    """The day on which ClinicalTrials.gov processed the data, which its terms ask us to show."""
    date: str | None = study.get("derivedSection", {}).get("miscInfoModule", {}).get("versionHolder")
    return date


def read_summary(study: Study) -> TrialSummary:
    status, design = _module(study, "status"), _module(study, "design")
    figures = {
        "enrollment": design.get("enrollmentInfo", {}),
        "start_date": status.get("startDateStruct", {}),
        "completion_date": status.get("completionDateStruct", {}),
    }
    if figures["enrollment"].get("count") == _UNKNOWN_ENROLLMENT:
        figures["enrollment"] = {}
    return TrialSummary(
        id=CLINICAL_TRIAL.of(current_number(study)),
        title=_module(study, "identification").get("briefTitle"),
        status=status.get("overallStatus"),
        phases=design.get("phases", []),
        study_type=design.get("studyType"),
        conditions=_module(study, "conditions").get("conditions", []),
        interventions=_distinct(_module(study, "armsInterventions").get("interventions", ()), "name"),
        sponsor=_sponsor(_module(study, "sponsorCollaborators")),
        enrollment=figures["enrollment"].get("count"),
        start_date=figures["start_date"].get("date"),
        completion_date=figures["completion_date"].get("date"),
        estimated=[name for name, figure in figures.items() if figure.get("type") == "ESTIMATED"],
        has_results=study.get("hasResults"),
    )


def read_record(study: Study) -> TrialRecord:
    outcomes = _module(study, "outcomes").get("primaryOutcomes", ())
    references = _module(study, "references").get("references", ())
    sites = [_read_site(location) for location in _module(study, "contactsLocations").get("locations", ())]
    return TrialRecord(
        **dict(read_summary(study)),
        summary=_prose(_module(study, "description").get("briefSummary")),
        why_stopped=_prose(_module(study, "status").get("whyStopped")),
        eligibility=_read_eligibility(_module(study, "eligibility")),
        primary_outcomes=[Outcome(measure=each.get("measure"), time_frame=each.get("timeFrame")) for each in outcomes],
        sites=sorted(sites, key=lambda site: site.status != "RECRUITING"),
        site_count=len(sites),
        pmids=_distinct(references, "pmid"),
        result_pmids=_distinct((each for each in references if each.get("type") in ("RESULT", "DERIVED")), "pmid"),
    )


def _module(study: Study, name: str) -> Study:
    """A part of the protocol. An empty one is absent from the study."""
    module: Study = study["protocolSection"].get(f"{name}Module", {})
    return module


def _distinct(rows: Iterable[Study], field: str) -> list[str]:
    return list(dict.fromkeys(row[field] for row in rows if row.get(field)))


def _sponsor(module: Study) -> str | None:
    """The lead sponsor, unless it is a person. An investigator who sponsors a trial is often classed as OTHER.

    Older records do not give the responsible party's role, which leaves only the form of the name.
    """
    sponsor, role = module.get("leadSponsor", {}), module.get("responsibleParty", {}).get("type")
    name, kind = sponsor.get("name", ""), sponsor.get("class", "UNKNOWN")
    if role == "SPONSOR_INVESTIGATOR" or kind == "INDIV":
        return None
    if kind in ("OTHER", "UNKNOWN", "AMBIG") and (
        people.is_titled_person(name) or (not role and people.may_be_person(name))
    ):
        return None
    return name or None


def _read_eligibility(module: Study) -> Eligibility | None:
    if not module:
        return None
    return Eligibility(
        criteria=_prose(module.get("eligibilityCriteria")),
        sex=module.get("sex"),
        min_age=module.get("minimumAge"),
        max_age=module.get("maximumAge"),
    )


def _read_site(location: Study) -> Site:
    place = {name: location.get(name) for name in ("city", "state", "country", "status")}
    # Some sponsors put a number to call in place of the facility's name.
    facility = people.without_contacts(_unescaped(location.get("facility", "")))
    return Site(facility=None if people.is_titled_person(facility) else facility or None, **place)


def _prose(text: str | None) -> str | None:
    """Free text without Markdown's backslashes, and without the names and contacts that sponsors write into it."""
    return people.without_names(people.without_contacts(_unescaped(text))) if text else None


def _unescaped(markdown: str) -> str:
    return _MARKDOWN_ESCAPE.sub(r"\1", markdown)
