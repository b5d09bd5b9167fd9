"""What PubChem holds on a CID: properties, synonyms, depositors' ids and a picture."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from biorelay_contracts.curies import CHEMBL_ENTITY, PUBCHEM_COMPOUND
from biorelay_contracts.errors import EntityNotFoundError, excerpt
from biorelay_contracts.page_urls import page_url
from biorelay_contracts.replies import CrossReferences, Picture, cross_references
from biorelay_contracts.sources.pubchem import Compound, CompoundProperties, CompoundRequest, GetCompound
from biorelay_workers.kit import (
    DAY,
    PNG_MEDIA_TYPE,
    Call,
    HttpRequest,
    HttpResponse,
    InputRejected,
    Lookup,
    ParseResult,
    as_list,
    each_record,
    parse_png,
)
from biorelay_workers.names.chemistry import is_cas
from biorelay_workers.sources.pubchem.upstream import COMPOUND_PATH, PUBLIC_URL

BATCH_SIZE = 100
SYNONYMS_SHOWN = 20

_FIELDS = {
    "Title": "name",
    "IUPACName": "iupac_name",
    "MolecularFormula": "molecular_formula",
    "MolecularWeight": "molecular_weight",
    "ConnectivitySMILES": "canonical_smiles",
    "SMILES": "isomeric_smiles",
    "InChI": "inchi",
    "InChIKey": "inchikey",
    "XLogP": "xlogp",
    "ExactMass": "exact_mass",
    "TPSA": "tpsa",
    "Complexity": "complexity",
    "HBondDonorCount": "h_bond_donors",
    "HBondAcceptorCount": "h_bond_acceptors",
    "RotatableBondCount": "rotatable_bonds",
    "HeavyAtomCount": "heavy_atoms",
    "Charge": "charge",
}

# Whole strings only: SCHEMBL22556, DB-048447 and much that looks like a bare UNII are other codes.
_FOREIGN_ID = re.compile(
    r"CHEMBL(?P<chembl>[0-9]+)|(?P<drugbank>DB[0-9]{5})|(?P<chebi>CHEBI:[0-9]+)|UNII-(?P<unii>[A-Z0-9]{10})"
)


# Lookups


class Synonyms(NamedTuple):
    """A compound's first synonyms, their number, and the other databases' ids among all of them."""

    first: list[str]
    total: int
    links: CrossReferences


def is_possible_cid(cid: int) -> bool:
    """Whether the number can be a CID. PubChem rejects a whole request for one that cannot."""
    return 0 < cid < 2**31


def unknown_compound(cid: object) -> EntityNotFoundError:
    return EntityNotFoundError(
        f"PubChem has no compound with the CID {excerpt(cid)}.",
        "Call search_compounds and pass the id of a result.",
        invalid_input=PUBCHEM_COMPOUND.of(cid),
    )


def property_rows(response: HttpResponse) -> Iterable[dict[str, Any]]:
    return list(response.json()["PropertyTable"]["Properties"])


def parse_properties(response: HttpResponse, cids: Sequence[int]) -> ParseResult[int, CompoundProperties]:
    if response.status == 404 and len(cids) > 1:
        # An unknown CID normally gets a row of its own, so this does not say which of them is meant.
        raise InputRejected(unknown_compound(cids[0]))
    if response.status == 404:
        return dict.fromkeys(cids)
    return each_record(property_rows(response), _cid_of, _read_properties)


def parse_synonyms(response: HttpResponse, cids: Sequence[int]) -> ParseResult[int, Synonyms]:
    def read(row: dict[str, Any]) -> Synonyms:
        names = _texts(row, "Synonym")
        return Synonyms(names[:SYNONYMS_SHOWN], len(names), _links_among(names))

    return each_record(_information_rows(response, cids), _cid_of, read)


def parse_registry_ids(response: HttpResponse, cids: Sequence[int]) -> ParseResult[int, CrossReferences]:
    rows = _information_rows(response, cids)
    return each_record(rows, _cid_of, lambda row: _links_among(_texts(row, "RegistryID")))


def _cid_of(row: dict[str, Any]) -> int:
    return int(row["CID"])


def _read_properties(row: dict[str, Any]) -> CompoundProperties | None:
    """The properties in a row, or None for the bare row that stands for an unknown CID."""
    if row.keys() == {"CID"}:
        return None
    values = {field: row[key] for key, field in _FIELDS.items() if row.get(key, "") != ""}
    properties = CompoundProperties(id=PUBCHEM_COMPOUND.of(_cid_of(row)), **values)
    if not values or any(isinstance(value, float) and not math.isfinite(value) for _, value in properties):
        raise ValueError("no usable properties")
    return properties


def _information_rows(response: HttpResponse, cids: Sequence[int]) -> Iterable[dict[str, Any]]:
    if response.status == 404:  # None of the compounds has such a list.
        return [{"CID": cid} for cid in cids]
    return list(response.json()["InformationList"]["Information"])


def _texts(row: dict[str, Any], key: str) -> list[str]:
    # A row with other keys but not this one has changed its shape, and must not read as an empty list.
    return [] if row.keys() == {"CID"} else as_list(row[key])


def _links_among(names: Sequence[str]) -> CrossReferences:
    """The other databases' ids among a list of names."""
    found = [match for name in names if (match := _FOREIGN_ID.fullmatch(name))]
    return cross_references(
        chembl=(CHEMBL_ENTITY.of(match["chembl"]) for match in found if match["chembl"]),
        drugbank=(match["drugbank"] for match in found),
        chebi=(match["chebi"] for match in found),
        cas=(name for name in names if is_cas(name)),
        unii=(match["unii"] for match in found),
    )


