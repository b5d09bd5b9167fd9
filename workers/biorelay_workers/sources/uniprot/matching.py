"""The operation match_uniprot: from accessions, entry names, gene symbols and other databases' ids to entries."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from biorelay_contracts.curies import UNIPROT_PROTEIN
from biorelay_contracts.errors import BiorelayError, Reason
from biorelay_contracts.organisms import HUMAN
from biorelay_contracts.requests import BareNumbers
from biorelay_contracts.sources.entrez import MAX_CANDIDATES, MatchedGene
from biorelay_contracts.sources.uniprot import MatchedOn, MatchedProtein, MatchUniprot, UniprotMatch, UniprotMatchPage
from biorelay_contracts.wording import sentences
from biorelay_workers.kit import GENE_INDEX, Call, MatchResult, clean_identifier, map_in_turns, match_page
from biorelay_workers.kit.gene_index import disputed_ids
from biorelay_workers.kit.genes import genes_of_names, taxon_of_list
from biorelay_workers.kit.proteins import match_protein_cell, names_to_look_up
from biorelay_workers.names.cells import may_mean_missing
from biorelay_workers.names.dates import date_of_serial
from biorelay_workers.names.genes import as_string_id, gene_id
from biorelay_workers.names.numbers import gene_numbers
from biorelay_workers.names.proteins import is_entry_name, read_protein_cell
from biorelay_workers.sources.uniprot.entries import Entry, Retired
from biorelay_workers.sources.uniprot.proteins import ENTRIES, ENTRIES_OR_RETIRED, Accession
from biorelay_workers.sources.uniprot.queries import Term, find_entries, organism_clause

Result = MatchResult[MatchedProtein]
AccessionResult = Entry | Retired | BiorelayError | None
"""What UniProt said of an accession. None means that it is unknown."""
TermResult = list[Entry] | BiorelayError

_MAX_NAMED = 10
_ONLY_UNREVIEWED = "No reviewed entry fits."


async def match_uniprot(request: MatchUniprot, call: Call) -> UniprotMatchPage:
    """One item for each value. Each distinct value is matched once, many to a request.

    UniProt is asked for ids as they are. Which gene a name means is left to match_genes.
    """
    cells = await map_in_turns(call, lambda raw: read_protein_cell(clean_identifier(raw)), request.values)
    members = (name for cell in cells.values() for name in names_to_look_up(cell))
    readings = await map_in_turns(call, _read_value, members)
    names = [text for text, reading in readings.items() if reading.is_name]
    numbers = request.numbers or gene_numbers(request.values)
    organism = request.organism or (str(await taxon_of_list(call, request.values)) if names else "human")
    by_ncbi = await _genes_of(call, names, organism, numbers)
    genes = {name: result for name, result in by_ncbi.items() if not _is_for_uniprot_alone(name, result)}
    others = {text: reading for text, reading in readings.items() if text not in genes}
    by_uniprot, releases = await _match_by_uniprot(call, others, organism)
    results, more_releases = await _proteins_of_genes(call, genes, organism)
    results |= {text: result.after_miss(by_ncbi.get(text)) for text, result in by_uniprot.items()}
    items = await map_in_turns(call, lambda raw: _item(raw, match_protein_cell(cells[raw], results, _best_of)), cells)
    release = min(releases + more_releases, default=None)
    return match_page(call, UniprotMatchPage, [items[raw] for raw in request.values], release)


def _item(text: str, result: Result) -> UniprotMatch:
    count = len(result.matches)
    if count <= MAX_CANDIDATES:
        return result.to_item(UniprotMatch, text)
    note = sentences(result.note, f"{count:,} entries fit, of which {MAX_CANDIDATES} are listed.")
    listed = replace(result, matches=result.matches[:MAX_CANDIDATES], note=note)
    return listed.to_item(UniprotMatch, text, match_count=count)


async def _match_by_uniprot(
    call: Call, readings: Mapping[str, "_Reading"], organism: str
) -> tuple[dict[str, Result], list[str]]:
    """Like `_match`, with a second try for ids that are symbols, and with the doubts about Ensembl's ids."""
    results, releases = await _match(call, readings, organism)
    results |= await _match_as_symbols(call, readings, results, organism)
    return results | _disputed(call, readings, results), releases


