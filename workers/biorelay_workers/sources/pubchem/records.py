"""What PubChem holds on a CID: properties, synonyms and depositors' ids, a hundred compounds a request."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from biorelay_contracts.chemistry import is_cas
from biorelay_contracts.curies import CHEMBL_ENTITY, PUBCHEM_COMPOUND
from biorelay_contracts.errors import EntityNotFoundError
from biorelay_contracts.replies import CrossReferences, cross_references
from biorelay_contracts.sources.pubchem import CompoundProperties
from biorelay_workers.kit import DAY, HttpRequest, HttpResponse, InputRejected, Lookup, ParseResult, each_record
from biorelay_workers.sources.pubchem.api import COMPOUND_PATH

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


class Synonyms(NamedTuple):
    first: list[str]
    total: int
    links: CrossReferences


def is_possible_cid(cid: int) -> bool:
    """PubChem rejects a whole request for one number outside this range."""
    return 0 < cid < 2**31


def unknown_compound(cid: object) -> EntityNotFoundError:
    return EntityNotFoundError(
        "PubChem has no compound with this CID.",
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
    texts = [] if row.keys() == {"CID"} else row[key]
    if not isinstance(texts, list):
        raise TypeError(f"{key} is not a list")
    return texts


def _links_among(names: Sequence[str]) -> CrossReferences:
    found = [match for name in names if (match := _FOREIGN_ID.fullmatch(name))]
    return cross_references(
        chembl=(CHEMBL_ENTITY.of(match["chembl"]) for match in found if match["chembl"]),
        drugbank=(match["drugbank"] for match in found),
        chebi=(match["chebi"] for match in found),
        cas=(name for name in names if is_cas(name)),
        unii=(match["unii"] for match in found),
    )


def _by_cids(output: str) -> Callable[[Sequence[int]], HttpRequest]:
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
