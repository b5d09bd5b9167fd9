"""From the entries that a value led to, to its status, matches and note."""

from collections.abc import Mapping, Sequence
from typing import Any

from biorelay_contracts.biology import HUMAN, may_mean_missing
from biorelay_contracts.curies import UNIPROT_PROTEIN
from biorelay_contracts.errors import BiorelayError, ErrorCode
from biorelay_contracts.replies import Match, MatchStatus
from biorelay_contracts.sources.entrez import GeneMatch
from biorelay_contracts.sources.uniprot import (
    MatchedOn,
    MatchedProtein,
    UniprotMatch,
)
from biorelay_workers.sources.uniprot.entries import Entry, Retired
from biorelay_workers.sources.uniprot.queries import Term

Fate = Entry | Retired | BiorelayError | None
Found = list[Entry] | BiorelayError

# Asking again would not change these.
_REFUSALS: dict[ErrorCode, MatchStatus] = {
    ErrorCode.UNRESOLVED_ENTITY: "invalid",
    ErrorCode.AMBIGUOUS_QUERY: "ambiguous",
}


def judge_accession(text: str, accession: str, fates: Mapping[str, Fate]) -> UniprotMatch:
    whole = accession.partition("-")[0]
    fate, curie = fates[whole], UNIPROT_PROTEIN.of(accession)
    if isinstance(fate, BiorelayError):
        return _failed(text, fate)
    if isinstance(fate, Retired):
        return _by_successors(text, curie, fate, fates)
    if fate is None:
        return without_match(text, "not_found", f"UniProt has no entry {curie}.")
    if accession == whole:
        return _with_matches(text, [_matched(fate, "accession")])
    if accession not in fate.isoforms and not fate.shows(accession):
        return without_match(text, "not_found", f"{fate.summary.id} has no isoform {accession}.")
    isoform = _matched(fate, "isoform").model_copy(update={"id": curie})
    return _with_matches(text, [isoform], f"An isoform of {fate.summary.id}.")


def _by_successors(text: str, curie: str, retired: Retired, fates: Mapping[str, Fate]) -> UniprotMatch:
    heirs = [fates[UNIPROT_PROTEIN.local(each)] for each in retired.successors]
    note = retired.describe(curie)
    if failure := next((heir for heir in heirs if isinstance(heir, BiorelayError)), None):
        return without_match(text, "error", f"{note} {failure.error.message}", failure.code)
    matches = [_matched(heir, "successor") for heir in heirs if isinstance(heir, Entry)]
    # The one that is left of several successors may be another species' protein.
    status: MatchStatus = "ambiguous" if len(heirs) > 1 else "ok" if matches else "not_found"
    return UniprotMatch(input=text, status=status, matches=matches, note=note)


def judge_term(text: str, term: Term, found: Found) -> UniprotMatch:
    if isinstance(found, BiorelayError):
        return _failed(text, found)
    if may_mean_missing(text) and not any(entry.summary.reviewed and text in entry.symbols for entry in found):
        return without_match(text, "invalid", "This stands for a missing value, and is no reviewed entry's symbol.")
    if not found:
        what = "gene name in this organism" if term.kind == "symbol" else "identifier"
        return without_match(text, "not_found", f"No UniProt entry has this {what}.")
    entries = sorted({entry.summary.id: entry for entry in found}.values(), key=lambda entry: entry.summary.id)
    reviewed = [entry for entry in entries if entry.summary.reviewed]
    note = None if reviewed else "No reviewed entry fits."
    if term.kind != "symbol":
        return _with_matches(text, [_matched(entry, term.kind) for entry in entries], note)
    if named := _named(text, reviewed or entries):
        return _with_matches(text, [_matched(entry, "symbol") for entry in named], note)
    rivals = [entry for entry in _named(text, entries) if _is_another_gene(entry, reviewed)]
    if rivals:
        note = "It is also the symbol of another gene, whose entries are unreviewed."
    aliased = reviewed or entries
    genes = dict.fromkeys(entry.summary.gene_symbol or entry.summary.id for entry in aliased[:10])
    matches = [_matched(entry, "symbol") for entry in rivals] + [_matched(entry, "alias") for entry in aliased]
    return _with_matches(text, matches, f"{text} is an alias of {', '.join(genes)}. {note or ''}".strip())


