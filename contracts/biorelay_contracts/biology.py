"""How people, spreadsheets and R write organisms and genes, so that every source and interface reads them alike."""

import itertools
import re
import unicodedata
from collections.abc import Collection
from datetime import date, timedelta
from typing import Literal, NamedTuple

from biorelay_contracts.curies import HGNC_GENE, NCBI_GENE, UNIPROT_PROTEIN
from biorelay_contracts.errors import excerpt

# Organisms

HUMAN = 9606
MOUSE = 10090
E_COLI = 562
E_COLI_K12 = 83333


class ModelOrganism(NamedTuple):
    """An organism that is recognised by name without asking a source."""

    name: str
    taxon_id: int
    """For a microbe, the reference strain that NCBI and UniProt curate."""
    spellings: str
    """A pattern of its names, in lower case and without full stops."""
    string_taxon_id: int | None = None
    """The taxon under which STRING files it, where that is another one."""


MODEL_ORGANISMS = (
    ModelOrganism("human", HUMAN, "human|h(omo)? sapiens"),
    ModelOrganism("mouse", 10090, "(house )?mouse|m(us)? musculus"),
    ModelOrganism("rat", 10116, "(norway )?rat|r(attus)? norvegicus"),
    ModelOrganism("zebrafish", 7955, "zebrafish|d(anio)? rerio"),
    ModelOrganism("fruit fly", 7227, "(fruit )?fly|d(rosophila)? melanogaster"),
    ModelOrganism("worm", 6239, "worm|c(aenorhabditis)? elegans"),
    ModelOrganism("thale cress", 3702, "thale cress|a(rabidopsis)? thaliana"),
    ModelOrganism("yeast", 559292, "(baker['’]s |budding )?yeast|s(accharomyces)? cerevisiae", string_taxon_id=4932),
    ModelOrganism("E. coli", E_COLI_K12, "e(scherichia)? coli", string_taxon_id=511145),
)
MODEL_TAXA = frozenset(organism.taxon_id for organism in MODEL_ORGANISMS)
"""The taxa that are known to exist without asking a source."""

_TAXON_ID = re.compile(r"(?:(?:txid|taxid|(?:ncbi)?taxon):? ?)?([0-9]{1,10})")


def taxon_id(organism: str) -> int | None:
    """The taxon that a number or a model organism's name stands for. Only a source can tell other names."""
    name = re.sub(r"[._\s]+", " ", organism.lower()).strip()
    if number := _TAXON_ID.fullmatch(name):
        return int(number[1])
    return next((model.taxon_id for model in MODEL_ORGANISMS if re.fullmatch(model.spellings, name)), None)


# Genes

_ENSEMBL_GENE = re.compile(r"(?:ENSEMBL:)?(ENS[A-Z]{0,4}G[0-9]{11})(?:\.[0-9]+(?:_[0-9]+)?)?(?:_PAR_Y)?")
# What Ensembl uses as gene ids for the fly and the worm.
_FLY_OR_WORM_GENE = re.compile(r"FBGN[0-9]{7}|WBGENE[0-9]{8}")
_PLAIN_SYMBOL = re.compile(r"(?!ENS|ENTREZ|FBGN|GENE|HGNC|LOC|NCBI|WBGENE)[A-Z].*")
"""Text that starts as no gene id does, which spares most of a long list the slower tests."""
_PLACEHOLDER = re.compile(r"n/?a|n\.?d\.?|nan|none|null|unknown", re.IGNORECASE)


def ensembl_gene(text: str) -> str | None:
    """The Ensembl gene id of any species that the text is, without its version."""
    found = _ENSEMBL_GENE.fullmatch(text.upper())
    return found[1] if found else None


class GeneId(NamedTuple):
    """A database's id of a gene, as `cross_references` spells it."""

    kind: Literal["entrez", "hgnc", "ensembl_gene"]
    text: str


def gene_id(text: str, *, bare_numbers: bool = False) -> GeneId | None:
    """The gene id that the text is, in any usual spelling. With `bare_numbers`, a number alone is NCBI's."""
    upper = text.upper()
    if _PLAIN_SYMBOL.fullmatch(upper):
        return None
    whole = re.sub(r"[.,]0{1,2}$", "", upper)
    if whole.isdigit() and not bare_numbers:
        return None
    # NCBI calls a gene without a name LOC and its number, and drops that symbol once it has one.
    if curie := NCBI_GENE.repair(re.sub(r"^LOC(?=[0-9]{5})", "", whole)):
        return GeneId("entrez", curie)
    if curie := HGNC_GENE.repair(whole.replace("HGNC:HGNC:", "HGNC:")):
        return GeneId("hgnc", curie)
    if _FLY_OR_WORM_GENE.fullmatch(upper):
        return GeneId("ensembl_gene", upper.replace("FBGN", "FBgn").replace("WBGENE", "WBGene"))
    gene = ensembl_gene(text)
    return GeneId("ensembl_gene", gene) if gene else None


