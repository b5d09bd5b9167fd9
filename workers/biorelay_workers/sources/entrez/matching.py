"""The operation match_genes: read each cell, look up all names and ids together, and give a verdict on each."""

from collections.abc import Mapping, Sequence
from functools import partial

from pydantic import ConfigDict, TypeAdapter

from biorelay_contracts.errors import AmbiguousQueryError, BiorelayError, InvalidArgumentError, Reason
from biorelay_contracts.replies import Json, rank_score
from biorelay_contracts.requests import MAX_REPLY_BYTES
from biorelay_contracts.sources.entrez import MAX_CANDIDATES, GeneMatch, GeneMatchPage, MatchedOn, MatchGenes
from biorelay_contracts.wording import sentences
from biorelay_workers.kit import GENE_INDEX, Call, map_in_turns, match_page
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
_USUAL_MATCH_BYTES = 250
_ITEMS = TypeAdapter(list[GeneMatch], config=ConfigDict(defer_build=True))


async def match_genes(request: MatchGenes, call: Call) -> GeneMatchPage:
    """One item for each input. Each distinct input is matched once, together with all others of its kind."""
    verdicts = await _match_cells(request, call)
    fields: Mapping[int, Fields] = {}
    if request.indexed_fields:
        uids = (gene.uid for verdict in verdicts.values() for gene in verdict.result.matches[:MAX_CANDIDATES])
        fields = call.read_index(GENE_INDEX, partial(gene_fields, request.indexed_fields), uids)
    # From a generator, each item's dicts are freed at once, which spares the garbage collector a sixth of its rounds.
    items = _ITEMS.validate_python(_item(text, verdicts[text], fields) for text in request.symbols)
    may_be_large = bool(fields) or sum(map(_rough_size, items)) > MAX_REPLY_BYTES / 3
    return match_page(call, GeneMatchPage, items, may_be_large=may_be_large)


async def _match_cells(request: MatchGenes, call: Call) -> dict[str, Verdict]:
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
    cells |= {text: names_first(cell, matcher) for text, cell in cells.items() if cell.whole}
    by_id = await match_ids(call, {each for cell in cells.values() for each in cell.ids}, organism)
    judge = Judge(organism, matcher, by_id, days)
    return await map_in_turns(call, lambda text: judge.verdict(cells[text]), cells)


def _item(text: str, verdict: Verdict, fields: Mapping[int, Fields]) -> Json:
    """A `GeneMatch` as plain dicts, so that all items are validated in one step."""
    result, genes = verdict.result, verdict.result.matches
    matches: list[Json] = []
    for gene in genes[:MAX_CANDIDATES]:
        match = gene.identity()
        match["taxon_id"] = gene.taxon_id
        match["matched_on"] = _MATCHED_ON.get(result.reason, verdict.kind)
        match["score"] = rank_score(len(matches))
        if verdict.other_symbol or fields:
            match |= {"other_symbol": verdict.other_symbol, "indexed_fields": fields.get(gene.uid)}
        matches.append(match)
    item = {"input": text, "status": result.status, "matches": matches, "note": result.note, "reason": result.reason}
    if result.status == "ambiguous":
        item["note"] = sentences(result.note, _candidates(genes))
        return item | {"match_count": len(genes) if len(genes) > MAX_CANDIDATES else None}
    return item | {"error_code": result.error_code} if result.error_code else item


def _rough_size(item: GeneMatch) -> int:
    return len(item.input) + len(item.note or "") + _USUAL_MATCH_BYTES * len(item.matches)


def _candidates(genes: Sequence[GeneNames]) -> str:
    """A sentence from which a person can settle an ambiguous cell. Full names hold commas, so semicolons part them."""
    shown = [f"{gene.best_symbol} ({gene.curie}, {gene.name or 'no full name'})" for gene in genes[:MAX_CANDIDATES]]
    if hidden := len(genes) - len(shown):
        shown.append(f"and {hidden:,} more")
    return f"It may be {'; '.join(shown)}." if shown else ""
