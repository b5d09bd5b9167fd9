"""What a cell of someone's compound table may mean."""

import re
from typing import NamedTuple

from biorelay_contracts.chemistry import as_cas, as_inchikey, is_cas, plain_dashes
from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.requests import MAX_QUERY_CHARACTERS, MAX_STRUCTURE_CHARACTERS, one_line
from biorelay_contracts.sources.pubchem import ValueKind
from biorelay_workers.sources.pubchem import notation

_WHOLE_NUMBER = re.compile(r"([0-9]+)[.,]0{1,2}")
_DATE = re.compile(r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}[/.][0-9]{1,2}[/.][0-9]{4})(?:[ T][0-9:]+)?")
_OTHER_NUMBER = re.compile(r"[+-]?[0-9][0-9., ]*(?:[eE][+-]?[0-9]+)?")
# As a name, "NA" would be sodium. "Na" is.
_PLACEHOLDER = re.compile(r"NA|na|ND|(?i:#?n/a|n\.[ad]\.?|nan|none|null|unknown|tbd|#[a-z/0]+[!?])")
_SHORT_AND_PLAIN = re.compile(r"[^=#@/\\]{1,12}")


class Reading(NamedTuple):
    kind: ValueKind
    text: str


class InvalidCellError(ValueError):
    """The cell cannot be an identifier. The text says why."""


def read_cell(cell: str) -> list[Reading]:
    """Every plausible reading: one, or two for a text such as `CO` that is both a name and a SMILES."""
    if len(cell) > MAX_STRUCTURE_CHARACTERS:
        raise InvalidCellError(f"It has more than {MAX_STRUCTURE_CHARACTERS:,} characters.")
    text = plain_dashes(one_line(cell))
    if _PLACEHOLDER.fullmatch(text) or not any(map(str.isalnum, text)):
        raise InvalidCellError("It is blank, or stands for a missing value.")
    if reading := _as_number(text) or _as_inchi(text):
        return [reading]
    if not notation.looks_like_smiles(text):
        return [_as_name(text)]
    smiles = Reading("smiles", text)
    return [_as_name(text), smiles] if _SHORT_AND_PLAIN.fullmatch(text) else [smiles]


def _as_number(text: str) -> Reading | None:
    whole = _WHOLE_NUMBER.fullmatch(text)
    if curie := PUBCHEM_COMPOUND.repair(whole[1] if whole else text):
        return Reading("cid", PUBCHEM_COMPOUND.local(curie))
    if cas := as_cas(text):
        if not is_cas(cas):
            raise InvalidCellError("The CAS number's check digit is wrong.")
        return Reading("cas", cas)
    if _DATE.fullmatch(text):
        raise InvalidCellError("It is a date, which a spreadsheet may have made of a CAS number.")
    if _OTHER_NUMBER.fullmatch(text):
        raise InvalidCellError("It is a number, but not a CID.")
    return None


def _as_inchi(text: str) -> Reading | None:
    if inchikey := as_inchikey(text):
        return Reading("inchikey", inchikey)
    inchi = notation.as_inchi(text)
    return Reading("inchi", inchi) if inchi else None


def _as_name(text: str) -> Reading:
    if len(text) > MAX_QUERY_CHARACTERS:
        raise InvalidCellError(f"A name has at most {MAX_QUERY_CHARACTERS:,} characters.")
    # Spellings that differ in case share a request. Only ASCII is folded, as Δ and δ mean different things.
    return Reading("name", text.encode().lower().decode())
