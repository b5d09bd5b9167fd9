"""Telling what each input is by its form alone."""

import re
from dataclasses import dataclass

from biorelay_contracts.biology import Spellings, ensembl_gene, symbols_behind_date
from biorelay_contracts.curies import HGNC_GENE, NCBI_GENE
from biorelay_contracts.requests import one_line
from biorelay_contracts.sources.entrez import MatchedOn
from biorelay_workers.sources.entrez import terms

MAX_CHARACTERS = 80

_DASHES = str.maketrans("‐‑‒–—−", "------")
# What Ensembl uses as gene ids for the fly and the worm.
_BORROWED_ID = re.compile(r"FBGN[0-9]{7}|WBGENE[0-9]{8}")
_NOT_A_GENE = (
    (re.compile(r"ENS[A-Z]{0,4}[TPE][0-9]{11}(?:\.[0-9]+)?"), "This Ensembl id is not that of a gene."),
    (re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]+"), "A spreadsheet rounded this to a number, beyond repair."),
    (re.compile(r"-?[0-9]*[.,]?[0-9]+"), "A gene's number is whole and positive."),
    (re.compile(r"#.*"), "This is a spreadsheet's error value or a comment."),
    (re.compile(r"(?:NCBIGENE|HGNC):.*"), "The prefix must be followed by digits alone."),
)


@dataclass(frozen=True)
class Symbol:
    text: str
    date_families: tuple[Spellings, ...] = ()
    """What it may have been, if it reads as a date."""


@dataclass(frozen=True)
class GeneNumber:
    uid: int


@dataclass(frozen=True)
class ForeignId:
    """Another database's id of a gene."""

    kind: MatchedOn
    text: str


@dataclass(frozen=True)
class Invalid:
    reason: str


Input = Symbol | GeneNumber | ForeignId | Invalid


def read_input(raw: str) -> Input:
    text = one_line(raw).translate(_DASHES)
    if len(text) > MAX_CHARACTERS:
        return Invalid(f"A symbol or id has at most {MAX_CHARACTERS} characters.")
    if identifier := _identifier(text.upper()):
        return identifier
    if reason := next((reason for form, reason in _NOT_A_GENE if form.fullmatch(text.upper())), None):
        return Invalid(reason)
    if not terms.words(text):
        return Invalid("A symbol or id has at least one letter or digit.")
    if terms.plain(text) != text:
        return Invalid("NCBI cannot search for quotes, square brackets, wildcards or unpaired parentheses.")
    return Symbol(text, symbols_behind_date(text))


def _identifier(text: str) -> GeneNumber | ForeignId | None:
    whole = re.sub(r"[.,]0{1,2}$", "", text)
    # NCBI calls a gene without a name LOC and its number, and drops that symbol once it has one.
    if curie := NCBI_GENE.repair(re.sub(r"^LOC(?=[0-9]{5})", "", whole)):
        return GeneNumber(int(NCBI_GENE.local(curie)))
    if curie := HGNC_GENE.repair(whole.replace("HGNC:HGNC:", "HGNC:")):
        return ForeignId("hgnc", curie)
    if ensembl := ensembl_gene(text):
        return ForeignId("ensembl_gene", ensembl)
    return ForeignId("ensembl_gene", text) if _BORROWED_ID.fullmatch(text) else None
