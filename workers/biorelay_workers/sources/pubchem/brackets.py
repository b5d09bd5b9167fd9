"""Names as vendors write them, with a code, a synonym or a salt in brackets. No I/O.

Brackets can change the substance, and no list of such words is complete. So a bracket is left out only if PubChem
knows it as the same compound, or if it has the form of a catalogue code or a grade.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.errors import excerpt
from biorelay_workers.names.chemistry import as_cas
from biorelay_workers.names.structures import fold_case, is_placeholder

MAX_ASIDES = 4

_LAST_BRACKET = re.compile(
    r"(?P<before>.+?)(?P<space> ?)(?:\((?P<round>(?:[^()]|\([^()]*\))+)\)|\[(?P<square>[^\[\]]+)\])"
    r"(?: (?P<after>[^()\[\]]+))?"
)
_SEPARATOR = re.compile(r"; ?|, ")
_LABEL = re.compile(r"^(?:synonyms?|alias): ?", re.IGNORECASE)
_STEREO = re.compile(r"\(?(?:(?P<bracketed>(?:[0-9]{0,2}[RSEZ],?){1,6}|[-+±]|\+/-)|(?P<bare>DL|[DL]|cis|trans))\)?-?")
_FORM_WORD = (
    r"(?:hemi|mono|sesqui|di|bis?|tri|tetra|penta|hexa|hepta|octa|deca)?"
    r"(?:(?:hydro)?(?:chlor|brom|iod)ide|hydrate|solvate|sodium|potassium|lithium|calcium|magnesium|zinc|ammonium"
    r"|(?:mes|tos|bes|cams|naps|edis|es)[iy]?late|(?:m?ethane|benzene|toluene)sulfonate"
    r"|(?:sulf|sulph|phosph|nitr|acet|trifluoroacet|citr|fumar|male|mal|tartr|succin|lact|oxal|pamo|benzo|glucon"
    r"|propion|valer|palmit|form|xinafo|isethion|hycl|embon|decano|enanth|furo|stear|carbon|pival|cypion|butyr"
    r"|ethanol|aspart|adip)ate|meglumine|tromethamine|lysine|arginine|choline|olamine|erbumine|diethylamine|hydrogen)"
    r"|[0-9.]{0,4}(?:HCl|HBr|H2O|TFA|Na)|DMSO|salt|ester|acid|free|base|anhydrous|racem(?:ic|ate)|rac|cis|trans"
    r"|(?:iso|enantio)mer|\(?(?:[0-9]{0,2}[RSEZ],?){1,6}\)?|DL|[DL]|\(?(?:[+±]|\+/-)\)?"
)
# The long patterns are compiled when they are needed, so that a command starts sooner.
_FORM = rf"(?i)(?:{_FORM_WORD})(?:[ ,-]{{1,2}}(?:{_FORM_WORD})){{0,5}}"
"""A salt, hydrate or stereo mark. It is part of the name, whatever PubChem knows under that word alone."""
_CODE = re.compile(
    r"(?:(?:[A-Z]{1,10}|[A-Za-z]{1,4})[ -]?(?:[0-9]{1,2}-)?[0-9]{3,}|[A-Z]{2,10}[ -]?[0-9]{2})(?:-[0-9]+)?[A-Z]?"
)
_NOT_A_CODE = (
    r"(?i)(?:I|In|Xe|Cs|Ba|Sm|Gd|Tb|Ho|Yb|Lu|Re|Ir|Au|Tl|Pb|Bi|Ra|Ac|Th|U|Pu|iodine)[ -]?[12][0-9]{2}"
    r"|(?:Na|Ca|Cr|Fe|Co|Cu|Zn|Ga|Ge|Se|Br|Kr|Rb|Sr|Zr|Mo|Tc)[ -]?[0-9]{2}m?|[HD]21[78]O"
    r"|(?:m?PEG|PPG|M[wnr]|HCl|HBr|TFA|salt|impurity|metabolite|analog(?:ue)?|derivative|fragment|residues?|aa).*"
)
"""Isotopes, a polymer's size, a salt and a compound's relatives, which have a code's form."""
_GRADE = re.compile(
    r"(?:reference |analytical )?standard|USP|EP|BP|JP|NF|INN|USAN|JAN|BAN|GMP|CRM|TN|[>≥]?=? ?9[0-9](?:\.[0-9]+)? ?%",
    re.IGNORECASE,
)


class Outcome(NamedTuple):
    """What the parts of a name lead to."""

    cids: list[int]
    """Empty if they cannot be trusted, and several if they disagree."""
    note: str


