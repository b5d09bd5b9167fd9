"""The simulator's controls over HTTP, for other processes."""

import json
from collections.abc import Callable, Collection
from dataclasses import asdict, fields
from typing import Any

from biorelay_simulator.faults import Fault
from biorelay_simulator.habits import Habits
from biorelay_simulator.source import Reply, Request, json_reply
from biorelay_simulator.traffic import Arrival, Traffic

PREFIX = "/_simulator/"

_FORMAT_VERSION = "1"
_DONE = {"ok": True}


def answer(traffic: Traffic, request: Request) -> Reply:
    """The reply to a request whose path starts with `PREFIX`."""
    name = request.path.removeprefix(PREFIX)
    if name not in _ROUTES:
        known = ", ".join(f"{method} {PREFIX}{route}" for route, (method, _) in _ROUTES.items())
        return _reply({"error": f"no such control; there are {known}"}, 404)
    method, action = _ROUTES[name]
    if request.method != method:
        return _reply({"error": f"{PREFIX}{name} takes {method}"}, 405, Allow=method)
    try:
        return _reply(action(traffic, request))
    except ValueError as error:
        return _reply({"error": str(error)}, 400)


def _reply(document: object, status: int = 200, **headers: str) -> Reply:
    return json_reply(document, status, {"Biorelay-Simulator-Version": _FORMAT_VERSION, **headers})


def _stats(traffic: Traffic, request: Request) -> object:
    return {source: asdict(stats) for source, stats in traffic.stats().items()}


def _requests(traffic: Traffic, request: Request) -> object:
    return [_without_key(arrival) for arrival in traffic.requests(request.text("source") or None)]


def _without_key(arrival: Arrival) -> object:
    """The arrival with `api_key` masked: workers send a real key here too, and anyone can read this log."""
    params = {name: ["***"] if name == "api_key" else values for name, values in arrival.params.items()}
    return {**vars(arrival), "params": params}


def _inject(traffic: Traffic, request: Request) -> object:
    arguments = _arguments(request, optional=[field.name for field in fields(Fault)])
    traffic.inject(arguments.pop("source"), Fault(**arguments))
    return _DONE


def _set_habits(traffic: Traffic, request: Request) -> object:
    arguments = _arguments(request, optional=[field.name for field in fields(Habits)])
    traffic.set_habits(arguments.pop("source"), Habits(**arguments))
    return _DONE


def _drift(traffic: Traffic, request: Request) -> object:
    traffic.drift(_arguments(request)["source"])
    return _DONE


def _reset(traffic: Traffic, request: Request) -> object:
    traffic.reset()
    return _DONE


def _arguments(request: Request, optional: Collection[str] = ()) -> dict[str, Any]:
    try:
        arguments = json.loads(request.body)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the body is not JSON: {error}") from None
    if not isinstance(arguments, dict) or "source" not in arguments:
        raise ValueError('the body must be a JSON object that names a source, such as {"source": "pubchem"}')
    allowed = ["source", *optional]
    if unknown := [name for name in arguments if name not in allowed]:
        raise ValueError(f"unknown field {unknown[0]!r:.60}; choose from {', '.join(allowed)}")
    return arguments


_ROUTES: dict[str, tuple[str, Callable[[Traffic, Request], object]]] = {
    "health": ("GET", lambda traffic, request: _DONE),
    "stats": ("GET", _stats),
    "requests": ("GET", _requests),
    "faults": ("POST", _inject),
    "habits": ("POST", _set_habits),
    "drift": ("POST", _drift),
    "reset": ("POST", _reset),
}
