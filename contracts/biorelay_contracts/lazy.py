"""Importing on first use. Defining a module's models takes milliseconds, and most commands need few of them."""

import importlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

ValueT = TypeVar("ValueT")


class LazyMapping(Mapping[str, ValueT]):
    """Knows its keys from the start, and loads the value of each once, when it is asked for."""

    def __init__(self, keys: Iterable[str], load: Callable[[str], ValueT]) -> None:
        self._keys = dict.fromkeys(keys)
        self._load = load
        self._loaded: dict[str, ValueT] = {}

    def __getitem__(self, key: str) -> ValueT:
        if key not in self._keys:
            raise KeyError(key)
        if key not in self._loaded:
            self._loaded[key] = self._load(key)
        return self._loaded[key]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def attributes_of_modules(package: str, modules: Sequence[str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, which offers what its modules define. They are imported in turn until one has it."""

    def find(name: str) -> Any:
        for module in () if name.startswith("__") or name in modules else modules:
            defined = vars(importlib.import_module(f"{package}.{module}"))
            if name in defined:
                setattr(sys.modules[package], name, defined[name])
                return defined[name]
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
