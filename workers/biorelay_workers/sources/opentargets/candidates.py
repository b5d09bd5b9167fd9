"""get_drug_candidates: the drugs that have reached the clinic, for a disease or on a gene.

Open Targets files a drug only under the very disease in which it was tried, so each subtype is asked as well.
"""

from biorelay_contracts.curies import CHEMBL_ENTITY, DISEASE, ENSEMBL_GENE
from biorelay_contracts.errors import AmbiguousQueryError, Reason
from biorelay_contracts.sources.opentargets import ClinicalCandidate, ClinicalCandidatePage, GetDrugCandidates
from biorelay_workers.kit import Call, fit_page
from biorelay_workers.sources.opentargets.api import (
    Node,
    Released,
    graphql_lookup,
    releases,
    unknown_disease,
    unknown_gene,
)
from biorelay_workers.sources.opentargets.genes import ensembl_curie

MAX_ROWS = 3_000
"""Where Open Targets ends a list of candidates, which has no further pages."""
MAX_SUBTYPES = 1_000
"""That is 20 requests, or seven seconds of the quota."""

_STAGES = (
    "APPROVAL", "PREAPPROVAL", "PHASE_3", "PHASE_2_3", "PHASE_2", "PHASE_1_2", "PHASE_1", "EARLY_PHASE_1", "IND",
    "PRECLINICAL",
)  # fmt: skip
"""Furthest first, as Open Targets ranks them. UNKNOWN, and any stage that it adds, comes last."""

_DRUG = "maxClinicalStage drug { id name drugType mechanismsOfAction { rows { mechanismOfAction } } }"


class Candidates(Released):
    rows: list[ClinicalCandidate]
    is_whole: bool


def _read_candidates(node: Node, curie: str, release: str) -> Candidates:
    found = node["drugAndClinicalCandidates"]
    rows = sorted((_read_candidate(row) for row in found["rows"] if row["drug"]), key=_furthest_first)
    is_whole = len(rows) >= found["count"] and len(rows) < MAX_ROWS
    return Candidates(rows=rows, is_whole=is_whole, release=release)


def _read_subtype(node: Node, curie: str, release: str) -> Candidates:
    candidates = _read_candidates(node, curie, release)
    for drug in candidates.rows:
        drug.subtypes = [node["name"]]
    return candidates


def _read_candidate(row: Node) -> ClinicalCandidate:
    drug = row["drug"]
    mechanisms = (drug["mechanismsOfAction"] or {"rows": ()})["rows"]
    diseases = (entry["disease"] for entry in row.get("diseases", ()))
    return ClinicalCandidate(
        id=CHEMBL_ENTITY.of(drug["id"].removeprefix("CHEMBL")),
        name=drug["name"],
        molecule_type=drug["drugType"],
        stage=row["maxClinicalStage"],
        mechanisms=list(dict.fromkeys(mechanism["mechanismOfAction"] for mechanism in mechanisms)),
        diseases=list(dict.fromkeys(disease["name"] for disease in diseases if disease)),
    )


def _furthest_first(drug: ClinicalCandidate) -> tuple[int, str, str]:
    """The source's order is arbitrary, so ties are broken by name to keep pages stable."""
    rank = _STAGES.index(drug.stage) if drug.stage in _STAGES else len(_STAGES)
    return rank, drug.name, drug.id


FOR_DISEASE = graphql_lookup(
    "disease_drugs",
    str,
    Candidates,
    field=f"disease(efoId: $id) {{ drugAndClinicalCandidates {{ count rows {{ {_DRUG} }} }} }}",
    variables=lambda curie: {"id": DISEASE.local(curie)},
    read=_read_candidates,
    batch_size=5,
)
SUBTYPES = graphql_lookup(
    "subtypes",
    str,
    list[str],
    field="disease(efoId: $id) { descendants }",
    variables=lambda curie: {"id": DISEASE.local(curie)},
    read=lambda node, curie, release: sorted(node["descendants"]),
    batch_size=10,
)
"""Open Targets' own ids of a disease's subtypes, at any depth."""
FOR_SUBTYPE = graphql_lookup(
    "subtype_drugs",
    str,
    Candidates,
    field=f"disease(efoId: $id) {{ name drugAndClinicalCandidates {{ count rows {{ {_DRUG} }} }} }}",
    variables=lambda subtype: {"id": subtype},
    read=_read_subtype,
    batch_size=50,  # Most subtypes have few candidates or none.
)
ON_GENE = graphql_lookup(
    "target_drugs",
    str,
    Candidates,
    field=f"""target(ensemblId: $id) {{
        drugAndClinicalCandidates {{ count rows {{ {_DRUG} diseases {{ disease {{ name }} }} }} }}
    }}""",
    variables=lambda curie: {"id": ENSEMBL_GENE.local(curie)},
    read=_read_candidates,
    batch_size=10,
)


async def get_drug_candidates(request: GetDrugCandidates, call: Call) -> ClinicalCandidatePage:
    """One page of the candidates, furthest stage first."""
    if request.gene_id:
        lists = [await _on_gene(request.gene_id, call)]
    else:
        lists = await _for_disease(request.disease_id or "", request.include_subtypes, call)
    drugs = _merged(lists)
    rows = drugs[request.offset : request.offset + request.page_size]
    items, pagination = fit_page(request, rows, len(drugs), call)
    if not all(each.is_whole for each in lists):
        message = f"Open Targets names only {len(drugs):,} of the candidates, so some are missing at any stage."
        call.warn("truncated", message, Reason.UNLISTED)
        pagination.total_count = None
    return ClinicalCandidatePage(
        items=items,
        pagination=pagination,
        includes_subtypes=None if request.gene_id else request.include_subtypes,
        provenance=call.provenance(releases(lists)),
    )


async def _on_gene(gene_id: str, call: Call) -> Candidates:
    candidates = await call.fetch(ON_GENE, await ensembl_curie(gene_id, call))
    if candidates is None:
        raise unknown_gene(gene_id)
    return candidates


async def _for_disease(curie: str, include_subtypes: bool, call: Call) -> list[Candidates]:
    """The disease's own candidates, and then those of each subtype. Raises if any list is missing."""
    own = await call.fetch(FOR_DISEASE, curie)
    if own is None:
        raise unknown_disease(curie)
    if not include_subtypes:
        return [own]
    subtypes = await call.fetch(SUBTYPES, curie) or []
    if len(subtypes) > MAX_SUBTYPES:
        raise AmbiguousQueryError(
            f"{curie} has {len(subtypes):,} subtypes, and the drugs of at most {MAX_SUBTYPES:,} can be gathered.",
            "Give a narrower disease, or pass include_subtypes=false for the drugs filed under this very term.",
            reason=Reason.TOO_MANY,
            invalid_input=curie,
        )
    fetches = await call.fetch_each(FOR_SUBTYPE, subtypes)
    lists = [fetch.result() for fetch in fetches.values()]
    return [own, *filter(None, lists)]


def _merged(lists: list[Candidates]) -> list[ClinicalCandidate]:
    """Each drug once, at its furthest stage. At equal stages, the row of the first list leads."""
    rows = [drug for each in lists for drug in each.rows]
    drugs: dict[str, ClinicalCandidate] = {}
    for row in sorted(rows, key=_furthest_first):
        leading = drugs.get(row.id)
        if leading is None:
            drugs[row.id] = row
        elif leading.subtypes and leading.stage == row.stage:
            leading.subtypes += row.subtypes
    return list(drugs.values())