def may_hide_a_gene(term: Term, reviewed: Found) -> bool:
    """Whether a symbol is only an alias among reviewed entries. Outside humans, many genes have no such entry."""
    if term.kind != "symbol" or isinstance(reviewed, BiorelayError):
        return False
    return not _named(term.value, reviewed) and any(entry.summary.taxon_id != HUMAN for entry in reviewed)


def _named(symbol: str, entries: Sequence[Entry]) -> list[Entry]:
    """In flies, letter case tells genes apart."""
    as_spelt = [entry for entry in entries if symbol in entry.symbols]
    return as_spelt or [entry for entry in entries if symbol.upper() in map(str.upper, entry.symbols)]


def _is_another_gene(entry: Entry, others: Sequence[Entry]) -> bool:
    """An unreviewed entry may just keep a gene's old symbol, so only its links can tell."""
    return bool(_genes(entry)) and all(_genes(entry).isdisjoint(_genes(other)) for other in others)


def _genes(entry: Entry) -> set[str]:
    return {gene for key in ("entrez", "ensembl_gene") for gene in entry.cross_references.get(key, ())}


def judge_date(repair: GeneMatch, by_symbol: Mapping[str, UniprotMatch]) -> UniprotMatch:
    found = [by_symbol[gene.symbol] for gene in repair.matches]
    steps: list[Match[Any]] = [repair, *found]
    if failed := next((step for step in steps if step.status == "error"), None):
        return without_match(repair.input, "error", failed.note or "", failed.error_code)
    matches = [match.model_copy(update={"matched_on": "date"}) for each in found for match in each.matches]
    status = found[0].status if len(found) == 1 else "ambiguous"
    return UniprotMatch(input=repair.input, status=status, matches=matches, note=repair.note)


def is_sure(by_accession: UniprotMatch | None) -> bool:
    """Whether a value that could also be a symbol is a reviewed entry's accession, or cannot be told now."""
    if by_accession is None:
        return False
    return by_accession.status == "error" or any(match.reviewed for match in by_accession.matches)


def weigh(text: str, by_accession: UniprotMatch | None, by_term: UniprotMatch | None) -> UniprotMatch:
    if not (by_accession and by_term):
        note = "Not one accession, gene symbol, STRING id, Ensembl gene id, or NCBIGene or HGNC CURIE."
        return by_accession or by_term or without_match(text, "invalid", note)
    others = [match for match in by_term.matches if match.id not in {each.id for each in by_accession.matches}]
    if by_term.status == "error" or (others and not by_accession.matches):
        return by_term
    if not others:
        return by_accession
    note = f"{text} is both an accession and a gene name. Write the accession as a UniProtKB: CURIE."
    return _with_matches(text, others + by_accession.matches, note)


def _failed(text: str, failure: BiorelayError) -> UniprotMatch:
    if status := _REFUSALS.get(failure.code):
        return without_match(text, status, failure.error.message)
    return without_match(text, "error", failure.error.message, failure.code)


def _matched(entry: Entry, matched_on: MatchedOn) -> MatchedProtein:
    return MatchedProtein(**dict(entry.summary), matched_on=matched_on, cross_references=entry.cross_references)


def _with_matches(text: str, matches: list[MatchedProtein], note: str | None = None) -> UniprotMatch:
    return UniprotMatch(input=text, status="ok" if len(matches) == 1 else "ambiguous", matches=matches, note=note)


def without_match(text: str, status: MatchStatus, note: str, error_code: str | None = None) -> UniprotMatch:
    return UniprotMatch(input=text, status=status, matches=[], note=note, error_code=error_code)
