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

    def offered() -> Iterator[tuple[str, Any]]:
        for module in modules:
            defined = vars(importlib.import_module(f"{package}.{module}"))
            yield from ((name, value) for name, value in list(defined.items()) if not name.startswith("_"))

    def find(wanted: str) -> Any:
        if wanted == "__all__":
            return list(dict(offered()))
        if not wanted.startswith("_") and wanted not in modules:
            for name, value in offered():
                if name == wanted:
                    setattr(sys.modules[package], name, value)
                    return value
        raise AttributeError(f"module {package!r} has no attribute {wanted!r}")

    return find
