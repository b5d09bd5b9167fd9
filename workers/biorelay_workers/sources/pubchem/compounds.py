"""The operations that take a CID."""

from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.replies import CrossReferences, Picture, cross_references
from biorelay_contracts.sources.pubchem import (
    Compound,
    CompoundHazards,
    CompoundProperties,
    CompoundRequest,
    GetCompound,
    HazardStatus,
)
from biorelay_workers.kit import DAY, PNG_MEDIA_TYPE, Call, HttpRequest, Lookup, parse_png
from biorelay_workers.sources.pubchem.api import COMPOUND_PATH, PUBLIC_URL
from biorelay_workers.sources.pubchem.ghs import HAZARDS, Hazards
from biorelay_workers.sources.pubchem.records import (
    PROPERTIES,
    REGISTRY_LINKS,
    SYNONYMS,
    is_possible_cid,
    unknown_compound,
)

_GRAVEST_FIRST: tuple[HazardStatus, ...] = ("classified", "not_classified")

IMAGES = Lookup(
    name="images",
    key=int,
    value=str,
    request=lambda cids: HttpRequest(_image_path(cids[0])),
    parse=parse_png,
    lifetime=7 * DAY,
)


async def get_compound(request: GetCompound, call: Call) -> Compound:
    cid = _cid_in(request)
    if request.slim:
        known = await _known_compound(cid, call)
        return Compound(
            id=known.id,
            name=known.name,
            molecular_formula=known.molecular_formula,
            provenance=call.provenance(),
        )
    return await _full_compound(cid, call)


async def get_compound_hazards(request: CompoundRequest, call: Call) -> CompoundHazards:
    cid = _cid_in(request)
    hazards = await call.fetch(HAZARDS, cid) or Hazards((await _known_compound(cid, call)).name, [])
    statuses = {classification.status for classification in hazards.classifications}
    status: HazardStatus = next((each for each in _GRAVEST_FIRST if each in statuses), "no_data")
    if status == "no_data":
        call.warn(
            "no_data",
            "PubChem has no GHS classification for this compound. That does not mean that it is harmless: "
            "consult the supplier's safety data sheet.",
        )
    return CompoundHazards(
        id=request.pubchem_id,
        name=hazards.name,
        status=status,
        classifications=hazards.classifications,
        provenance=call.provenance(),
    )


async def get_compound_image(request: CompoundRequest, call: Call) -> Picture:
    cid = _cid_in(request)
    await _known_compound(cid, call)  # A picture cannot say that it shows no compound.
    if not (data := await call.fetch(IMAGES, cid)):
        raise unknown_compound(cid)
    return Picture(media_type=PNG_MEDIA_TYPE, data=data, provenance=call.provenance())


def _cid_in(request: CompoundRequest) -> int:
    cid = int(PUBCHEM_COMPOUND.local(request.pubchem_id))
    if not is_possible_cid(cid):
        raise unknown_compound(cid)
    return cid


async def _known_compound(cid: int, call: Call) -> CompoundProperties:
    if properties := await call.fetch(PROPERTIES, cid):
        return properties
    raise unknown_compound(cid)


async def _full_compound(cid: int, call: Call) -> Compound:
    properties, names, registry = PROPERTIES.of(cid), SYNONYMS.of(cid), REGISTRY_LINKS.of(cid)
    await call.resolve(properties, names, registry)
    if not (known := properties.result()):
        raise unknown_compound(cid)
    synonyms = call.optional(names, "the synonyms and the cross-references among them")
    registered = call.optional(registry, "the cross-references that depositors registered")
    return Compound(
        **dict(known),
        synonyms=synonyms.first if synonyms else [],
        synonym_count=synonyms.total if synonyms else None,
        cross_references=_joined_links(cid, synonyms.links if synonyms else {}, registered or {}),
        page_url=f"{PUBLIC_URL}/compound/{cid}",
        image_url=PUBLIC_URL + _image_path(cid),
        provenance=call.provenance(),
    )


def _joined_links(cid: int, named: CrossReferences, registered: CrossReferences) -> CrossReferences:
    """Synonyms lead, as PubChem ranks them, whereas it sorts registered ids as text."""
    joined = {key: named.get(key, []) + registered.get(key, []) for key in named | registered}
    if "cas" in named:
        # One catalogue number in ten that is shaped like a CAS number also passes its check.
        joined["cas"] = named["cas"]
    return cross_references(pubchem_compound=[str(cid)], **joined)


def _image_path(cid: int) -> str:
    return f"{COMPOUND_PATH}/cid/{cid}/PNG"