def _by_cids(output: str) -> Callable[[Sequence[int]], HttpRequest]:
    """The function that builds the request for one kind of output on many CIDs."""
    return lambda cids: HttpRequest(f"{COMPOUND_PATH}/cid/{output}/JSON", form={"cid": ",".join(map(str, cids))})


# Searches and slim records use these too: one kind of request fills batches sooner, and warms the cache.
PROPERTIES = Lookup(
    name="properties",
    key=int,
    value=CompoundProperties,
    request=_by_cids(f"property/{','.join(_FIELDS)}"),
    parse=parse_properties,
    lifetime=30 * DAY,
    batch_size=BATCH_SIZE,
    accepts=(404,),
)
SYNONYMS = Lookup(
    name="synonyms",
    key=int,
    value=Synonyms,
    request=_by_cids("synonyms"),
    parse=parse_synonyms,
    lifetime=7 * DAY,
    batch_size=BATCH_SIZE,
    accepts=(404,),
)
REGISTRY_LINKS = Lookup(
    name="registry_links",
    key=int,
    value=CrossReferences,
    request=_by_cids("xrefs/RegistryID"),
    parse=parse_registry_ids,
    lifetime=7 * DAY,
    batch_size=BATCH_SIZE,
    accepts=(404,),
)


def _image_path(cid: int) -> str:
    return f"{COMPOUND_PATH}/cid/{cid}/PNG"


IMAGES = Lookup(
    name="images",
    key=int,
    value=str,
    request=lambda cids: HttpRequest(_image_path(cids[0])),
    parse=parse_png,
    lifetime=7 * DAY,
)


# Operations


async def get_compound(request: GetCompound, call: Call) -> Compound:
    cid = cid_in(request)
    if request.slim:
        known = await known_compound(cid, call)
        return Compound(
            id=known.id,
            name=known.name,
            molecular_formula=known.molecular_formula,
            provenance=call.provenance(),
        )
    return await _full_compound(cid, call)


async def get_compound_image(request: CompoundRequest, call: Call) -> Picture:
    cid = cid_in(request)
    await known_compound(cid, call)  # A picture alone would not tell an unknown CID.
    if not (data := await call.fetch(IMAGES, cid)):
        raise unknown_compound(cid)
    return Picture(media_type=PNG_MEDIA_TYPE, data=data, provenance=call.provenance())


def cid_in(request: CompoundRequest) -> int:
    """The request's CID. Raises without a request to PubChem if it cannot exist."""
    cid = int(PUBCHEM_COMPOUND.local(request.pubchem_id))
    if not is_possible_cid(cid):
        raise unknown_compound(cid)
    return cid


async def known_compound(cid: int, call: Call) -> CompoundProperties:
    """A compound's properties. Raises if PubChem has no such compound."""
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
    url = page_url(PUBCHEM_COMPOUND.of(cid))
    return Compound(
        **vars(known),
        synonyms=synonyms.first if synonyms else [],
        synonym_count=synonyms.total if synonyms else None,
        cross_references=_joined_links(cid, synonyms.links if synonyms else {}, registered or {}),
        url=url,
        page_url=url,
        image_url=PUBLIC_URL + _image_path(cid),
        provenance=call.provenance(),
    )


def _joined_links(cid: int, named: CrossReferences, registered: CrossReferences) -> CrossReferences:
    """The cross-references from both lists. Synonyms lead: PubChem ranks them, but sorts registered ids as text."""
    joined = {key: named.get(key, []) + registered.get(key, []) for key in named | registered}
    if "cas" in named:
        # One catalogue number in ten that is shaped like a CAS number also passes its check.
        joined["cas"] = named["cas"]
    return cross_references(pubchem_compound=[str(cid)], **joined)
