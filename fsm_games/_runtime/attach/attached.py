"""The kinds of run that actors have: alone, in a world, or attached to an object."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..._core.callbacks.source import Call
from ..._core.keep.kept import Kept
from ..._core.keep.stand_ins import assign_anew
from ..._core.step.memory import Memory
from ..._core.step.run import Configuration, Run
from ..._table.chart import Chart, Leaves
from ..._table.names import Name, key_of
from ..._table.parts import as_tuple

if TYPE_CHECKING:
    from ..loop import Loop


class LiveRun(Run):
    """The run of an actor, or of a pure step."""

    __slots__ = ()

    loop: Loop


class WorldRun(LiveRun):
    """It is, or was, in a world."""

    __slots__ = ("id", "resident", "tick_guard")

    id: Any
    resident: Any  # its actor, while the world holds it
    tick_guard: Call | None  # its configuration's, while that is all that a frame need ask of it

    @property
    def actor(self) -> Any:
        return self.resident or self.loop.serving


class Attached(WorldRun):
    """An attribute of its data names its state. Where the two differ, the attribute is right."""

    __slots__ = ("_configuration", "_shown", "attribute")

    attribute: str
    _shown: tuple[str, ...]  # the leaves that the attribute was last known to name

    @property
    def configuration(self) -> Configuration:
        return self._configuration

    @configuration.setter
    def configuration(self, configuration: Configuration) -> None:
        self._configuration = configuration
        if hasattr(self, "_shown") and self._shown != _keys(configuration.leaves):
            self.show()

    def bind(self, attribute: str) -> None:
        """Begin to mirror an attribute, which names the state already or is about to."""
        self.attribute, self._shown = attribute, _keys(self._configuration.leaves)
        planner = self._configuration.planner
        if not planner.program.is_attached:
            planner.program.is_attached = True
            planner.pure.idle_steppers.clear()  # they do not look for an attribute

    def show(self) -> None:
        planner, leaves = self._configuration.planner, self._configuration.leaves
        self.bind(self.attribute)
        shown = attribute_value(planner.program.chart, leaves)
        if getattr(self.data, self.attribute, None) is not shown:
            (assign_anew if planner is planner.pure else setattr)(self.data, self.attribute, shown)

    @property
    def is_behind(self) -> bool:
        """Tell whether the attribute has been set to something else from outside."""
        named = getattr(self.data, self.attribute, None)
        if type(named) is str:
            return (named,) != self._shown
        return tuple(map(key_of, as_tuple(named))) != self._shown


def attribute_value(chart: Chart, leaves: Leaves) -> Name | list[Name]:
    """As in stock, that is the leaf, or a list of leaves if several regions are active."""
    names = [leaf.state.name for leaf in chart.leaves_in(leaves)]
    return names if len(names) > 1 else names[0]


def _keys(leaves: Leaves) -> tuple[str, ...]:
    return tuple(filter(None, leaves))


def become(run: Run, configuration: Configuration, data: Any, memory: Memory) -> None:
    """Give a run other values. An object that it already has stays its data."""
    if type(data) is Kept:
        is_at_home = isinstance(run.data, type(data.owner)) or type(run) is Attached
        data = data.write_onto(run.data if is_at_home else data.owner)
    if type(run) is not Attached:
        run.data = data
    run.configuration, run.memory = configuration, memory
    if type(run) is Attached:
        run.show()