async def _match(call: Call, readings: Mapping[str, "_Reading"], organism: str) -> tuple[dict[str, Result], list[str]]:
    """Each value's result by UniProt's own ids and names, and the releases of UniProt that they come from."""
    accessions = {text: each.accession for text, each in readings.items() if each.accession}
    records = await _fetch_accessions(call, {accession.partition("-")[0] for accession in accessions.values()})
    by_accession = {text: _match_accession(accession, records) for text, accession in accessions.items()}
    terms = {text: each.term for text, each in readings.items() if each.term and not _is_final(by_accession.get(text))}
    found = await _fetch_terms(call, terms, organism)
    by_term = {text: _match_term(text, terms[text], entries) for text, entries in found.items()}
    releases = [each.release for each in records.values() if isinstance(each, Entry | Retired) and each.release]
    results = {text: _combine(text, by_accession.get(text), by_term.get(text)) for text in readings}
    return results, releases + _releases(found.values())


def _releases(found: Iterable[TermResult]) -> list[str]:
    return [entry.release for entries in found if isinstance(entries, list) for entry in entries[:1] if entry.release]


async def _match_as_symbols(
    call: Call, readings: Mapping[str, "_Reading"], results: Mapping[str, Result], organism: str
) -> dict[str, Result]:
    """Results for the values that look like an id, but found nothing and are a symbol."""
    unknown = [
        text for text, result in results.items() if result.status == "not_found" and readings[text].may_be_symbol
    ]
    as_symbols, _ = await _match(call, {text: _Reading(term=_symbol(text)) for text in unknown}, organism)
    return {text: result for text, result in as_symbols.items() if not result.names_nothing}


def _disputed(call: Call, readings: Mapping[str, "_Reading"], results: Mapping[str, Result]) -> dict[str, Result]:
    """Results for the Ensembl ids that NCBI and HGNC give to different genes, whichever of them UniProt follows."""
    ids = {text: each.term.value for text, each in readings.items() if each.term and each.term.kind == "ensembl_gene"}
    notes = call.read_index(GENE_INDEX, disputed_ids, ids.values(), HUMAN)
    return {
        text: Result("ambiguous", results[text].matches, notes[value], Reason.DISPUTED)
        for text, value in ids.items()
        if value in notes
    }


def _best_of(group: Sequence[MatchedProtein]) -> list[MatchedProtein]:
    """A group's reviewed entries, or all if it has none. Several isoforms of an entry stand for that entry."""
    best: dict[str, MatchedProtein] = {}
    for protein in [each for each in group if each.reviewed] or group:
        entry = protein.id.partition("-")[0]
        best[entry] = protein.model_copy(update={"id": entry, "matched_on": "accession"}) if entry in best else protein
    return list(best.values())


def _is_final(by_accession: Result | None) -> bool:
    """Whether a value need not be tried as a symbol: it is a reviewed entry's accession, or its lookup failed."""
    if by_accession is None:
        return False
    return by_accession.status == "error" or any(match.reviewed for match in by_accession.matches)


def _combine(text: str, by_accession: Result | None, by_term: Result | None) -> Result:
    """One result from a value's readings as an accession and as a symbol or id."""
    if not (by_accession and by_term):
        return by_accession or by_term or Result.invalid(_NOT_A_VALUE)
    others = [match for match in by_term.matches if match.id not in {each.id for each in by_accession.matches}]
    if by_term.status == "error" or (others and not by_accession.matches):
        return by_term
    if not others:
        return by_accession
    note = f"{text} is both an accession and a gene name. If the accession is meant, write UniProtKB:{text.upper()}."
    return Result.found([*others, *by_accession.matches], note)


def _matched(entry: Entry, matched_on: MatchedOn) -> MatchedProtein:
    return MatchedProtein(**dict(entry.summary), matched_on=matched_on, cross_references=entry.cross_references)


