"""The run of an actor that is attached to an object."""

from __future__ import annotations

from typing import Any

from ..._core.keep.parts import set_quietly
from ..._core.step.memory import BLANK, Memory, rebased, with_random_state
from ..._core.step.run import Configuration
from ..._table.chart import Leaves
from ..._table.names import key_of
from ..._table.parts import as_tuple
from ..holding import restored
from ..listeners import replaced
from ..snapshot import value_at
from ..world.world_run import WorldRun
from .helpers import add_helpers, attribute_value, states_named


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
        """Begin to follow an attribute, which names the state already or is about to."""
        self.attribute, self._shown = attribute, _keys(self._configuration.leaves)
        self.program.is_attached = True

    def show(self) -> None:
        planner, leaves = self._configuration.planner, self._configuration.leaves
        self.bind(self.attribute)
        shown = attribute_value(planner.program.chart, leaves)
        if getattr(self.data, self.attribute, None) is not shown:
            (set_quietly if planner is planner.pure else setattr)(self.data, self.attribute, shown)

    @property
    def is_behind(self) -> bool:  # type: ignore[override]
        named = getattr(self.data, self.attribute, None)
        if type(named) is str:
            return (named,) != self._shown
        named = states_named(self.program.chart, self.data, self.attribute)
        return tuple(map(key_of, as_tuple(named))) != self._shown

    def follow_attribute(self) -> bool:
        try:
            if self.is_behind:
                self._follow()
        except Exception as error:
            self.loop.open_backlog().add_error(self, error)
            return False
        return True

    def refresh(self, caller: object) -> None:
        """Follow the attribute, unless this run is in the middle of a step of its own."""
        loop = self.loop
        if not self.is_behind:
            return
        if not loop.is_inside_a_step():
            loop.do(caller, self._follow)
        elif self.actor is not loop.serving and self is not loop.open_backlog().stepping:
            self._follow()

    def _follow(self) -> None:
        planner = self.configuration.planner
        named = states_named(planner.program.chart, self.data, self.attribute)
        try:
            states = [named] if named is None or named == [] else named
            blank = with_random_state(BLANK, self.memory.random_state)
            configuration, data, memory = value_at(planner, states, self.data, blank)
        except ValueError as error:
            what = f"{type(self.data).__name__}.{self.attribute}"
            raise ValueError(f"{what} was set to {named!r:.80}: {error}") from None
        self.become(configuration, data, rebased(memory, self.now))
        replaced(self)

    def become(self, configuration: Configuration, data: Any, memory: Memory) -> None:
        """Take other values, but stay attached to the same object. Renew its helpers if need be."""
        _, memory = restored(data, memory, self)
        if configuration.program is not self.program:
            add_helpers(configuration.program, self.resident, self.data, self.attribute)
        self.configuration, self.memory = configuration, memory
        self.show()

    def attach(self, actor: Any, attribute: str) -> None:
        """Show the state in an attribute of the data, and give that its helpers."""
        self.bind(attribute)
        self.show()
        add_helpers(self.program, actor, self.data, attribute)


def _keys(leaves: Leaves) -> tuple[str, ...]:
    return tuple(filter(None, leaves))
