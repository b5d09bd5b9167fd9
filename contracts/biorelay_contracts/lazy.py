"""A mapping whose values are made on first use."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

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