# Reading a value

_SYMBOL = re.compile(r"(?=.*[^\W\d_])[\w(][\w.@/()'+&#\[\]-]{0,59}")
_SEQUENCE_ID = re.compile(r"(?:ENS[A-Z]{0,4}[TP][0-9]{11}|[NXYW][MPR]_[0-9]{6,9})(?:\.[0-9]+)?", re.IGNORECASE)
_NOT_A_VALUE = (
    "This is not a UniProt accession, entry name, gene symbol, STRING id or gene id. "
    "Write gene ids like NCBIGene:7157, HGNC:11998 or ENSG00000141510."
)


class _Reading(NamedTuple):
    """What a value can be. Some symbols, such as P2RY12 and H2BC12, have the form of an accession."""

    accession: str | None = None
    term: Term | None = None
    may_be_symbol: bool = False
    """Whether it is tried as a symbol if the term finds nothing, as PE_PGRS1 and LOC101927345 are."""

    @property
    def is_name(self) -> bool:
        """Whether it is no id that UniProt has, so that it can only name a gene."""
        return not self.accession and (self.term is None or self.term.kind == "symbol")


def _read_value(text: str) -> _Reading:
    if curie := UNIPROT_PROTEIN.repair(text):
        return _Reading(UNIPROT_PROTEIN.local(curie), _symbol(text))
    if gene := gene_id(text):
        return _Reading(term=Term(gene.kind, gene.text), may_be_symbol=text.upper().startswith("LOC"))
    if is_entry_name(text):
        return _Reading(term=Term("entry_name", text.upper()), may_be_symbol=True)
    if curie := as_string_id(text):
        return _Reading(term=Term("string", curie))
    return _Reading(term=_symbol(text))


def _symbol(text: str) -> Term | None:
    return Term("symbol", text.upper()) if _SYMBOL.fullmatch(text) and not _SEQUENCE_ID.fullmatch(text) else None


# Names, through their genes

Genes = dict[str, MatchResult[MatchedGene]]


async def _genes_of(call: Call, names: Sequence[str], organism: str, numbers: BareNumbers) -> Genes:
    """What NCBI says of the names, unless they may be of any organism."""
    if not names or not await organism_clause(call, organism):
        return {}
    # A bare number could belong to any database, so it counts only as a spreadsheet's date.
    asked = {name: name for name in names if not name.isdecimal()}
    serials = [name for name in names if name.isdecimal() and len(name) == 5 and numbers == "doubtful"]
    asked |= {name: day for name in serials if (day := date_of_serial(int(name)))}
    found = await genes_of_names(call, list(asked.values()), organism, "ids")
    return {name: found[text] for name, text in asked.items()}


def _is_for_uniprot_alone(name: str, genes: MatchResult[MatchedGene]) -> bool:
    """Whether NCBI simply lacks a symbol. UniProt has genes and names of its own."""
    return genes.names_nothing and not genes.reason and bool(_symbol(name))


async def _proteins_of_genes(call: Call, genes: Genes, organism: str) -> tuple[dict[str, Result], list[str]]:
    """Each name's result from those of its genes, and the releases of UniProt that they come from."""
    matched = [(name, gene) for name, result in genes.items() for gene in result.matches]
    found = await _fetch_terms(call, {gene.id: Term("symbol", gene.symbol.upper()) for _, gene in matched}, organism)
    # UniProt takes months to learn a new symbol, but its link to the gene stays.
    renamed = {
        gene.id: Term("entrez", gene.id)
        for name, gene in matched
        if name.lower() != gene.symbol.lower() and _entries_of(gene, found[gene.id]).names_nothing
    }
    found |= await _fetch_terms(call, renamed, organism)
    results = {
        name: result.followed_by(lambda gene: _entries_of(gene, found[gene.id]), lambda protein: protein.id)
        for name, result in genes.items()
    }
    return results, _releases(found.values())