def may_mean_missing(symbol: str) -> bool:
    """Whether the text is a common word for a missing value, such as R's NA. Some genes bear such a name."""
    return bool(_PLACEHOLDER.fullmatch(symbol))


# Symbols that are spelt as those of mice and rats are

_RODENT_SYMBOL = r"(?:mt-)?[A-Z](?=.*[a-z])[a-z0-9.]*(?:-[A-Za-z0-9.]+)*|[0-9A-Z][0-9]{6}[A-Z][0-9]{2}Rik[0-9]?"
_HUMAN_SYMBOL = r"(?!ENS[A-Z]*[0-9]{11})[A-Z][A-Z0-9.-]+"
_ONLY_LOOKS_RODENT = (
    r"C(?:[0-9]+|X|Y)orf.*"
    r"|Total|Sum|Mean|Average|None|Null|Unknown|Missing|Control|Blank|Empty|Other|Genes?|Symbol|True|False"
)


def rodent_spelling(texts: Collection[str]) -> str | None:
    """A sentence with examples if most symbols among the distinct texts are spelt as mouse and rat symbols are.

    Among human genes, `Kras` would silently match KRAS, and `Trp53` TP53 as its alias.
    """
    rodent = [text for text in texts if not text.isupper() and _is_rodent_symbol(text)]
    if not rodent or len(rodent) * 10 < len(texts):
        return None
    if len(rodent) <= sum(
        bool(re.fullmatch(_HUMAN_SYMBOL, text)) and not UNIPROT_PROTEIN.repair(text) for text in texts
    ):
        return None
    examples = ", ".join(excerpt(text, 30) for text in rodent[:3])
    return f"Most symbols are spelt like mouse or rat genes ({examples}), but the organism is human by default."


def _is_rodent_symbol(text: str) -> bool:
    return bool(re.fullmatch(_RODENT_SYMBOL, text)) and not (re.fullmatch(_ONLY_LOOKS_RODENT, text) or is_date(text))


# Gene symbols that R has changed

_R_RESERVED_WORDS = ("if", "else", "repeat", "while", "function", "for", "in", "next", "break")
_MAX_DOTS = 4


def names_behind_r_name(text: str) -> list[str]:
    """The other names of which R's `make.names` makes this text, such as HLA-A for HLA.A.

    It turns punctuation into dots, puts X before a digit and a dot after a reserved word. Only the punctuation that
    symbols have is tried, and only a source can tell which of the names is a gene's.
    """
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9._]*", text) or text.count(".") > _MAX_DOTS:
        return []
    if text.removesuffix(".") in _R_RESERVED_WORDS:
        return [text[:-1]] if text.endswith(".") else []
    # X83313 is a GenBank accession more often than a gene's number.
    stem = text[1:] if re.match(r"X[0-9].*[A-Za-z]", text) else text
    if stem == text and "." not in text:
        return []
    shapes = (
        stem,
        re.sub(r"^([A-Za-z0-9]+)\.(?=[A-Za-z]|[0-9]{5})", r"\1:", stem),  # zgc:110063, mt:CoI
        re.sub(r"^([A-Za-z]+)\.(\w+)\.", r"\1(\2)", stem),  # Su(var)205, Gt(ROSA)26Sor
        re.sub(r"\.$", "@", stem),  # HOXA@
        re.sub(r"^beta\.", "beta'", stem),  # The fly's beta'COP, whereas beta-COP is another gene.
    )
    names = (name for shape in shapes for name in _with_dots_or_hyphens(shape))
    return [name for name in dict.fromkeys(names) if name != text and name[-1] not in ".-"]


def _with_dots_or_hyphens(text: str) -> list[str]:
    return ["".join(choice) for choice in itertools.product(*("-." if char == "." else char for char in text))]


# Gene symbols that a spreadsheet turned into dates

_MONTHS_IN_ORDER = (
    "jan january januar janv janvier ene gen sty tammi",
    "feb february februar fev fév févr février febr lut helmi",
    "mar march mär märz maerz mrz mars mrt maart marzo março maalis",
    "apr april avr avril abr kwi huhti",
    "may mai mei mag maj touko",
    "jun june juni juin giu cze kesä",
    "jul july juli juil juillet lug lip heinä",
    "aug august août ago sie elo",
    "sep sept september septembre set sett wrz syys",
    "oct october okt oktober octobre ott out paź loka",
    "nov november novembre lis marras",
    "dec december dez dezember déc décembre des dic gru joulu",
)


def _without_accents(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))


