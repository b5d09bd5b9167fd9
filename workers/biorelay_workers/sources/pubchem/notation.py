"""Telling InChIs, molecular formulas and SMILES apart by their form."""

import re
from collections import Counter

_ELEMENT = (
    "A[cglmrstu]|B[aehikr]?|C[adeflmnorsu]?|D[bsy]?|E[rsu]|F[elmr]?|G[ade]|H[efgos]?|I[nr]?|Kr?|L[airuv]|"
    "M[cdgnot]|N[abdehiop]?|O[gs]?|P[abdmortu]?|R[abefghnu]|S[bcegimnr]?|T[abcehilms]|U|V|W|Xe|Yb?|Z[nr]"
)
_FORMULA = re.compile(rf"(?:{_ELEMENT}|[0-9().\[\]])+(?:[+-][0-9]*)?")
_SMILES_TOKEN = re.compile(
    r"(?P<atom>\[[0-9]*[A-Za-z*][A-Za-z0-9@+:-]*\]|Cl|Br|[BCNOPSFI*])|(?P<aromatic>[bcnops])"
    r"|(?P<ring>%[0-9]{2}|[0-9])|(?P<link>[-=#$:/\\.()])|(?P<foreign>.)",
    re.DOTALL,
)


def as_inchi(text: str) -> str | None:
    """The InChI that the text is, with its label spelt as PubChem wants it, or None."""
    label, _, layers = text.partition("=")
    return f"InChI={layers}" if label.lower() == "inchi" else None


def looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.fullmatch(text)) and any(map(str.isalpha, text))


def can_only_be_a_formula(text: str) -> bool:
    """Whether the text is a formula and cannot be a SMILES, even a mistyped one such as C1CC.

    That takes an element which SMILES would put in brackets.
    """
    foreign = any(token["foreign"] for token in _SMILES_TOKEN.finditer(text))
    return foreign and text.isalnum() and looks_like_formula(text)


def looks_like_smiles(text: str) -> bool:
    """Whether the text follows the grammar of SMILES. Only PubChem can tell whether it is a molecule."""
    tokens = list(_SMILES_TOKEN.finditer(text))
    kinds = {token.lastgroup for token in tokens}
    if not tokens or tokens[0].lastgroup not in ("atom", "aromatic") or "foreign" in kinds:
        return False
    rings = Counter(token["ring"] for token in tokens if token["ring"])
    rings_close = all(ends % 2 == 0 for ends in rings.values())
    # Aromatic atoms need a ring, which tells "Co" and "Sn" from SMILES.
    return rings_close and text.count("(") == text.count(")") and (bool(rings) or "aromatic" not in kinds)
