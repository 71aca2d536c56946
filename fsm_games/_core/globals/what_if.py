"""A what-if leaves all outside its snapshot as it was, or it is refused."""

from collections.abc import Iterable
from typing import Any

from ..keep.captured import Captured
from ..keep.content import Place
from ..keep.keeping import Keeping, ignore_for
from ..keep.known import row_of
from . import dice
from .finder import Reachable, Variable
from .sharing import Code
from .watch import Watch


class WhatIf:
    """A context that puts back, and refuses, what a step or a search does to globals.

    If it `is_exact`, the rules may not draw from the module `random`. If it `is_quiet`, a change
    is put back and not refused.
    """

    def __init__(
        self, captured: Any, keeping: Keeping, is_exact: bool = False, is_quiet: bool = False
    ) -> None:
        self._held, self._is_quiet = captured, is_quiet
        is_an_object = type(captured) is Captured
        self.reach = keeping.globals.of_the_rules(code_in(captured))
        self.watch = Watch(self.reach, keeping.ignores).add_variables()
        self._dice = dice.state_of(self.reach.dice) if is_exact else {}
        if is_an_object:
            self.watch.add_values(Place(each, captured) for each in _shared_parts(captured))
        if not is_quiet and (not is_an_object or captured.sharing.may_lead_back):
            _refuse_ties(self.reach, captured, keeping)

    def __enter__(self) -> "WhatIf":
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        if kind is None or issubclass(kind, Exception):
            self.check()
        else:
            self.watch.put_back()

    def check(self) -> None:
        if (changed := self.watch.put_back()) and not self._is_quiet:
            raise ValueError(_refusal(changed[0]))
        if self._dice and dice.state_of(self._dice) != self._dice:
            dice.put_back(self._dice)
            raise ValueError(
                f"the rules draw from the module {' and '.join(self._dice)}, and explore and solve "
                "cannot follow every way that its draws may fall; use simulate, or draw by a Move "
                "with a chance or by rows with weight()"
            )


def shares_nothing(captured: Any) -> bool:
    """Tell whether an object has no global and no database row that a what-if could change."""
    if type(captured) is not Captured or captured.capture.references or captured.sharing.values:
        return False
    return not captured.keeping.globals.of_the_rules(captured.sharing.code).variables


def code_in(captured: Any) -> Code:
    return captured.sharing.code if type(captured) is Captured else Code.of_a_value(captured)


def _shared_parts(captured: Captured) -> Iterable[Any]:
    """What the data holds, and its copy will share: globals, and database rows."""
    capture, shared = captured.capture, captured.sharing.values
    yield from (v for k, v in capture.references.items() if k in shared or row_of(type(v)))
    yield from (each for each in capture.values() if id(each) in shared) if shared else ()


def path_of(place: Place) -> str:
    """The path to what a `Watch` has found: from a global's name, or from the data."""
    root = place.trail()[0]
    name = root.label.label if type(root.label) is Variable else root.label.path_to(root.value)
    return str(name) + place.steps


def name_to_ignore(place: Place) -> str | None:
    root = place.trail()[0].label
    if type(root) is Variable and not root.name.startswith("its "):
        return root.label
    trail = place.trail()
    return ignore_for([Place(None, ""), trail[0]._replace(label=()), *trail[1:]])


def _refusal(place: Place) -> str:
    root = place.trail()[0]
    is_named = type(root.label) is Variable
    where = f"{root.label.place}: " if is_named and root.label.place else ""
    what = "a database row" if row_of(type(root.value)) else "a global"
    name = name_to_ignore(place)
    ignoring = f"; or if it does not matter, as a cache does not, pass ignore=[{name!r}]" * bool(
        name
    )
    return (
        f"{where}a what-if changed {path_of(place)}, which is in {what}, and so is shared with the "
        "live game. It has been put back. Let the data have its own, or change it in an "
        f"effect{ignoring}"
    )


def _refuse_ties(reach: Reachable, held: Any, keeping: Keeping) -> None:
    live = _live_parts(held)
    watch = Watch(reach, keeping.ignores, live).add_variables(even_read_only=True)
    if place := next((each for each in watch.met if id(each.value) in live), None):
        raise tied(place, held)
    if place := watch.moved_actor():
        cause = f"the rules may send to {path_of(place)}, which is live, and a what-if has no copy"
        raise ValueError(f"{place.trail()[0].label.place}: {cause}; send from an effect")


def _live_parts(captured: Any) -> set[int]:
    if type(captured) is not Captured:
        return set()
    return set(map(id, captured.capture.values())) - captured.sharing.values.keys()


def tied(place: Place, captured: Captured) -> ValueError:
    return ValueError(
        f"{place.trail()[0].label.place}: it reaches the live {captured.path_to(place.value)} "
        f"through {path_of(place)}, and a what-if works on a copy; use the data that the callback "
        "is given, or name the method, as in update='hurt'"
    )


ONLY_REAL_PLAY = (
    "so only real play can tell what this tracked program does. To look ahead, take a snapshot, "
    "play and restore. To see a recording, give it to save_diagram"
)


def refuse_if_tied(effect: Reachable, captured: Any) -> None:
    """Refuse to skip an effect that reaches the live data by a name or a closure."""
    if live := _live_parts(captured):
        watch = Watch(effect, captured.keeping.ignores, live).add_variables(even_read_only=True)
        if place := next((each for each in watch.met if id(each.value) in live), None):
            if captured.keeping.is_tracked:
                raise ValueError(
                    f"a callback holds {captured.path_to(place.value)}, {ONLY_REAL_PLAY}"
                )
            error = tied(place, captured)
            raise ValueError(
                f"{error}. If the effect only draws or logs, pass cosmetic_effects=True"
            )
