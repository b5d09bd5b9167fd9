"""Open Targets' GraphQL: several keys in one query, its errors, and the release that comes with every answer."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from biorelay_contracts.errors import EntityNotFoundError, excerpt
from biorelay_contracts.replies import Model
from biorelay_workers.kit import (
    DAY,
    HttpRequest,
    HttpResponse,
    Lookup,
    ParseResult,
    SourceFailure,
    each_record,
)
from biorelay_workers.kit.lookup import KeyT, ValueT
from biorelay_workers.sources.opentargets.upstream import rejected_query

Node = dict[str, Any]

_VARIABLE_TYPES = {str: "String!", int: "Int!"}


class Released(Model):
    """A cached value, with the release that it is from."""

    release: str


def releases(values: Iterable[Released]) -> str:
    """The `source_version` of a reply. Just after a new release, the cache can hold parts of two."""
    return ", ".join(sorted({value.release for value in values}))


def graphql_lookup(
    name: str,
    key: type[KeyT],
    value: type[ValueT],
    *,
    field: str,
    variables: Callable[[KeyT], Mapping[str, str | int]],
    read: Callable[[Node, KeyT, str], ValueT | None],
    batch_size: int,
    version: int = 1,
) -> Lookup[KeyT, ValueT]:
    """A lookup that asks for one root field for each key, under the aliases `k0`, `k1` and so on.

    A key reaches the source only as `variables`. `read` gets the field's value, the key and the release.
    The API's own batch fields are avoided, as its next version changes their shape.
    """

    def request(keys: Sequence[KeyT]) -> HttpRequest:
        values: dict[str, str | int] = {}
        fields = []
        for number, key in enumerate(keys):
            values |= {f"{name}{number}": value for name, value in variables(key).items()}
            with_numbered_variables = re.sub(r"\$\w+", rf"\g<0>{number}", " ".join(field.split()))
            fields.append(f"k{number}: {with_numbered_variables}")
        declared = ", ".join(f"${name}: {_VARIABLE_TYPES[type(value)]}" for name, value in values.items())
        query = f"query({declared}) {{ meta {{ dataVersion {{ year month }} }} {' '.join(fields)} }}"
        body = json.dumps({"query": query, "variables": values}).encode()
        return HttpRequest("/api/v4/graphql", body=body, headers={"Content-Type": "application/json"})

    def parse(response: HttpResponse, keys: Sequence[KeyT]) -> ParseResult[KeyT, ValueT]:
        document = response.json()
        if _is_rejection(document):
            raise rejected_query(document)
        aliases = {f"k{n}": key for n, key in enumerate(keys)}
        failures = _failures(document, aliases)
        data = document["data"]
        release = "{year}.{month}".format_map(data["meta"]["dataVersion"])

        def read_alias(alias: str) -> ValueT | None:
            return None if data[alias] is None else read(data[alias], aliases[alias], release)

        return {**each_record(aliases, aliases.__getitem__, read_alias), **failures}

    return Lookup(name, key, value, request, parse, lifetime=7 * DAY, batch_size=batch_size, version=version)


def _failures(document: Node, aliases: Mapping[str, KeyT]) -> dict[KeyT, SourceFailure]:
    """The errors of a 200, by key. The field that failed is null, which must not be read as "not found"."""
    failures = {}
    for error in document.get("errors") or ():
        failure = SourceFailure(f"reported an error: {excerpt(error.get('message')).rstrip('.')}")
        alias = (error.get("path") or [None])[0]
        if alias not in aliases or not document.get("data"):
            raise failure
        failures[aliases[alias]] = failure
    return failures


def _is_rejection(document: Node) -> bool:
    """Whether a 200 says that the query was not run. An error of a query that ran has a path, or comes with data."""
    if document.get("syntaxError"):
        return True
    errors = document.get("errors")
    if not errors or document.get("data"):
        return False
    return not any(error.get("path") for error in errors)


def unknown_disease(curie: str) -> EntityNotFoundError:
    moved = "In 2026 it replaced many EFO ids by MONDO ids. " if curie.startswith("EFO:") else ""
    return EntityNotFoundError(
        f"Open Targets has no disease {curie}.",
        f"{moved}Call search_diseases with the disease's name and pass the id of a result.",
        invalid_input=curie,
    )


def unknown_gene(curie: str) -> EntityNotFoundError:
    return EntityNotFoundError(
        f"Open Targets has no gene {curie}. It covers only human genes.",
        "Find the human gene with search_genes, or with map_orthologs from another organism's gene.",
        invalid_input=curie,
    )
