"""The organisms that an argument can name without a source being asked, and how their genes correspond."""

import re
from typing import Literal, NamedTuple

OrthologType = Literal["one_to_one", "one_to_many", "many_to_many"]

HUMAN = 9606
MOUSE = 10090
RAT = 10116
ZEBRAFISH = 7955
FLY = 7227
WORM = 6239
CRESS = 3702
YEAST = 559292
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
    ModelOrganism("mouse", MOUSE, "(house )?mouse|m(us)? musculus"),
    ModelOrganism("rat", RAT, "(norway )?rat|r(attus)? norvegicus"),
    ModelOrganism("zebrafish", ZEBRAFISH, "zebrafish|d(anio)? rerio"),
    ModelOrganism("fruit fly", FLY, "(fruit )?fly|d(rosophila)? melanogaster"),
    ModelOrganism("worm", WORM, "worm|c(aenorhabditis)? elegans"),
    ModelOrganism("thale cress", CRESS, "thale cress|a(rabidopsis)? thaliana"),
    ModelOrganism("yeast", YEAST, "(baker['’]s |budding )?yeast|s(accharomyces)? cerevisiae", string_taxon_id=4932),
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


def ncbi_taxon(taxon: int) -> int:
    """The taxon under which NCBI and UniProt curate an organism that STRING files under `taxon`."""
    return next((model.taxon_id for model in MODEL_ORGANISMS if model.string_taxon_id == taxon), taxon)


def organism_name(taxon: int) -> str:
    """An organism's name for a message, which also serves as an argument: `mouse`, or `taxon 9823`."""
    return next((model.name for model in MODEL_ORGANISMS if model.taxon_id == taxon), f"taxon {taxon}")
