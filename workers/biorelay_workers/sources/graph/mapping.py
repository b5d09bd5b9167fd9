"""Mapping identifiers: the cheapest route first, and the others for whatever it leaves open."""

from collections.abc import Collection
from typing import NamedTuple

from biorelay_contracts.errors import excerpt
from biorelay_contracts.replies import single_page
from biorelay_contracts.sources.graph import MapIdentifiers, MappedIdentifier, MappedKey, MappingPage
from biorelay_workers.kit import Call
from biorelay_workers.sources.graph.hops import Answer
from biorelay_workers.sources.graph.identifiers import Identifier, read_identifier
from biorelay_workers.sources.graph.routes import Route, routes_to


class Result(NamedTuple):
    answer: Answer
    route: str

    @property
    def is_settled(self) -> bool:
        return self.answer.impossible or (bool(self.answer.values) and not self.answer.unsure)

    def beats(self, earlier: "Result") -> bool:
        """Of two failures the first is the cause, as the second may only have run out of time."""
        return self.weight > earlier.weight or (self.weight == earlier.weight and not self.answer.failed)

    @property
    def weight(self) -> tuple[bool, ...]:
        """A route that failed might have settled it, so a failure outweighs a doubtful answer and "not found"."""
        return self.is_settled, self.answer.failed, bool(self.answer.values)


async def map_identifiers(request: MapIdentifiers, call: Call) -> MappingPage:
    identifiers = [read_identifier(text) for text in request.ids]
    results = await map_each(call, set(filter(None, identifiers)), request.to)
    items = [
        _item(text, results[each]) if each in results else _invalid(text, each, request.to)
        for text, each in zip(request.ids, identifiers, strict=True)
    ]
    if failed := sum(item.status == "error" for item in items):
        call.warn("incomplete", f"{failed} of {len(items)} identifiers could not be mapped. Ask again for those.")
    return MappingPage(items=items, pagination=single_page(len(items)), provenance=call.provenance())


async def map_each(call: Call, identifiers: Collection[Identifier], to: MappedKey) -> dict[Identifier, Result]:
    """A result for each identifier from whose kind any route leads to `to`."""
    results: dict[Identifier, Result] = {}
    unused, unsettled = routes_to(to), sorted(identifiers)
    while loads := {route: load for route in unused if (load := list(filter(route.takes, unsettled)))}:
        route = _cheapest(loads)
        unused.remove(route)
        answers = await route.follow(call, [each.value for each in loads[route]], to)
        for each in loads[route]:
            result = Result(answers[each.value], route.name)
            if each not in results or result.beats(results[each]):
                results[each] = result
        unsettled = [each for each in unsettled if not (each in results and results[each].is_settled)]
    return results


def _cheapest(loads: dict[Route, list[Identifier]]) -> Route:
    return min(loads, key=lambda route: (route.last_resort, route.requests(len(loads[route])) / len(loads[route])))


def _item(text: str, result: Result) -> MappedIdentifier:
    answer = result.answer
    return MappedIdentifier(
        input=text,
        status=answer.status,
        matches=list(answer.values),
        note=answer.note,
        error_code=answer.error_code,
        route=result.route,
    )


def _invalid(text: str, identifier: Identifier | None, to: MappedKey) -> MappedIdentifier:
    note = (
        f"No {identifier.kind} id has a {to} id. trace_drug and get_target_drugs link compounds and proteins."
        if identifier
        else "Not an id of NCBI Gene, HGNC, Ensembl (gene), UniProt, STRING, PubChem, ChEMBL, DrugBank, ChEBI or CAS. "
        "A number needs its prefix; for a symbol call match_genes."
    )
    return MappedIdentifier(input=excerpt(text), status="invalid", matches=[], note=note)
