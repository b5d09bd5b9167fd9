"""What a cell of a gene table holds: a name, an id, or several of them in the forms that pipelines write.

This is the one reader of gene names. It goes by form alone, so it keeps every reading that a cell allows. Which one
holds is decided in `sources/entrez/matching.py`, where the whole cell is tried first: NKX2-1 and PIP2;1 are symbols.
"""

import re
from dataclasses import dataclass, replace

from biorelay_workers.names.cells import clean_identifier, may_mean_missing
from biorelay_workers.names.genes import SELF_EVIDENT_ID, AnyId, any_id, as_accession, gene_id
from biorelay_workers.names.prefixes import PREFIX, without_prefixes
from biorelay_workers.names.proteins import is_entry_name, names_protein, read_protein_cell

MAX_NAME_CHARACTERS = 80
MAX_CELL_CHARACTERS = 2_000
MAX_PARTS = 100


@dataclass(slots=True)
class GeneCell:
    """The readings of one cell."""

    whole: str = ""
    """The cell as one name, unless it holds an id that no name does."""
    ids: tuple[AnyId, ...] = ()
    rest: str = ""
    """The name that is left beside the ids and behind any prefix."""
    parts: tuple[str, ...] = ()
    """The rest as several names, for when it is not one."""
    accessions: tuple[AnyId, ...] = ()
    """Its names as accessions, for when no gene has them. B3GNT2 has the form of both."""
    is_list: bool = False
    """Whether the parts stand apart by a list's separators, and not merely as words do."""
    has_local_id: bool = False
    """Whether it holds an id that means something only in its own analysis, such as StringTie's MSTRG.812."""
    assembly_taxon: int | None = None
    """The organism whose genome assembly is named in front."""
    number: str = ""
    """The cell, if it is a bare number."""
    problem: str = ""
    """Why the cell cannot name a gene."""

    @property
    def names(self) -> list[str]:
        """Every text in it that may be a symbol or an alias."""
        return [name for name in (self.whole, self.rest, *self.parts) if 0 < len(name) <= MAX_NAME_CHARACTERS]


_NO_SYMBOL_START = r"ENS|NCBI|ENTREZ|GENE|HGNC|LOC|FB|WBGENE|ZDB|M?STRG|CUFF|S0|.[0-9][A-Z0-9]{3}[0-9]"
_WORD = "[A-Z][A-Z0-9]{0,39}+"
_PLAIN_SYMBOL = re.compile(rf"(?ai)(?!{_NO_SYMBOL_START})(?:{_WORD}|(?!{PREFIX}){_WORD}(?:[-.][A-Z0-9]{{1,4}}){{1,4}})")
"""Text that can be read in no other way. The other patterns are compiled when needed, so that workers start sooner."""

_NOT_A_GENE = {
    r"ENS[A-Z]{0,4}E[0-9]{11}(?:\.[0-9]+)?": "This is the Ensembl id of an exon. Give that of its gene or transcript.",
    r"[0-9](?:[.,][0-9]+)?E\+[0-9]+": (
        "A spreadsheet turned this into a rounded number, which cannot be undone. Take it from the original file."
    ),
    r"-?(?:[0-9]*[.,])?[0-9]+": "This number cannot be an NCBI gene id, which is whole and positive.",
    r"#.*": "This is a spreadsheet's error value or a comment, not a gene.",
    r"(?:NCBIGENE|HGNC):(?![0-9]+(?:[^0-9A-Z]|$)|HGNC:).*": (
        "Only digits may follow this prefix, as in NCBIGene:7157 or HGNC:11998."
    ),
    r"\S+_[AS]T|ILMN_[0-9]+|A_[0-9]{2}_P[0-9]+": (
        "This is the id of a microarray's probe, whose number is no gene's. Take the gene from the array's annotation."
    ),
    r"[\W_]*": "This has no letter or digit, so it cannot be a gene symbol or id.",
}


def read_gene_cell(raw: str) -> GeneCell:
    """The readings of a cell, as it stands in a table or a request."""
    if len(raw) > MAX_CELL_CHARACTERS:
        return GeneCell(problem=f"This has more than {MAX_CELL_CHARACTERS:,} characters, so it cannot name a gene.")
    # Nearly every cell is a plain symbol or one id, and the other tests are slow.
    if _PLAIN_SYMBOL.fullmatch(raw):
        return GeneCell(raw)
    if raw.isalnum() and (gene := gene_id(raw)):
        return GeneCell("", (gene,))
    text = clean_identifier(raw)
    if identifier := any_id(text):
        return GeneCell("", (identifier,), number=text if text.isdecimal() else "")
    for form, problem in _NOT_A_GENE.items():
        if re.fullmatch(form, text.upper()):
            return GeneCell(problem=problem)
    return _read_composite(text)


