"""Matching a list of accessions, symbols and foreign identifiers to entries, many to a request."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from biorelay_contracts.biology import ensembl_gene, is_date
from biorelay_contracts.curies import HGNC_GENE, NCBI_GENE, STRING_PROTEIN, UNIPROT_PROTEIN, Curie
from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.replies import single_page
from biorelay_contracts.requests import MAX_REPLY_BYTES, one_line
from biorelay_contracts.sources.entrez import MATCH_GENES
from biorelay_contracts.sources.uniprot import MatchUniprot, UniprotMatch, UniprotMatchPage
from biorelay_workers.kit import Call
from biorelay_workers.sources.uniprot.accessions import ENTRIES, ENTRIES_OR_RETIRED, Accession
from biorelay_workers.sources.uniprot.entries import Entry, Retired
from biorelay_workers.sources.uniprot.organisms import organism_clause
from biorelay_workers.sources.uniprot.queries import Term, TermKind, find_carriers
from biorelay_workers.sources.uniprot.verdicts import (
    Fate,
    Found,
    is_sure,
    judge_accession,
    judge_date,
    judge_term,
    may_hide_a_gene,
    weigh,
    without_match,
)

_DASHES = str.maketrans(dict.fromkeys([*range(0x2010, 0x2015), 0x2212], "-"))
_SYMBOL = re.compile(r"(?=.*[^\W\d_])[\w(][\w.@/()'+&#\[\]-]{0,59}")
_FASTA_HEADER = re.compile(r">?(?:sp|tr)\|([^|]+)(?:\|[^|;]*)?")
_SEQUENCE_ID = re.compile(r"(?:ENS[A-Z]{0,4}[TP][0-9]{11}|[NXYW][MPR]_[0-9]{6,9})(?:\.[0-9]+)?", re.IGNORECASE)
_FOREIGN_IDS: dict[TermKind, Curie] = {"entrez": NCBI_GENE, "hgnc": HGNC_GENE, "string": STRING_PROTEIN}


class _Reading(NamedTuple):
    """What a value can be. Some symbols, such as P2RY12 and H2BC12, have the form of an accession."""

    accession: str | None = None
    term: Term | None = None


async def match_uniprot(request: MatchUniprot, call: Call) -> UniprotMatchPage:
    cleaned = {raw: one_line(raw).translate(_DASHES) for raw in request.values}
    matches, release = await _match(call, list(cleaned.values()), request.organism)
    if dates := [text for text, match in matches.items() if not match.matches and is_date(text)]:
        matches |= await _match_dates(call, dates, request.organism)
    items = _fit(call, [matches[cleaned[raw]].model_copy(update={"input": raw}) for raw in request.values])
    return UniprotMatchPage(items=items, pagination=single_page(len(items)), provenance=call.provenance(release))


async def _match(call: Call, values: Sequence[str], organism: str) -> tuple[dict[str, UniprotMatch], str | None]:
    """Each distinct value's match, and the oldest release that they come from."""
    readings = {text: _read(text) for text in values}
    accessions = {text: each.accession for text, each in readings.items() if each.accession}
    fates = await _trace(call, {accession.partition("-")[0] for accession in accessions.values()})
    by_accession = {text: judge_accession(text, accession, fates) for text, accession in accessions.items()}
    terms = {text: each.term for text, each in readings.items() if each.term and not is_sure(by_accession.get(text))}
    carriers = await _carriers(call, terms, organism)
    by_term = {text: judge_term(text, terms[text], found) for text, found in carriers.items()}
    records = [*fates.values(), *(found[0] for found in carriers.values() if isinstance(found, list) and found)]
    releases = [each.release for each in records if isinstance(each, Entry | Retired) and each.release]
    matches = {text: weigh(text, by_accession.get(text), by_term.get(text)) for text in readings}
    return matches, min(releases, default=None)


