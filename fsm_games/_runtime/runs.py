"""Runs that have more to them than a lone actor's: in a world, or attached to an object."""

from typing import Any

from .._core.kept import Copier, Kept
from .._core.memory import Memory
from .._core.run import Configuration, Run
from .._table.names import Name


class Member(Run):
    """It is, or was, in a world."""

    __slots__ = ("id", "resident")

    id: Any
    resident: Any  # its actor, while the world holds it

    @property
    def actor(self) -> Any:
        return self.resident or self.loop.serving


class Attached(Member):
    """It keeps an attribute of its data equal to its state."""

    __slots__ = ("_configuration", "attribute", "shown")

    attribute: str
    shown: Name | list[Name]

    @property
    def configuration(self) -> Configuration:
        return self._configuration

    @configuration.setter
    def configuration(self, configuration: Configuration) -> None:
        self._configuration = configuration
        if hasattr(self, "attribute"):
            self.show()

    def show(self) -> None:
        """As in stock, that is the leaf, or a list of leaves if several regions are active."""
        leaves = self._configuration.planner.program.chart.leaves_in(self._configuration.leaves)
        names = [leaf.state.name for leaf in leaves]
        self.shown = names if len(names) > 1 else names[0]
        if getattr(self.data, self.attribute, None) is not self.shown:
            setattr(self.data, self.attribute, self.shown)


def become(
    run: Run, configuration: Configuration, data: Any, memory: Memory, copier: Copier | None = None
) -> None:
    """Give a run other values. An object that it already has stays its data."""
    if type(data) is Kept:
        is_at_home = type(run.data) is type(data.owner) or type(run) is Attached
        data = data.write_onto(run.data if is_at_home else data.owner, copier)
    if type(run) is not Attached:
        run.data = data
    run.configuration, run.memory = configuration, memory
