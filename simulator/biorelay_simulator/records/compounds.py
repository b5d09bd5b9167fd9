"""Compounds: those of compounds.toml, and generated ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from biorelay_simulator import generated
from biorelay_simulator.records import read_toml


@dataclass(frozen=True)
class Classification:
    source: str
    subject: str
    statements: Sequence[str]  # Codes, perhaps with a share of reports. None at all: not classified.
    note: str = ""


@dataclass(frozen=True)
class Compound:
    cid: int
    title: str
    synonyms: Sequence[str]
    properties: Mapping[str, str | float]
    registry_numbers: Sequence[str] = ()
    spellings: Sequence[str] = ()
    hazards: Sequence[Classification] = ()

    def text(self, name: str) -> str:
        return str(self.properties.get(name, ""))


def _from_table(table: dict[str, Any]) -> Compound:
    hazards = [Classification(**entry) for entry in table.pop("hazards", ())]
    return Compound(**table, hazards=hazards)


WRITTEN = [_from_table(table) for table in read_toml(__file__)["compound"]]
_BY_CID = {compound.cid: compound for compound in WRITTEN}


def generate(n: int) -> Compound:
    """Generated compound `n`. Its properties are invented, and vary so that a test notices a mix-up."""
    name, cid, mass = generated.compound_name(n), generated.cid(n), 100 + n % 90_000 / 100
    properties: dict[str, str | float] = {
        "MolecularFormula": f"C{n % 40 + 2}H{n % 61 + 5}NO",
        "MolecularWeight": f"{mass:.2f}",
        "SMILES": generated.smiles(n),
        "InChI": generated.inchi(n),
        "InChIKey": generated.inchikey(n),
        "IUPACName": f"simulated amide {n}",
        "XLogP": n % 50 / 10,
        "ExactMass": f"{mass:.6f}",
        "TPSA": 43.1,
        "Complexity": n % 1000,
        "HBondDonorCount": 1,
        "HBondAcceptorCount": 1,
        "RotatableBondCount": n % 7,
        "HeavyAtomCount": n % 40 + 4,
    }
    return Compound(cid, name, [name, generated.cas(n), f"CHEBI:{cid}", generated.chembl_id(n)], properties)


def by_cid(cid: int) -> Compound | None:
    n = cid - generated.ID_BASE
    return generate(n) if n in generated.NUMBERS else _BY_CID.get(cid)


def candidates(query: str) -> list[Compound]:
    """The compounds that a search must consider."""
    return WRITTEN + [generate(n) for n in generated.search_numbers(query)]
