"""get_drug_candidates: the drugs that have reached the clinic, for a disease or on a gene."""

from biorelay_contracts.curies import CHEMBL_ENTITY, DISEASE, ENSEMBL_GENE
from biorelay_contracts.sources.opentargets import ClinicalCandidate, ClinicalCandidatePage, GetDrugCandidates
from biorelay_workers.kit import Call, fit_page
from biorelay_workers.sources.opentargets.api import Node, Released, graphql_lookup, unknown_disease, unknown_gene
from biorelay_workers.sources.opentargets.genes import ensembl_curie

MAX_ROWS = 3_000
"""Where Open Targets ends a list of candidates, which has no further pages."""

_STAGES = (
    "WITHDRAWAL", "PHASE_4", "APPROVAL", "PREAPPROVAL", "PHASE_3", "PHASE_2_3", "PHASE_2", "PHASE_1_2", "PHASE_1",
    "EARLY_PHASE_1", "IND", "PRECLINICAL",
)  # fmt: skip
"""Furthest first, as Open Targets ranks them. UNKNOWN, and any stage that it adds, comes last."""

_DRUG = "maxClinicalStage drug { id name drugType mechanismsOfAction { rows { mechanismOfAction } } }"


class Candidates(Released):
    rows: list[ClinicalCandidate]
    is_whole: bool


def _read_candidates(node: Node, curie: str, release: str) -> Candidates:
    found = node["drugAndClinicalCandidates"]
    rows = sorted((_read_candidate(row) for row in found["rows"] if row["drug"]), key=_furthest_first)
    return Candidates(rows=rows, is_whole=found["count"] <= len(rows) < MAX_ROWS, release=release)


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
    return _STAGES.index(drug.stage) if drug.stage in _STAGES else len(_STAGES), drug.name, drug.id


FOR_DISEASE = graphql_lookup(
    "disease_drugs",
    str,
    Candidates,
    field=f"disease(efoId: $id) {{ drugAndClinicalCandidates {{ count rows {{ {_DRUG} }} }} }}",
    variables=lambda curie: {"id": DISEASE.local(curie)},
    read=_read_candidates,
    batch_size=5,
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
    disease, gene = request.disease_id or "", request.gene_id
    found = await (call.fetch(ON_GENE, await ensembl_curie(gene, call)) if gene else call.fetch(FOR_DISEASE, disease))
    if not found:
        raise unknown_gene(gene) if gene else unknown_disease(disease)
    if not found.is_whole:
        message = f"Open Targets names only {len(found.rows):,} of the candidates, so some are missing at any stage."
        call.warn("truncated", message)
    rows = found.rows[request.offset : request.offset + request.page_size]
    items, pagination = fit_page(request, rows, len(found.rows), call)
    return ClinicalCandidatePage(items=items, pagination=pagination, provenance=call.provenance(found.release))
