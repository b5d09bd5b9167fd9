"""What acts on a protein: its drugs, and measured potencies."""

from typing import Any

from biorelay_contracts.curies import UNIPROT_PROTEIN
from biorelay_contracts.errors import BiorelayError, EntityNotFoundError
from biorelay_contracts.replies import Pagination, rank_score
from biorelay_contracts.sources.chembl import (
    POTENCY_TYPES,
    Activity,
    ActivityPage,
    DrugSummary,
    GetActivities,
    GetTargetDrugs,
    Mechanism,
    TargetDrug,
    TargetDrugPage,
)
from biorelay_contracts.sources.uniprot import GET_PROTEIN
from biorelay_workers.kit import Call, Fetch
from biorelay_workers.sources.chembl.api import current_release, from_curie, provenance
from biorelay_workers.sources.chembl.drugs import find_molecule, unknown_molecule
from biorelay_workers.sources.chembl.rankings import ACTIVITIES, ACTIVITY_BLOCK, ActivityFilter, read_window
from biorelay_workers.sources.chembl.tables import MECHANISMS_BY_TARGET, MOLECULES, TARGETS_BY_PROTEIN, Target

_MAX_TARGETS = 200
"""As many as fit the 4,000 characters of an address that ChEMBL takes."""
_OTHER_TYPES = ("Inhibition", "Activity", "GI50", "CC50", "IC90", "MIC", "Kb")


async def _targets_of(call: Call, uniprot_id: str, *beside: Fetch[Any]) -> list[Target]:
    """The protein by itself, then the complexes and families that it is part of."""
    accession, _, isoform = UNIPROT_PROTEIN.local(uniprot_id).partition("-")
    if isoform:
        call.warn("isoform_ignored", f"ChEMBL does not tell isoforms apart; this is for all of {accession}.")
    targets = (await TARGETS_BY_PROTEIN.fetch(call, [accession], *beside))[accession]
    if not targets:
        await _explain_no_target(call, UNIPROT_PROTEIN.of(accession))
    return sorted(targets, key=lambda target: (target.type != "SINGLE PROTEIN", len(target.proteins)))


async def _explain_no_target(call: Call, uniprot_id: str) -> None:
    """An empty page for a mistyped or retired accession would read as "nothing acts on this protein"."""
    try:
        await call.ask(GET_PROTEIN, uniprot_id=uniprot_id)
    except EntityNotFoundError:
        raise
    except BiorelayError as error:
        call.warn_missing("UniProt's word that the accession is current", error)
    call.warn("not_a_target", f"ChEMBL has no target that holds {uniprot_id}.")


async def get_target_drugs(request: GetTargetDrugs, call: Call) -> TargetDrugPage:
    release = current_release()
    targets = {from_curie(each.id): each for each in await _targets_of(call, request.uniprot_id, release)}
    by_parent: dict[str, list[Mechanism]] = {}
    for target, rows in (await MECHANISMS_BY_TARGET.fetch(call, targets)).items():
        for row in rows:
            mechanism = row.mechanism.model_copy(update={"target_type": targets[target].type})
            by_parent.setdefault(row.parent_id, []).append(mechanism)
    molecules = await MOLECULES.fetch(call, map(from_curie, by_parent))
    known = {molecule.summary.id: molecule.summary for rows in molecules.values() for molecule in rows}
    drugs = [known.get(parent) or DrugSummary(id=parent) for parent in by_parent]
    drugs.sort(key=lambda drug: (-(drug.max_phase or 0), drug.name is None, drug.name or "", drug.id))
    page, pagination = request.cut_page(drugs, request.page_size)
    items = [_target_drug(drug, by_parent[drug.id], rank) for rank, drug in enumerate(page, request.offset)]
    return TargetDrugPage(items=items, pagination=pagination, provenance=provenance(call, release))


def _target_drug(drug: DrugSummary, mechanisms: list[Mechanism], rank: int) -> TargetDrug:
    closest = mechanisms[0]
    others = dict.fromkeys(each.mechanism for each in mechanisms if each.mechanism != closest.mechanism)
    return TargetDrug(
        **dict(drug),
        **closest.model_dump(include={"action_type", "mechanism", "variant", "target_id", "target_type"}),
        other_mechanisms=list(filter(None, others)),
        score=rank_score(rank),
    )


async def get_activities(request: GetActivities, call: Call) -> ActivityPage:
    release = current_release()
    molecule = await find_molecule(call, request.chembl_id, release) if request.chembl_id else None
    parent = (molecule and molecule.summary.parent_id) or request.chembl_id
    beside = [] if request.chembl_id else [release]
    targets = await _targets_of(call, request.uniprot_id, *beside) if request.uniprot_id else None
    if targets == []:
        items: list[Activity] = []
        pagination = request.pagination(request.page_size, 0, next_offset=None)
    else:
        items, pagination = await _activity_page(call, request, _filter(request, parent, _closest(call, targets or [])))
    # Measurements prove that a compound exists, so only an empty page needs its record.
    if request.chembl_id and not molecule and not items:
        raise unknown_molecule(request.chembl_id)
    return ActivityPage(items=items, pagination=pagination, provenance=provenance(call, release))


def _closest(call: Call, targets: list[Target]) -> list[Target]:
    if len(targets) > _MAX_TARGETS:
        searched = (
            f"Of the {len(targets)} targets that hold this protein, only the {_MAX_TARGETS} smallest were searched."
        )
        call.warn("truncated", f"{searched} Ask by chembl_id alone, or for a complex's other protein, to see the rest.")
    return targets[:_MAX_TARGETS]


def _filter(request: GetActivities, parent: str | None, targets: list[Target]) -> ActivityFilter:
    spellings = {name.lower(): name for name in POTENCY_TYPES + _OTHER_TYPES}
    types = {spellings.get(name.lower(), name) for name in request.types or POTENCY_TYPES}
    return ActivityFilter(
        parent=parent and from_curie(parent),
        targets=tuple(sorted(from_curie(target.id) for target in targets)),
        types=tuple(sorted(types)),
        min_pchembl=request.min_pchembl,
        with_pchembl=True,
        offset=_block_start(request.offset),
    )


def _block_start(offset: int) -> int:
    return offset - offset % ACTIVITY_BLOCK


async def _activity_page(
    call: Call, request: GetActivities, exact: ActivityFilter
) -> tuple[list[Activity], Pagination]:
    """Rows with a pChEMBL value, then the others.

    The cursor counts how many of the others were shown, so that both slow requests can run side by side.
    """
    size, token = request.page_size, request.position.token
    shown = int(token) if token.isdigit() and len(token) < 8 else 0
    first = ACTIVITIES.of(exact)
    second = ACTIVITIES.of(exact._replace(with_pchembl=False, offset=_block_start(shown)))
    await call.resolve(first, *([second] if request.min_pchembl is None else []))
    items, total = await read_window(call, first, request.offset, size)
    if request.min_pchembl is None:
        others, count = await read_window(call, second, shown, size - len(items))
        items, total, shown = items + others, total + count, shown + len(others)
    if not total:
        searched = f"Only the types {', '.join(exact.types)} were searched."
        call.warn("type_filter", f"{searched} Name others in types as ChEMBL spells them, such as Inhibition or MIC.")
    end = request.offset + len(items)
    return items, request.pagination(size, total, next_offset=end if end < total else None, token=str(shown))
