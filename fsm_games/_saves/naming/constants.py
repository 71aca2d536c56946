"""Globals in a save. One that has not changed is a constant, and is saved by its name alone."""

import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from types import FunctionType
from typing import Any

from ..._core.callbacks.members import hashes_by_value, is_frozen
from ..._core.errors import Mismatch
from ..._core.globals.baseline import baseline_of
from ..._core.globals.finder import Reachable, Variable
from ..._core.globals.sharing import NO_CODE, Code, Globals, addressed
from ..._core.keep.capture import Refusal
from ..._core.keep.content import Content, Place, children_of, places_in, rough_text
from ..._core.keep.known import is_left_alone, layout_of
from ..._core.keep.ownership import is_own
from ..._core.keep.parts import Children, Copies
from ..._core.keep.values import is_mutable, is_value
from .classes import ANY_OWN, bare_name, class_name, find_class

Name = dict[str, str]  # `$constant` or `$global`, and perhaps `in` and `like`

_BY_POSITION = re.compile(r"\[\d+\]")


class _Scope:
    """What the code of some machines names. A save can name nothing else."""

    def __init__(self, machines: Iterable[Globals]) -> None:
        self._machines = list(machines)
        self._reaches: dict[type | None, list[Reachable]] = {}

    def reaches(self, extra: type | None) -> list[Reachable]:
        """Return the globals that the rules reach, and those that the class `extra` names."""
        if extra not in self._reaches:
            code = Code(frozenset([extra])) if extra else NO_CODE
            self._reaches[extra] = [each.of_everything(code) for each in self._machines]
        return self._reaches[extra]

    def variables(self, extra: type | None) -> dict[str, Variable]:
        found = (each for reach in self.reaches(extra) for each in reach.variables.values())
        return {each.address: each for each in found if each.address}

    def code(self, extra: type | None) -> dict[str, Any]:
        found = (each for reach in self.reaches(extra) for each in reach.code.values())
        code: list[Any] = [each for each in found if isinstance(each, FunctionType | type)]
        named = filter(is_own, code)
        return {class_name(each): each for each in named if not each.__name__.endswith((">", "__"))}


class Namer(_Scope):
    """Names the globals in data that is being saved.

    `shared` has the mutable ones by id, and `is_data` tells what is saved in its own right.
    """

    def __init__(
        self,
        machines: Iterable[Globals],
        code: Code,
        shared: Copies,
        is_data: Callable[[Any], object],
    ) -> None:
        super().__init__(machines)
        self._code, self._shared, self._is_data = code, shared, is_data
        self.originals: Copies = {}  # by the id of each copy that is written in place of a value
        self._starts: dict[str, Copies] = {}
        self._names: dict[int, Name | None] = {}

    @cached_property
    def _places(self) -> dict[int, tuple[Variable, Place]]:
        def look(value: object) -> Children | None:
            return None if self._is_data(value) else children_of(value)

        reaches = [each.of_everything(self._code) for each in self._machines]
        variables = [each for reach in reaches for each in reach.variables.values()]
        return {id(place.value): (each, place) for each, place in addressed(variables, look)}

    def name_of(self, value: object) -> Name | None:
        """The mark for a constant, or for a global that is saved with its content; or None."""
        original = self.originals.get(id(value), value)
        if id(original) not in self._places and not isinstance(value, FunctionType | type):
            return None
        if id(value) not in self._names:
            self._names[id(value)] = self._name(value, original)
        return self._names[id(value)]

    def _name(self, value: Any, original: Any) -> Name | None:
        if isinstance(value, FunctionType | type) and (
            name := self._with_scope(
                class_name(value), lambda e: self.code(e).get(class_name(value)) is value
            )
        ):
            return name
        if id(original) not in self._places or self._is_data(value):
            return None
        variable, place = self._places[id(original)]
        name = self._with_scope(
            f"{variable.address}{place.steps}", lambda e: variable.address in self.variables(e)
        )
        if name is None or not self._may_be_named(original, place):
            return None
        if id(original) in self._shared and not self._is_unchanged(value, original, variable):
            return {"$global" if key == "$constant" else key: each for key, each in name.items()}
        return name | ({"like": _digest(value)} if _BY_POSITION.search(place.steps) else {})

    def _with_scope(self, text: str, is_in: Callable[[type | None], bool]) -> Name | None:
        for extra in (None, *sorted(filter(is_own, self._code.classes), key=class_name)):
            if is_in(extra):
                return {"$constant": text} | ({"in": class_name(extra)} if extra else {})
        return None

    def _may_be_named(self, value: Any, place: Place) -> bool:
        """A value that is as good as any equal one, such as a tuple of numbers, is written out."""
        kind = type(value)
        layout = layout_of(kind)
        is_a_singleton = layout and layout.is_left_alone and layout.is_left_alone(value)
        if (
            id(value) in self._shared
            or is_a_singleton
            or is_left_alone(value)
            or kind in (object, FunctionType)
        ):
            return True
        if not is_own(kind) or not is_frozen(kind) or not is_value(value):
            return False
        return not hashes_by_value(kind) or not _BY_POSITION.search(place.steps)

    def _is_unchanged(self, value: Any, original: Any, variable: Variable) -> bool:
        if (address := str(variable.address)) not in self._starts:
            self._starts[address] = _as_at_the_start(variable)
        if id(original) not in self._starts[address]:
            return False
        # Before any actor started, a constructor may have shuffled it, or put things in it.
        if any(reach.dice for reach in self.reaches(None)):
            inside = (each.value for each in places_in([Place(value, "")]))
            if any(isinstance(each, list | set) for each in inside):
                return False
        return Content(value).tokens == Content(self._starts[address][id(original)]).tokens


