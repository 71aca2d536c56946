"""One machine's globals: those that its rules reach, and those that copies of its data share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from operator import attrgetter
from typing import Any, NamedTuple

from ..callbacks.members import MISSING
from ..keep.capture import Capture
from ..keep.content import Look, Place, children_of, places_in
from ..keep.parts import ATOMS, Copies
from ..keep.walk import Objects, Walk
from .finder import Reachable, Variable

_MOST_REACHES = 64


class Rule(NamedTuple):
    callback: Any  # as the table declares it
    place: str
    is_an_effect: bool


class Code(NamedTuple):
    """The classes and the functions in some data. Their code may name globals too."""

    classes: frozenset[type] = frozenset()
    functions: tuple[Any, ...] = ()

    @classmethod
    def of(cls, capture: Capture) -> Code:
        return cls(frozenset(capture.classes), tuple(capture.functions.values()))

    @classmethod
    def of_a_value(cls, value: object) -> Code:
        return cls(frozenset([type(each.value) for each in places_in([Place(value, "")])]))


NO_CODE = Code()


class Globals:
    """One machine's globals. They are found on demand, since plain play needs none."""

    def __init__(
        self, rules: Sequence[Rule] = (), data_class: type | None = None, is_tracked: bool = False
    ) -> None:
        self._rules, self._data_class, self._is_tracked = rules, data_class, is_tracked
        self.has_a_baseline = False
        self._reaches: dict[object, Reachable] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Globals, (self._rules, self._data_class, self._is_tracked)

    def of_the_rules(self, code: Code) -> Reachable:
        """What guards and updates reach. A what-if runs these."""
        return self._reach(
            "rules", code, lambda: self._started(Reachable(), code, with_effects=False)
        )

    def of_play(self, code: Code) -> Reachable:
        """What any callback or any method reaches, other than a constructor."""

        def find() -> Reachable:
            return self._started(Reachable(all_methods=True, constructors=False), code)

        return self._reach("play", code, find)

    def of_any_call(self, code: Code) -> Reachable:
        """As `of_play`, with the constructors of the classes that those call."""
        return self._reach("calls", code, lambda: self._started(Reachable(all_methods=True), code))

    def of_everything(self, code: Code) -> Reachable:
        def find() -> Reachable:
            reach = self._started(Reachable(all_methods=True), code)
            return reach.add_constructors(self._classes(code)).add_class_attributes(
                self._classes(code)
            )

        return self._reach("everything", code, find)

    def variables(self, code: Code) -> list[Variable]:
        """The globals: what copies share, and what saves may name."""
        found = (self.of_the_rules(code).variables | self.of_play(code).variables).values()
        # The rows of a tracked machine are bound to parts of the model, which are data.
        return [each for each in found if each.address or not self._is_tracked]

    def _classes(self, code: Code) -> list[type]:
        return [*filter(None, [self._data_class]), *sorted(code.classes, key=repr)]

    def _started(self, reach: Reachable, code: Code, with_effects: bool = True) -> Reachable:
        reach.add_contents(self._classes(code))
        for callback, place, is_an_effect in self._rules:
            if with_effects or not is_an_effect:
                reach.add_callback(callback, place)
        return reach.add_contents((), code.functions)

    def _reach(self, which: str, code: Code, find: Callable[[], Reachable]) -> Reachable:
        functions = code.functions and frozenset([each.__code__ for each in code.functions])
        key = which, code.classes, functions
        if (reach := self._reaches.get(key)) is None or reach.is_stale:
            if len(self._reaches) >= _MOST_REACHES:
                self._reaches.clear()
            reach = self._reaches[key] = find()
        return reach


class Sharing(NamedTuple):
    """The mutable values in the globals, by id."""

    code: Code
    values: Copies
    may_lead_back: bool  # some global leads to the data, to an actor or to a world

    @classmethod
    def of(cls, found: Globals, code: Code, data: object, objects: Objects) -> Sharing:
        """A global that leads to the data itself is a part of the game, and is not shared."""
        held = (each.get() for each in found.variables(code))
        roots = [each for each in held if type(each) not in ATOMS]
        if not roots:
            return cls(code, {}, False)
        captures = [inside(roots, data, objects)]
        may_lead_back = bool(captures[0].references)
        if id(data) in captures[0].references:
            each_alone = (inside([each], data, objects) for each in roots)
            captures = [each for each in each_alone if id(data) not in each.references]
        values = {id(value): value for each in captures for value in each.values()}
        values |= {id(value): value for each in captures for _, value, _ in each.duplicates}
        return cls(code, values, may_lead_back)


def inside(roots: Iterable[Any], data: object, objects: Objects) -> Capture:
    walk = Walk(objects=objects, stops=[{id(data): data}], is_lenient=True)
    walk.add_values(roots)
    return walk.finish()


def addressed(
    variables: Iterable[Variable], look: Look = children_of
) -> Iterator[tuple[Variable, Place]]:
    """Each value in the globals that has a name for another process, by its shortest way."""
    named = sorted((each for each in variables if each.address), key=lambda each: str(each.address))
    for place in places_in(
        [Place(each.get(), each) for each in named if each.get() is not MISSING], look
    ):
        yield place.trail()[0].label, place


def global_at(address: str, steps: str) -> Any:
    """Find a global by its address, while unpickling. It imports, so saves never use it."""
    module, _, names = address.partition(":")
    root = attrgetter(names)(import_module(module))
    return next(each.value for each in places_in([Place(root, "")]) if each.steps == steps)