def _entries_of(gene: MatchedGene, found: TermResult) -> Result:
    """The gene's own among the entries that have its symbol as any of their names, the reviewed ones if it has any."""
    if isinstance(found, BiorelayError):
        return Result.from_error(found)
    entries = _in_order(found)
    linked = [entry for entry in entries if gene.id in entry.cross_references.get("entrez", ())]
    own = _with_symbol(gene.symbol, linked) or linked or _with_symbol(gene.symbol, entries)
    if not own:
        return Result.not_found(f"UniProt has no entry for the gene {gene.symbol}.")
    if reviewed := [entry for entry in own if entry.summary.reviewed]:
        return Result.found([_matched(entry, gene.matched_on) for entry in reviewed])
    return Result.found([_matched(entry, gene.matched_on) for entry in own], _ONLY_UNREVIEWED, Reason.UNREVIEWED)


def _in_order(entries: Iterable[Entry]) -> list[Entry]:
    return sorted({entry.summary.id: entry for entry in entries}.values(), key=lambda entry: entry.summary.id)


# Accessions


async def _fetch_accessions(call: Call, accessions: Collection[str]) -> dict[str, AccessionResult]:
    """What UniProt says of each accession, and of the successors of those that are retired."""
    fetches = await call.fetch_each(ENTRIES, [Accession(each, "links") for each in sorted(accessions)])
    missing = [key for key, fetch in fetches.items() if not (fetch.value or fetch.error)]
    fetches |= await call.fetch_each(ENTRIES_OR_RETIRED, missing)
    retired = [fetch.value for fetch in fetches.values() if isinstance(fetch.value, Retired)]
    successors = {UNIPROT_PROTEIN.local(curie) for each in retired for curie in each.successors} - set(accessions)
    fetches |= await call.fetch_each(ENTRIES, [Accession(each, "links") for each in sorted(successors)])
    return {key.accession: fetch.error or fetch.value for key, fetch in fetches.items()}


def _match_accession(accession: str, records: Mapping[str, AccessionResult]) -> Result:
    without_isoform = accession.partition("-")[0]
    record, curie = records[without_isoform], UNIPROT_PROTEIN.of(accession)
    if isinstance(record, BiorelayError):
        return Result.from_error(record)
    if isinstance(record, Retired):
        return _match_successors(curie, record, records)
    if record is None:
        return Result.not_found(f"UniProt has no entry {curie}.")
    if accession == without_isoform:
        return Result.found([_matched(record, "accession")])
    if accession not in record.isoforms and not record.shows(accession):
        return Result.not_found(f"{record.summary.id} has no isoform {accession}.")
    isoform = _matched(record, "isoform").model_copy(update={"id": curie})
    return Result.found([isoform], f"This is an isoform of {record.summary.id}.", Reason.ISOFORM)


def _match_successors(curie: str, retired: Retired, records: Mapping[str, AccessionResult]) -> Result:
    successors = [records[UNIPROT_PROTEIN.local(each)] for each in retired.successors]
    note = retired.describe(curie)
    if error := next((each for each in successors if isinstance(each, BiorelayError)), None):
        failed = Result.failed(error)
        return replace(failed, note=f"{note} {failed.note}")
    matches = [_matched(each, "successor") for each in successors if isinstance(each, Entry)]
    if len(successors) > 1:
        # Even if only one of them is left, it may be another species' protein.
        return Result("ambiguous", matches, note, Reason.REPLACED)
    return Result.found(matches, note, Reason.REPLACED) if matches else Result.not_found(note, Reason.RETIRED)


# Gene symbols, and the ids of other databases


async def _fetch_terms(call: Call, terms: Mapping[str, Term], organism: str) -> dict[str, TermResult]:
    """Each value's reviewed entries and, where those do not settle it, its unreviewed ones."""
    if symbols := {text: term for text, term in terms.items() if term.kind == "symbol"}:
        clause = await organism_clause(call, organism)
        terms = {**terms, **{text: term._replace(organism=clause) for text, term in symbols.items()}}
    found = await find_entries(call, terms.values())
    unreviewed = {term: term._replace(reviewed=False) for term in found if _needs_unreviewed(term, found[term])}
    more = await find_entries(call, unreviewed.values())
    found |= {term: _joined(found[term], more[other]) for term, other in unreviewed.items()}
    return {text: found[term] for text, term in terms.items()}