class BracketedName(NamedTuple):
    """A name in its parts. `Erlotinib (OSI-774) HCl` has the stem `Erlotinib`, one aside, and the form `HCl`."""

    stem: str
    asides: tuple[str, ...]
    forms: tuple[str, ...]

    @property
    def name(self) -> str:
        """The substance's name: the stem after its stereo mark, as PubChem has it, and before its salt or hydrate."""
        marks = [mark for form in self.forms if (mark := _STEREO.fullmatch(form))]
        prefix = "".join(f"({mark['bracketed']})-" if mark["bracketed"] else f"{mark['bare']}-" for mark in marks)
        return " ".join([prefix + self.stem, *(form for form in self.forms if not _STEREO.fullmatch(form))])

    @property
    def _parent(self) -> str:
        """The stem without a salt of its own if a code follows, as in `Imatinib Mesylate (STI571)`."""
        first, _, rest = self.stem.partition(" ")
        return first if re.fullmatch(_FORM, rest) and all(map(_is_code, self._other_names)) else self.stem

    @property
    def queries(self) -> list[str]:
        """The names whose CIDs `outcome` needs."""
        parent = [self._parent] if self._other_names else []
        return list(dict.fromkeys(map(_query, [self.name, self.stem, *self._other_names, *parent])))

    @property
    def _other_names(self) -> list[str]:
        return [aside for aside in self.asides if not _GRADE.fullmatch(aside)]

    def outcome(self, hits: Mapping[str, Sequence[int]]) -> Outcome | None:
        """What the parts name together, given the CIDs of each of `queries`. None if they name nothing."""
        cids = list(hits[_query(self.name)])
        if not cids:
            return next((_only(part, hits) for part in (self.stem, *self._other_names) if hits[_query(part)]), None)
        for aside in self._other_names:
            others = hits[_query(aside)]
            if not (others or _is_code(aside)):
                return _only(self.name, hits)
            if shared := [cid for cid in cids if cid in others]:
                cids = shared
            # Vendors give a salt the code of its parent.
            elif others and not (self._parent != self.name and set(others) & set(hits[_query(self._parent)])):
                return Outcome([*cids, *others], f"{_quoted(self.name)} and {_quoted(aside)} are different compounds.")
        left_out = f", leaving out {' and '.join(map(_quoted, self.asides))}" if self.asides else ""
        return Outcome(cids, f"This was read as {_quoted(self.name)}{left_out}.")


def split_brackets(text: str) -> BracketedName | None:
    """The parts of a name that ends in brackets, or in brackets and words such as a salt. None for any other text."""
    stem, parts, suffixes = text, list[str](), set[str]()
    while len(parts) <= MAX_ASIDES and (found := _LAST_BRACKET.fullmatch(stem)):
        inside, after = _LABEL.sub("", (found["round"] or found["square"]).strip()), found["after"]
        # Without a space before it, a bracket is usually chemistry, as in poly(styrene).
        if not (found["space"] or _is_code(inside)) or (after and not _is_suffix(after, inside)):
            break
        suffixes.add(after)
        stem, parts = found["before"], [*_SEPARATOR.split(inside), *([after] if after else []), *parts]
    is_a_name = as_cas(stem) or (any(map(str.isalpha, stem)) and not is_placeholder(stem))
    if not (is_a_name and 0 < len(parts) <= MAX_ASIDES and all(parts)):
        return None
    forms = tuple(part for part in parts if part in suffixes or re.fullmatch(_FORM, part) or _STEREO.fullmatch(part))
    return BracketedName(stem, tuple(part for part in parts if part not in forms), forms)


def _is_suffix(text: str, bracket: str) -> bool:
    """Whether the text after a bracket continues the name before it. After a code, any words do."""
    return bool(re.fullmatch(_FORM, text)) or _is_code(bracket)


def _is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text)) and not re.fullmatch(_NOT_A_CODE, text)


def _query(part: str) -> str:
    return as_cas(part) or fold_case(part)


def _only(part: str, hits: Mapping[str, Sequence[int]]) -> Outcome:
    """No match, with a note on the one part that PubChem knows."""
    curies = " or ".join(PUBCHEM_COMPOUND.of(cid) for cid in hits[_query(part)][:3])
    return Outcome([], f"{_quoted(part)} alone is {curies}, but the rest of the value may mean another substance.")


def _quoted(text: str) -> str:
    return repr(excerpt(text, 80))