async def _match_dates(call: Call, dates: Sequence[str], organism: str) -> dict[str, UniprotMatch]:
    """Spreadsheets turn symbols into dates. Entrez's matching knows which genes a date may have been."""
    try:
        repairs = (await call.ask(MATCH_GENES, symbols=dates, organism=organism)).items
    except BiorelayError as error:
        return {text: without_match(text, "error", error.error.message, error.code) for text in dates}
    repairs = [each for each in repairs if each.status == "error" or any(g.matched_on == "date" for g in each.matches)]
    by_symbol, _ = await _match(call, [gene.symbol for each in repairs for gene in each.matches], organism)
    return {each.input: judge_date(each, by_symbol) for each in repairs}


def _read(text: str) -> _Reading:
    symbol = Term("symbol", text.upper()) if _SYMBOL.fullmatch(text) and not _SEQUENCE_ID.fullmatch(text) else None
    header = _FASTA_HEADER.fullmatch(text)
    if curie := UNIPROT_PROTEIN.repair(header[1] if header else text):
        return _Reading(UNIPROT_PROTEIN.local(curie), symbol)
    if gene := ensembl_gene(text):
        return _Reading(term=Term("ensembl_gene", gene))
    if not re.fullmatch(r"[0-9.]+", text):
        for kind, form in _FOREIGN_IDS.items():
            if curie := form.repair(text):
                return _Reading(term=Term(kind, curie))
    return _Reading(term=symbol)


async def _trace(call: Call, accessions: Collection[str]) -> dict[str, Fate]:
    """What became of each accession, and of the successors of those that are retired."""
    fates = await _fates(call, accessions)
    retired = [fate for fate in fates.values() if isinstance(fate, Retired)]
    successors = {UNIPROT_PROTEIN.local(each) for fate in retired for each in fate.successors} - fates.keys()
    wanted = await call.fetch_each(ENTRIES, [Accession(each, "links") for each in sorted(successors)])
    return fates | {key.accession: each.error or each.value for key, each in wanted.items()}


async def _fates(call: Call, accessions: Collection[str]) -> dict[str, Fate]:
    wanted = await call.fetch_each(ENTRIES, [Accession(each, "links") for each in sorted(accessions)])
    missing = [key for key, each in wanted.items() if not (each.value or each.error)]
    wanted |= await call.fetch_each(ENTRIES_OR_RETIRED, missing)
    return {key.accession: each.error or each.value for key, each in wanted.items()}


async def _carriers(call: Call, terms: Mapping[str, Term], organism: str) -> dict[str, Found]:
    """Each value's reviewed entries and, where those do not settle it, its unreviewed ones."""
    if symbols := {text: term for text, term in terms.items() if term.kind == "symbol"}:
        clause = await organism_clause(call, organism)
        terms = {**terms, **{text: term._replace(organism=clause) for text, term in symbols.items()}}
    found = await find_carriers(call, terms.values())
    unreviewed = {
        term: term._replace(reviewed=False) for term, each in found.items() if not each or may_hide_a_gene(term, each)
    }
    more = await find_carriers(call, unreviewed.values())
    found |= {term: _joined(found[term], more[other]) for term, other in unreviewed.items()}
    return {text: found[term] for text, term in terms.items()}


def _joined(reviewed: Found, unreviewed: Found) -> Found:
    return [*reviewed, *unreviewed] if isinstance(reviewed, list) and isinstance(unreviewed, list) else unreviewed


def _fit(call: Call, items: Sequence[UniprotMatch]) -> list[UniprotMatch]:
    """Shorten the longest lists of equal matches until the reply fits in one message."""
    kept, most = list(items), max(len(item.matches) for item in items)
    while most > 1 and sum(len(item.encode()) for item in kept) > MAX_REPLY_BYTES:
        most //= 2
        kept = [_cut(item, most) for item in items]
    if any(item.match_count for item in kept):
        call.warn("truncated", f"Items with a match_count show only {most}. Send fewer values for all.")
    return kept


def _cut(item: UniprotMatch, most: int) -> UniprotMatch:
    if len(item.matches) <= most:
        return item
    note = f"{item.note or ''} {len(item.matches)} entries fit, of which {most} are listed.".strip()
    return item.model_copy(update={"matches": item.matches[:most], "match_count": len(item.matches), "note": note})