def _needs_unreviewed(term: Term, reviewed: TermResult) -> bool:
    """Whether no reviewed entry has the term, or they have it only as an alias, which may hide another gene.

    Every human gene has a reviewed entry, but many genes of other organisms have none.
    """
    if isinstance(reviewed, BiorelayError):
        return False
    is_only_an_alias = term.kind == "symbol" and not _with_symbol(term.value, reviewed)
    return not reviewed or (is_only_an_alias and any(entry.summary.taxon_id != HUMAN for entry in reviewed))


def _joined(reviewed: TermResult, unreviewed: TermResult) -> TermResult:
    return [*reviewed, *unreviewed] if isinstance(reviewed, list) and isinstance(unreviewed, list) else unreviewed


def _match_term(text: str, term: Term, found: TermResult) -> Result:
    if isinstance(found, BiorelayError):
        return Result.from_error(found)
    if may_mean_missing(text) and not any(entry.summary.reviewed and text in entry.symbols for entry in found):
        note = "This usually stands for a missing value, and no reviewed entry has it as its gene symbol."
        return Result.invalid(note, Reason.MISSING_VALUE)
    if not found:
        what = "gene name in this organism" if term.kind == "symbol" else "identifier"
        return Result.not_found(f"No UniProt entry has this {what}.")
    entries = _in_order(found)
    reviewed = [entry for entry in entries if entry.summary.reviewed]
    best = _with_symbol(text, reviewed or entries) if term.kind == "symbol" else entries
    if not best:
        return _match_alias(text, reviewed, entries)
    matches = [_matched(entry, "accession" if term.kind == "entry_name" else term.kind) for entry in best]
    if not reviewed:
        return Result.found(matches, _ONLY_UNREVIEWED, Reason.UNREVIEWED)
    if others := [entry.summary for entry in reviewed if entry not in best]:
        listed = ", ".join(f"{other.gene_symbol} ({other.id})" for other in others[:_MAX_NAMED])
        return Result.found(matches, f"{text} is this protein's symbol, and also names {listed}.", Reason.SHARED_NAME)
    return Result.found(matches)


def _match_alias(alias: str, reviewed: Sequence[Entry], entries: Sequence[Entry]) -> Result:
    """The entries that have an alias, and before them any unreviewed ones of a gene whose symbol it is."""
    aliased = reviewed or entries
    other_genes = [entry for entry in _with_symbol(alias, entries) if _is_another_gene(entry, reviewed)]
    genes = dict.fromkeys(entry.summary.gene_symbol or entry.summary.id for entry in aliased[:_MAX_NAMED])
    note = f"{alias} is an alias of {', '.join(genes)}."
    if other_genes:
        note += " It is also the symbol of another gene, whose entries are unreviewed."
    elif not reviewed:
        note += f" {_ONLY_UNREVIEWED}"
    matches = [_matched(entry, "symbol") for entry in other_genes] + [_matched(entry, "alias") for entry in aliased]
    return Result.found(matches, note, Reason.ALIAS)


def _with_symbol(symbol: str, entries: Sequence[Entry]) -> list[Entry]:
    """The entries with the symbol as spelt, or else in any letter case. In flies, case tells genes apart."""
    as_spelt = [entry for entry in entries if symbol in entry.symbols]
    return as_spelt or [entry for entry in entries if symbol.upper() in map(str.upper, entry.symbols)]


def _is_another_gene(entry: Entry, others: Sequence[Entry]) -> bool:
    """Whether an entry's links show it to be of another gene. An unreviewed one may just keep an old symbol."""
    return bool(_gene_ids(entry)) and all(_gene_ids(entry).isdisjoint(_gene_ids(other)) for other in others)


def _gene_ids(entry: Entry) -> set[str]:
    return {gene for key in ("entrez", "ensembl_gene") for gene in entry.cross_references.get(key, ())}