def _read_composite(text: str) -> GeneCell:
    bare, assembly_taxon = without_prefixes(text)
    has_evident_id = re.search(_SELF_EVIDENT_ID, bare)
    cell = (not has_evident_id and _read_proteins(bare)) or _read_ids_and_names(bare)
    if cell.problem:
        return cell
    if len(cell.ids) + len(cell.parts) > MAX_PARTS:
        return GeneCell(problem=f"This lists more than {MAX_PARTS} names. Give each gene by itself.")
    is_too_long = len(text) > MAX_NAME_CHARACTERS
    if is_too_long and not (cell.ids or cell.is_list):
        limit = f"{MAX_NAME_CHARACTERS} characters"
        return GeneCell(problem=f"This is too long for a gene symbol, which has at most {limit}.")
    may_be_a_name = not (is_too_long or has_evident_id or cell.has_local_id)
    cell.whole = text if may_be_a_name else ""
    cell.assembly_taxon = assembly_taxon
    return cell


# Proteins


def _read_proteins(text: str) -> GeneCell | None:
    """The cell if it holds accessions, entry names or FASTA headers, with a search engine's marks or without."""
    if not names_protein(text):
        return None
    members = [name.text for name in read_protein_cell(text) if name.mark != "decoy"]
    if not members:
        return GeneCell(problem="This is a decoy, which a search engine made up, and not a protein of any gene.")
    ids = tuple(filter(None, map(_protein_id, members)))
    if len(ids) < len(members):
        return None
    if all(len(member) == len("B3GNT2") and not re.fullmatch(_ACCESSION, member) for member in members):
        return replace(_read_ids_and_names(text), accessions=ids)
    return GeneCell(ids=tuple(dict.fromkeys(ids)))


def _protein_id(text: str) -> AnyId | None:
    if is_entry_name(text):
        return AnyId("protein", text.upper()) if names_protein(text) else None
    return as_accession(text) or (None if text.isdecimal() else any_id(text))


# Ids joined to names, and lists


def _alone(pattern: str) -> str:
    return rf"(?i)(?<![A-Z0-9])(?:{pattern})(?![A-Z0-9])"


_SELF_EVIDENT_ID = _alone(SELF_EVIDENT_ID)
_LOCAL_ID = _alone(r"(?:M?STRG|CUFF)\.[0-9]+(?:\.[0-9]+)?|(?:XLOC|TCONS)_[0-9]+")
# P2RY12 and its like are the only approved symbols that have this form.
_ACCESSION = _alone(r"(?-i:(?!P2RY)[OPQ][0-9][A-Z0-9]{3}[0-9](?:-[0-9]+)?)")
_NUMBER_AS_ID = (
    r"[(\[] ?[0-9]+ ?[)\]]$|^[(\[][0-9]+[)\]]"  # TP53 (7157)
    r"|(?:^|(?<=\|)) ?[0-9]+ ?(?=\|)|(?<=\|) ?[0-9]+$"  # 7157|TP53
)
_LIST_OF_NUMBERS = r"[0-9]+(?: ?(?:///|;) ?[0-9]+)+"
_IN_BRACKETS = re.compile(r"\(([^()]*)\)|\[([^\[\]]*)\]")
_JOINERS = "-_.:,;|/~=+ "
_GAP = "\x00"
"""Stands where an id was taken out. A cleaned cell has no such character."""


def _read_ids_and_names(text: str) -> GeneCell:
    if re.fullmatch(_LIST_OF_NUMBERS, text):
        return GeneCell(ids=tuple(filter(None, map(any_id, re.findall("[0-9]+", text)))))
    ids: list[AnyId | None] = []

    def take_out(found: re.Match[str]) -> str:
        spelt = found[0].strip("()[] ")
        ids.append(any_id(spelt) or as_accession(spelt))
        return _GAP

    text, local_ids = re.subn(_LOCAL_ID, _GAP, text)
    for pattern in (_SELF_EVIDENT_ID, _ACCESSION, _NUMBER_AS_ID):
        text = re.sub(pattern, take_out, text)
    rest = _between_gaps(text)
    words = [_without_brackets(word) for word in re.split(r"[,;|/ ]+", rest)]
    # Of NCBI's LOC and a number, only a whole word is an id. LOC100288637-AS1 would be another gene.
    of_word = {word: gene_id(word) for word in (*words, rest)}
    ids += (of_word[word] for word in words)
    parts = [word for word in words if any(map(str.isalnum, word)) and not (of_word[word] or may_mean_missing(word))]
    return GeneCell(
        ids=tuple(dict.fromkeys(filter(None, ids))),
        rest="" if of_word[rest] else rest,
        parts=() if parts == [rest] else tuple(dict.fromkeys(parts)),
        is_list=bool(re.search(r"[,;|/]", rest)),
        has_local_id=bool(local_ids),
    )


def _between_gaps(text: str) -> str:
    """What is left of a cell whose ids were taken out, without what joined it to them."""
    if _GAP not in text:
        return _without_brackets(text)
    pieces = (piece.strip(_JOINERS) for piece in re.split(rf"[(\[]{_GAP}[)\]]|{_GAP}", text))
    return "|".join(filter(None, map(_without_brackets, pieces)))


def _without_brackets(text: str) -> str:
    """The text without brackets around all of it. Those within belong to symbols such as Su(var)205."""
    enclosed = _IN_BRACKETS.fullmatch(text)
    return (enclosed[1] or enclosed[2] or "").strip() if enclosed else text