MONTH_NAMES = {
    spelling: month
    for month, names in enumerate(_MONTHS_IN_ORDER, 1)
    for spelling in f"{names} {_without_accents(names)}".split()
}
"""Each month's number by its lower-case names, as spreadsheets write them in the main European languages."""

# A family's stems, newest first: SEPTIN2 decides, although the old SEPT2 is also an alias of SEPTIN6.
_RENAMED_FAMILIES = {3: (("MARCHF", "MARCH", "MAR"), ("MTARC", "MARC")), 9: (("SEPTIN", "SEPT", "SEP"),)}

_GAP = r"[-./ ,]{1,3}"
_NUMBER = r"(?P<number>[0-9]{1,2})"
_MONTH = r"(?P<month>[0-9]{1,2})"
_NAME = r"(?P<name>[a-z]{3,9})"
_ENGLISH_NAME = r"(?P<name>(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
_YEAR = r"(?P<year>[0-9]{4}|[0-9]{2})"
_MIDNIGHT = r"(?:[ t]0?0:00(?::00(?:\.0+)?)?(?:z|\+00:?00)?| 12:00(?::00)? am)?"
# Left uncompiled until they are used, because every command imports this module.
_DATE_FORMS = tuple(
    form + _MIDNIGHT
    for form in (
        rf"{_NUMBER}{_GAP}{_NAME}\.?(?:{_GAP}{_YEAR})?",  # 9-Sep, 09. Sep, 9-Sep-24
        rf"{_NAME}{_GAP}(?:20)?(?P<number>[0-9]{{2}})",  # Sep-09, Sep-2009
        rf"{_ENGLISH_NAME}{_GAP}{_NUMBER}(?:{_GAP}{_YEAR})?",  # Sep 9, 2024, but not the gene SET-7
        rf"(?P<year>[0-9]{{4}})[-/.]{_MONTH}[-/.]{_NUMBER}",  # 2024-09-09
        rf"{_NUMBER}[-/.] ?{_MONTH}[-/.] ?{_YEAR}",  # 1.3.2024, 1/3/2024
        rf"{_MONTH}[-/]{_NUMBER}[-/]{_YEAR}",  # 3/1/2024
    )
)
_DATE_START = re.compile(rf"[0-9]|[a-z]{{3,}}{_GAP}[0-9]")
"""How every form starts, which spares symbols such as HLA-A and RP11-34P13.3 the test of each."""

_SPREADSHEET_EPOCH = date(1899, 12, 30)
# The years 2000 to 2039. A symbol becomes a day of the current year, or a month of the years from 2001.
_SERIAL_NUMBERS = range(36_526, 51_136)

Spellings = tuple[str, ...]
"""The spellings of one symbol, newest first. The first that names a gene counts."""


def symbols_behind_date(text: str) -> tuple[Spellings, ...]:
    """Every symbol that a spreadsheet may have turned into this text, or none if the text is not a date."""
    if text.isalnum():  # Every form has a gap, and most symbols have none.
        return ()
    plain = text.lower() if text.isascii() else _without_accents(text.lower())
    if not _DATE_START.match(plain):
        return ()
    matches = filter(None, (re.fullmatch(form, plain) for form in _DATE_FORMS))
    readings = dict.fromkeys(reading for match in matches for reading in _months_and_numbers(match.groupdict()))
    return tuple(symbol for month, number in readings for symbol in _symbols(month, number))


def is_date(text: str) -> bool:
    """Whether the text is a date that may once have been a gene symbol, such as 9-Sep or Mrz-01."""
    return bool(symbols_behind_date(text))


def date_of_serial(number: int) -> str | None:
    """The ISO date that a spreadsheet stores as this number, if a symbol can have become it: 45544 is 2024-09-09."""
    return (_SPREADSHEET_EPOCH + timedelta(number)).isoformat() if number in _SERIAL_NUMBERS else None


def _months_and_numbers(parts: dict[str, str | None]) -> list[tuple[int, int]]:
    month = MONTH_NAMES.get(parts.get("name") or "") or int(parts.get("month") or 0)
    number = int(parts["number"] or 0)
    if not (1 <= month <= 12 and 1 <= number <= 31):
        return []
    # Some locales take the symbol's number for a year, and store SEPT9 as the first of September 2009.
    year = int(parts.get("year") or 0) % 100
    return [(month, number), (month, year)] if number == 1 and 1 <= year <= 15 else [(month, number)]


def _symbols(month: int, number: int) -> list[Spellings]:
    abbreviation = _MONTHS_IN_ORDER[month - 1][:3].upper()
    first, *others = _RENAMED_FAMILIES.get(month, ((abbreviation,),))
    # The worm spells its genes with a hyphen: sep-1, apr-1.
    return [tuple(f"{stem}{number}" for stem in stems) for stems in ((*first, f"{abbreviation}-"), *others)]
