"""map_identifiers: find each input's genes where need be, ask the index, and try the routes, cheapest first."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial

from biorelay_contracts.errors import Reason, excerpt
from biorelay_contracts.sources.graph import MapIdentifiers, MappedIdentifier, MappedKey, MappingPage
from biorelay_contracts.wording import sentences
from biorelay_workers.kit import GENE_INDEX, Call, clean_identifier, match_page
from biorelay_workers.kit.genes import genes_of_names
from biorelay_workers.names.gene_cells import GeneCell
from biorelay_workers.names.proteins import may_be_symbol
from biorelay_workers.sources.graph.genes import Genes, genes_of_cells, genes_of_shared_ids
from biorelay_workers.sources.graph.index import INDEXED_KEYS, mapped
from biorelay_workers.sources.graph.inputs import read_input, why_invalid
from biorelay_workers.sources.graph.routes import (
    COMPOUND_KEYS,
    Identifier,
    Result,
    Route,
    Routed,
    is_doubtful,
    routes_to,
)

_TRANSCRIPT_KEYS = ("refseq", "ensembl_transcript")


async def map_identifiers(request: MapIdentifiers, call: Call) -> MappingPage:
    readings = {text: read_input(text) for text in request.ids}
    identifiers = {text: each for text, each in readings.items() if isinstance(each, Identifier)}
    results: dict[str, Routed] = {}
    if request.to not in COMPOUND_KEYS:
        cells = {text: each for text, each in readings.items() if isinstance(each, GeneCell)}
        results = await _map_cells(call, cells, request.to) | await _refuse_symbols(call, identifiers)
    routed = await _map_routed(call, {each for text, each in identifiers.items() if text not in results}, request.to)
    results = {text: routed[each] for text, each in identifiers.items() if each in routed} | results

    def item(text: str) -> MappedIdentifier:
        if text not in results:
            invalid = Result.invalid(why_invalid(text, readings[text], request.to))
            return invalid.to_item(MappedIdentifier, excerpt(text))
        result, route = results[text]
        return result.to_item(MappedIdentifier, text, route=route)

    return match_page(call, MappingPage, [item(text) for text in request.ids])


async def map_each(call: Call, identifiers: Collection[Identifier], to: MappedKey) -> dict[Identifier, Result]:
    """A result for each identifier from whose kind any route leads to `to`."""
    return {each: result for each, (result, _) in (await _map_routed(call, identifiers, to)).items()}


async def _map_routed(call: Call, identifiers: Collection[Identifier], to: MappedKey) -> dict[Identifier, Routed]:
    ensembl_ids = [each.value for each in identifiers if each.kind == "ensembl_gene" and to not in COMPOUND_KEYS]
    shared = await _map_genes(call, await genes_of_shared_ids(call, ensembl_ids), to)
    results = await _follow_routes(call, [each for each in identifiers if each.value not in shared], to)
    return results | {Identifier("ensembl_gene", value): routed for value, routed in shared.items()}


# Inputs that must first be matched to genes


async def _refuse_symbols(call: Call, identifiers: Mapping[str, Identifier]) -> dict[str, Routed]:
    """Results for the human symbols that were read as accessions. B3GNT2 is also one of some microbe's protein."""
    texts = [text for text, each in identifiers.items() if each.kind == "uniprot"]
    genes = await genes_of_names(
        call, [text for text in texts if may_be_symbol(clean_identifier(text))], "human", "ids"
    )
    results: dict[str, Routed] = {}
    for text, result in genes.items():
        if result.status == "error":
            results[text] = result.with_matches([]), "entrez"
        elif any(gene.matched_on == "symbol" for gene in result.matches):
            note = (
                f"This is a gene symbol, so call match_genes. If it is an accession, write {identifiers[text].value}."
            )
            results[text] = Result.invalid(note), "entrez"
    return results


async def _map_cells(call: Call, cells: Mapping[str, GeneCell], to: MappedKey) -> dict[str, Routed]:
    results = await _map_genes(call, await genes_of_cells(call, cells), to)
    return {text: (_for_own_ids(result, cells[text], to), route) for text, (result, route) in results.items()}


async def _map_genes(call: Call, genes: Mapping[str, Genes], to: MappedKey) -> dict[str, Routed]:
    """The ids of each text's genes. Several genes stay `ambiguous`, even if they share one id."""
    curies = {gene.id for result in genes.values() for gene in result.matches}
    further: dict[str, Routed]
    if to == "entrez":
        further = {curie: (Result.found([curie]), "entrez") for curie in curies}
    else:
        routed = await _follow_routes(call, [Identifier("entrez", curie) for curie in curies], to)
        further = {each.value: value for each, value in routed.items()}
    results = {}
    for text, result in genes.items():
        routes = dict.fromkeys(["entrez", *(further[gene.id][1] for gene in result.matches[:1])])
        results[text] = result.followed_by(lambda gene: further[gene.id][0], key=str), " > ".join(routes)
    return results


def _for_own_ids(result: Result, cell: GeneCell, to: MappedKey) -> Result:
    """The result for a cell, from that for its gene. A transcript is not any other transcript of its gene."""
    if not result.matches or is_doubtful(result):
        return result
    if len(cell.ids) == 1 and cell.ids[0].text in result.matches:
        return Result.found([cell.ids[0].text])
    if to in _TRANSCRIPT_KEYS and any(each.kind in ("transcript", "protein") for each in cell.ids):
        note = sentences(result.note, "These are its gene's, and may be other isoforms.")
        return replace(result, status="ambiguous", note=note, reason=Reason.ISOFORM)
    return result


# The index and the routes


async def _follow_routes(call: Call, identifiers: Iterable[Identifier], to: MappedKey) -> dict[Identifier, Routed]:
    unsettled = sorted(identifiers)
    results = call.read_index(GENE_INDEX, partial(mapped, to), unsettled) if to in INDEXED_KEYS else {}
    unused, unsettled = routes_to(to), [each for each in unsettled if each not in results]
    while loads := {route: load for route in unused if (load := list(filter(route.takes, unsettled)))}:
        route = _cheapest(loads)
        unused.remove(route)
        found = await route.follow(call, [each.value for each in loads[route]], to)
        for each in loads[route]:
            if each not in results or _beats(found[each.value], results[each][0]):
                results[each] = found[each.value], route.name
        unsettled = [each for each in unsettled if not (each in results and _is_settled(results[each][0]))]
    return results


def _cheapest(loads: dict[Route, list[Identifier]]) -> Route:
    """The route with the fewest requests for each identifier that it would take."""
    return min(loads, key=lambda route: (route.last_resort, route.requests(len(loads[route])) / len(loads[route])))


def _is_settled(result: Result) -> bool:
    """Whether no other route needs to be asked."""
    return result.reason == Reason.NO_COUNTERPART or (bool(result.matches) and not is_doubtful(result))


def _beats(result: Result, earlier: Result) -> bool:
    """Whether a result replaces an earlier one. Of two failures the first stays: the second may be a time-out."""
    return _rank(result) > _rank(earlier) or (_rank(result) == _rank(earlier) and result.status != "error")


def _rank(result: Result) -> tuple[bool, ...]:
    """A failure outranks doubt and "not found", as that route might have settled it."""
    return _is_settled(result), result.status == "error", bool(result.matches)
