"""The kept objects of actors that have left a world, for as long as something refers to them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from weakref import ref

from .._core.program import Program


class Departed(Mapping[int, Any]):
    """Each object by its `id`. A tower may still aim at a creep that has died."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[ref[Any], Program]] = {}

    def add(self, data: Any, program: Program) -> None:
        key, entries = id(data), self._entries
        with suppress(TypeError):  # a class with slots may take no weak reference
            entries[key] = ref(data, lambda _: entries.pop(key, None)), program

    def program_of(self, key: int) -> Program:
        return self._entries[key][1]

    def __getitem__(self, key: int) -> Any:
        return self._entries[key][0]()

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[int]:
        return iter(list(self._entries))

    def __len__(self) -> int:
        return len(self._entries)