def _as_at_the_start(variable: Variable) -> Copies:
    """Copies of all that was in a global when the first actor started, by the live values' ids."""
    with suppress(Refusal):
        if (capture := baseline_of(variable)) is not None:
            return capture.copy({})
    return {}


def _digest(value: object) -> str:
    return f"{zlib.crc32(ascii(rough_text(value)).encode()):08x}" if is_own(type(value)) else ""


class Lookup(_Scope):
    """Finds the globals that a save names.

    Where a global must be given other content, the load builds a copy with that content, and
    `originals` has the global by the copy's id. Nothing is written until the load has succeeded.
    """

    def __init__(self, machines: Iterable[Globals], renamed: Mapping[str, str]) -> None:
        super().__init__(machines)
        self._renamed = renamed
        self.originals: Copies = {}
        self._places: dict[str, dict[str, Any]] = {}
        self._starts: dict[str, Copies] = {}
        self._found: dict[str, Any] = {}

    def constant(self, saved: dict[str, Any], path: str) -> Any:
        if (key := repr(saved)) not in self._found:
            variable, value = self.find(saved, "$constant", path)
            self._found[key] = value if variable is None else self._as_it_was(variable, value)
        return self._found[key]

    def find(self, saved: dict[str, Any], mark: str, path: str) -> tuple[Variable | None, Any]:
        text = str(saved[mark])
        extra = (
            find_class(str(saved["in"]), ANY_OWN, self._renamed, path) if "in" in saved else None
        )
        for match in (self._is_exact, self._is_moved):
            for name, each in self.code(extra).items():
                if match(text, name) == "":
                    return None, each
            for address, variable in self.variables(extra).items():
                steps = match(text, address)
                if steps is not None and steps in (inside := self._inside(variable)):
                    return variable, _by_likeness(inside, steps, saved.get("like"))
        cause = f"the machine's code names no constant or function {text!r:.200}"
        raise Mismatch(f"{path}: {cause}; if it has a new name, pass renamed=")

    @staticmethod
    def _is_exact(text: str, address: str) -> str | None:
        """The steps that follow an address in a saved name, or None if it has another."""
        return text.removeprefix(address) if text.startswith(address) else None

    def _is_moved(self, text: str, address: str) -> str | None:
        """Tell whether a constant is now in another module, as after a save from `__main__`."""
        name, steps = re.findall(r"^(\w*)(.*)", text.partition(":")[2], re.DOTALL)[0]
        return self._is_exact(
            bare_name(self._renamed.get(name, name)) + steps, address.partition(":")[2]
        )

    def _inside(self, variable: Variable) -> dict[str, Any]:
        if (address := str(variable.address)) not in self._places:
            places = places_in([Place(variable.get(), "")])
            self._places[address] = {each.steps: each.value for each in places}
        return self._places[address]

    def _as_it_was(self, variable: Variable, value: Any) -> Any:
        """Return a constant as it was when saved, though play may have changed it since."""
        if (address := str(variable.address)) not in self._starts and is_mutable(value):
            self._starts[address] = _as_at_the_start(variable)
        start = self._starts.get(address, {}).get(id(value))
        if start is None or not self._has_been_played(start, value):
            return value
        capture: Any = baseline_of(variable)
        self.originals |= {id(self._starts[address][id(each)]): each for each in capture.values()}
        return start

    def _has_been_played(self, start: object, now: object) -> bool:
        """An attribute that the game never assigns has been retuned, and stays so."""
        before, after = (
            Content(start, is_exact=True).by_path(),
            Content(now, is_exact=True).by_path(),
        )
        for path in before | after:
            if before.get(path, (0, None))[1] != after.get(path, (0, None))[1]:
                holder, _, name = path.rpartition(".")
                kind = type(after.get(holder, [None])[0])
                is_assigned = any(reach.assigns(kind, name) for reach in self.reaches(None))
                if is_assigned or not is_own(kind) or not name.isidentifier():
                    return True
        return False


def _by_likeness(inside: dict[str, Any], steps: str, like: object) -> Any:
    """Find a constant in a list by its content, since the list may have been reordered."""
    if not like or _digest(inside[steps]) == like:
        return inside[steps]
    return next((each for each in inside.values() if _digest(each) == like), inside[steps])
