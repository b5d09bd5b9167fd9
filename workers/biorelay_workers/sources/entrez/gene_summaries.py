"""A gene's summary, from esummary."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from biorelay_contracts.curies import NCBI_GENE
from biorelay_contracts.organisms import FLY, HUMAN, MOUSE, RAT, YEAST, ZEBRAFISH
from biorelay_workers.kit import DAY, HttpRequest, HttpResponse, Lookup, ParseResult, each_record
from biorelay_workers.sources.entrez.api import id_list, post

_TAXA_WITH_AN_AUTHORITY = frozenset({HUMAN, MOUSE, RAT, ZEBRAFISH, FLY, YEAST})


@dataclass(slots=True, order=True)
class GeneNames:
    """What it takes to match and name a gene. NCBI's summaries and the index both have it."""

    uid: int
    symbol: str
    nomenclature_symbol: str | None
    name: str | None
    joined_aliases: str
    """With `|` between them, as the index has them. Few matches need them apart."""
    organism: str | None
    taxon_id: int | None
    gene_type: str | None = None
    """As the index has it. Without the index it is unknown, or `pseudo`."""

    @property
    def curie(self) -> str:
        return NCBI_GENE.of(self.uid)

    @property
    def aliases(self) -> list[str]:
        return self.joined_aliases.split("|") if self.joined_aliases else []

    @property
    def best_symbol(self) -> str:
        """The symbol to show: the authority's MT-CO1 rather than NCBI's COX1."""
        return self.nomenclature_symbol or self.symbol

    @property
    def approved_symbol(self) -> str | None:
        """The symbol that the naming authority has approved. In an organism without one, NCBI's counts."""
        return self.nomenclature_symbol if self.taxon_id in _TAXA_WITH_AN_AUTHORITY else self.best_symbol

    def is_approved_as(self, lower_case: str) -> bool:
        return (self.approved_symbol or "").lower() == lower_case

    @property
    def is_pseudogene(self) -> bool:
        return self.gene_type == "pseudo"

    @property
    def label(self) -> str:
        """The gene in a note."""
        return f"{self.best_symbol} ({self.curie})"

    @property
    def symbols(self) -> list[str]:
        """Its official symbols: NCBI's and the naming authority's."""
        return [symbol for symbol in (self.symbol, self.nomenclature_symbol) if symbol]

    def identity(self) -> dict[str, Any]:
        """The fields that even the slimmest reply has."""
        return {"id": self.curie, "symbol": self.best_symbol, "name": self.name, "organism": self.organism}


def distinct(genes: Iterable[GeneNames]) -> list[GeneNames]:
    return list({gene.uid: gene for gene in genes}.values())


class GeneSummary(BaseModel):
    """The few kilobytes that name and describe a gene. It is stored in the cache, so its fields keep their names."""

    uid: int
    symbol: str
    nomenclature_symbol: str | None
    """The naming authority's symbol, where NCBI shows another: MT-CO1 for its COX1."""
    name: str | None
    designations: list[str]
    aliases: list[str]
    summary: str | None
    chromosome: str | None
    map_location: str | None
    omim: list[str]
    organism: str | None
    taxon_id: int | None
    is_live: bool
    replaced_by: int | None

    @property
    def curie(self) -> str:
        return NCBI_GENE.of(self.uid)

    @property
    def names(self) -> GeneNames:
        symbols, aliases = (self.symbol, self.nomenclature_symbol), "|".join(self.aliases)
        return GeneNames(self.uid, *symbols, self.name, aliases, self.organism, self.taxon_id)


def _summary_request(uids: Sequence[int]) -> HttpRequest:
    return post("esummary", db="gene", retmode="json", id=id_list(uids))


def _parse_summaries(response: HttpResponse, uids: Sequence[int]) -> ParseResult[int, GeneSummary]:
    rows = (item for item in response.json()["result"].items() if item[0] != "uids")
    return each_record(rows, lambda item: int(item[0]), lambda item: _read_summary(item[1]))


def _read_summary(row: dict[str, Any]) -> GeneSummary | None:
    if row.get("error") == "cannot get document summary":
        return None
    organism = row["organism"]
    return GeneSummary(
        uid=row["uid"],
        symbol=row["name"],
        nomenclature_symbol=row.get("nomenclaturesymbol") or None,
        name=row["description"] or None,
        designations=_split(row.get("otherdesignations", ""), "|"),
        # Not at the bare comma, which belongs to symbols such as ARG5,6.
        aliases=_split(row["otheraliases"], ", "),
        summary=row.get("summary") or None,
        chromosome=row.get("chromosome") or None,
        map_location=row.get("maplocation") or None,
        omim=[str(number) for number in row.get("mim") or ()],
        organism=organism["scientificname"] or None,
        taxon_id=organism["taxid"] or None,
        is_live=not int(row["status"] or 0),
        replaced_by=int(row.get("currentid") or 0) or None,
    )


def _split(text: str, separator: str) -> list[str]:
    return [part.strip() for part in text.split(separator) if part.strip()]


# NCBI allows 500 ids. At up to 10 KB a gene, their reply is within its limit of 10 MB.
GENE_SUMMARY = Lookup(
    "gene_summary", int, GeneSummary, _summary_request, _parse_summaries, lifetime=7 * DAY, batch_size=500
)
