"""The operation match_genes: read each cell, look up all names and ids together, and give a verdict on each."""

from collections.abc import Mapping, Sequence
from functools import partial

from biorelay_contracts.errors import AmbiguousQueryError, BiorelayError, InvalidArgumentError, Reason
from biorelay_contracts.replies import Json, PlainPage, rank_score
from biorelay_contracts.sources.entrez import MAX_CANDIDATES, GeneMatchPage, MatchedOn, MatchGenes
from biorelay_contracts.wording import sentences
from biorelay_workers.kit import GENE_INDEX, Call, map_in_turns
from biorelay_workers.kit.matching import plain_match_page
from biorelay_workers.names.dates import date_of_serial
from biorelay_workers.names.gene_cells import read_gene_cell
from biorelay_workers.names.numbers import gene_numbers
from biorelay_workers.sources.entrez.gene_search import read_organism, require_known
from biorelay_workers.sources.entrez.gene_summaries import GeneNames
from biorelay_workers.sources.entrez.id_matching import match_ids
from biorelay_workers.sources.entrez.index_reading import Fields, gene_fields
from biorelay_workers.sources.entrez.inference import organism_of_cells
from biorelay_workers.sources.entrez.name_matching import NameMatcher, Result
from biorelay_workers.sources.entrez.verdicts import Judge, Verdict, names_first

_MATCHED_ON: dict[str | None, MatchedOn] = {Reason.ALIAS: "alias", Reason.DATE: "date", Reason.REPLACED: "retired_id"}


async def match_genes(request: MatchGenes, call: Call) -> GeneMatchPage | PlainPage:
    """One item for each input. Each distinct input is matched once, together with all others of its kind."""
    verdicts = await judge_cells(request, call)
    fields: Mapping[int, Fields] = {}
    if request.indexed_fields:
        uids = (gene.uid for verdict in verdicts.values() for gene in verdict.result.matches[:MAX_CANDIDATES])
        fields = call.read_index(GENE_INDEX, partial(gene_fields, request.indexed_fields), uids)
    return plain_match_page(call, GeneMatchPage, [_item(text, verdicts[text], fields) for text in request.symbols])


async def judge_cells(request: MatchGenes, call: Call) -> dict[str, Verdict]:
    """The verdict on each distinct input."""
    cells = await map_in_turns(call, read_gene_cell, request.symbols)
    numbers = [cell.number for cell in cells.values() if cell.number]
    may_be_dates = bool(numbers) and (request.numbers or gene_numbers(cells)) == "doubtful"
    days = {number: day for number in numbers if may_be_dates and (day := date_of_serial(int(number)))}
    names = {name for cell in cells.values() if cell.whole or cell.rest for name in cell.names} | set(days.values())
    if request.organism:
        organism = read_organism(request.organism)
        await require_known(call, organism)
        matcher = await NameMatcher.of(call, names, organism)
    else:
        try:
            organism, matcher = await organism_of_cells(call, cells.values(), names)
        except (AmbiguousQueryError, InvalidArgumentError):
            raise
        except BiorelayError as error:
            return dict.fromkeys(cells, Verdict(Result.failed(error)))
    undecided = (text for text, cell in cells.items() if cell.whole and (cell.ids or cell.accessions))
    cells |= {text: names_first(cells[text], matcher) for text in undecided}
    by_id = await match_ids(call, {each for cell in cells.values() for each in cell.ids}, organism)
    judge = Judge(organism, matcher, by_id, days)
    return await map_in_turns(call, lambda text: judge.verdict(cells[text]), cells)


def _item(text: str, verdict: Verdict, fields: Mapping[int, Fields]) -> Json:
    """A `GeneMatch` as it is sent."""
    result, genes = verdict.result, verdict.result.matches
    if result.status == "ok" and not (result.note or result.reason):
        return {"input": text, "status": "ok", "matches": [_match(genes[0], rank_score(0), verdict, fields)]}
    matches = [_match(gene, rank_score(rank), verdict, fields) for rank, gene in enumerate(genes[:MAX_CANDIDATES])]
    item = {
        "input": text,
        "status": result.status,
        "matches": matches,
        "note": sentences(result.note, _candidates(genes)) if result.status == "ambiguous" else result.note,
        "error_code": result.error_code,
        "reason": result.reason,
        "match_count": len(genes) if len(genes) > MAX_CANDIDATES else None,
    }
    return _without_nulls(item)


def _match(gene: GeneNames, score: float, verdict: Verdict, fields: Mapping[int, Fields]) -> Json:
    """A `MatchedGene` as it is sent."""
    match: Json = {
        "id": gene.curie,
        "score": score,
        "symbol": gene.best_symbol,
        "name": gene.name,
        "organism": gene.organism,
        "taxon_id": gene.taxon_id,
        "matched_on": _MATCHED_ON.get(verdict.result.reason, verdict.kind),
    }
    if verdict.other_symbol:
        match["other_symbol"] = verdict.other_symbol
    if gene.uid in fields:
        match["indexed_fields"] = fields[gene.uid]
    return match if gene.name and gene.organism and gene.taxon_id else _without_nulls(match)


def _without_nulls(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _candidates(genes: Sequence[GeneNames]) -> str:
    """A sentence from which a person can settle an ambiguous cell. Full names hold commas, so semicolons part them."""
    shown = [f"{gene.best_symbol} ({gene.curie}, {gene.name or 'no full name'})" for gene in genes[:MAX_CANDIDATES]]
    if hidden := len(genes) - len(shown):
        shown.append(f"and {hidden:,} more")
    return f"It may be {'; '.join(shown)}." if shown else ""
