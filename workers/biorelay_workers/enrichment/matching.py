"""The way from names to genes, proteins and orthologs, and what is said of the names that lead to none."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from biorelay_contracts.errors import Reason, excerpt
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.pacing import Pace
from biorelay_contracts.requests import BareNumbers
from biorelay_contracts.sources.entrez import GENE_PACE, MATCH_GENES
from biorelay_contracts.sources.graph import MAP_ORTHOLOGS, ORTHOLOG_PACE
from biorelay_contracts.sources.string import MATCH_PROTEINS, STRING_PACE
from biorelay_contracts.wording import first_of
from biorelay_workers.names.genes import gene_id
from biorelay_workers.names.results import MatchResult

CAUSES = {
    "not_found": "not found",
    "ambiguous": "ambiguous",
    "loose": "matched only loosely by STRING",
    "invalid": "not a gene",
    "error": "not in the index, while offline",
    "outside": "not in the background",
    "zero": "neither up nor down",
    "alias": "only an alias",
    "letter_case": "a symbol only in another letter case",
    "namesake": "a former symbol that here seems to name another species' gene",
    "no_ortholog": "without an ortholog",
}
"""Why a gene may be left out, by its key for programs."""


@dataclass(slots=True)
class Named:
    """A gene or a protein."""

    id: str
    name: str = ""
    spelling: str | None = ""
    """The current or former symbol that led to a gene. It is blank if an id did, and None if a mere alias did."""


Found = Mapping[str, MatchResult[Named]]
"""The result of each text."""


class Unit(NamedTuple):
    """What names are matched to, and the operation that leads there."""

    noun: str
    operation: Operation[Any, Any]
    pace: Pace
    describe: Callable[[Mapping[str, Any]], Named]
    """Reads the fields of one of the operation's matches."""


def _describe_gene(gene: Mapping[str, Any]) -> Named:
    curie, symbol, matched_on = gene["id"], gene["symbol"], gene["matched_on"]
    if matched_on == "alias":
        return Named(curie, symbol, gene.get("other_symbol"))
    return Named(curie, symbol, symbol if matched_on == "symbol" else "")


GENES = Unit("gene", MATCH_GENES, GENE_PACE, _describe_gene)
PROTEINS = Unit("protein", MATCH_PROTEINS, STRING_PACE, lambda match: Named(match["id"], match["preferred_name"]))
ORTHOLOGS = Unit("ortholog", MAP_ORTHOLOGS, ORTHOLOG_PACE, lambda match: Named(match["id"]))


class GeneList(NamedTuple):
    """Distinct genes as they were given, and the verdict on the bare numbers of the column that they come from."""

    texts: Sequence[str] = ()
    numbers: BareNumbers = "ids"


class Sources(Protocol):
    """An analysis's way to the operations. A handler and a job each have their own."""

    @property
    def has_index(self) -> bool:
        """Whether an index of genes has answered."""

    async def call(self, operation: Operation[Any, ReplyT], arguments: Mapping[str, Any]) -> ReplyT:
        """Call an operation, pass on its warnings, and raise its error."""

    async def match(self, unit: Unit, texts: Sequence[str], arguments: Mapping[str, Any]) -> Found:
        """Match any number of distinct texts. One that could not be looked up is `error`."""

    def track(self, title: str, total: int) -> Callable[[int], None]:
        """Tell that a long step begins. The function that is returned counts off its parts."""


async def match(sources: Sources, unit: Unit, genes: GeneList, organism: str, known: Found | None = None) -> Found:
    """Each text's result, of which `known` has some. Raises if a source fails, as a gap would change the test."""
    known = known or {}
    new = sorted(text for text in genes.texts if text not in known)  # Neighbours share the pages of an index.
    arguments = {"organism": organism} if unit is ORTHOLOGS else {"organism": organism, "numbers": genes.numbers}
    found = await sources.match(unit, new, arguments) if new else {}
    failed = {text: result for text, result in found.items() if result.status == "error"}
    if failed and not (sources.has_index and _are_strays(unit, failed, len(genes.texts))):
        names = first_of([repr(excerpt(text, 40)) for text in failed], 5)
        raise next(iter(failed.values())).as_error(f"{names} could not be looked up, and a gap would change the test.")
    return {text: found.get(text) or known[text] for text in genes.texts}


def _are_strays(unit: Unit, failed: Found, total: int) -> bool:
    """Whether these are only what an index lacks and cannot be asked for offline, and so may be left out."""
    if unit is PROTEINS or any(result.reason != Reason.OFFLINE for result in failed.values()):
        return False
    # Any number of genes may have been retired since a collection of sets was made.
    if unit is GENES and all((gene := gene_id(text, bare_numbers=True)) and gene.kind == "entrez" for text in failed):
        return True
    # Otherwise it is the odd name that looks like another kind of id.
    return 10 * len(failed) <= total


def id_of(result: MatchResult[Named]) -> str:
    """The id of the one match, or "" if there is none that is certain."""
    return result.matches[0].id if result.status == "ok" else ""


def unmatched(texts: Iterable[str], found: Found, background: Collection[str] = ()) -> dict[str, list[str]]:
    """The texts that have no id, or none of the background, by their key in `CAUSES`."""
    by_cause: dict[str, list[str]] = {}
    for text in texts:
        result = found[text]
        if result.status != "ok":
            by_cause.setdefault("loose" if result.reason == Reason.LOOSE else result.status, []).append(text)
        elif background and id_of(result) not in background:
            by_cause.setdefault("outside", []).append(text)
    return by_cause


def explain_left_out(by_cause: Mapping[str, Sequence[str]], most: int) -> list[str]:
    """A sentence for each cause, which names the first genes."""
    names = {cause: [excerpt(text, 40) for text in texts] for cause, texts in by_cause.items()}
    return [f"{len(each):,} left out as {CAUSES[cause]}: {first_of(each, most)}." for cause, each in names.items()]
