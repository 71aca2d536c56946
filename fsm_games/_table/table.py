from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic

from .building.lints import find_warnings
from .building.located import unwrap
from .building.loops import check_always_loops
from .building.plain import TreeReader, read_data, read_rows
from .building.resolve import Resolver
from .chart import Chart, Charted
from .names import Name, quoted
from .parts import Data, Row, State, as_tuple, set_fields
from .problems import Problems

if TYPE_CHECKING:
    from .parts import Rows, States


@dataclass(frozen=True, init=False, repr=False)
class Table(Charted, Generic[Data]):
    """The whole flow of a game: its states, and the rows that lead between them.

    It takes the plain forms of `transitions` too, and keeps them as `State` and `Row` values.
    A table with mistakes raises one `TableError` that lists them all. `data` declares frozen
    data by its names and first values, so that the table needs no class of yours.
    """

    states: tuple[State[Data], ...]
    transitions: tuple[Row[Data], ...]
    initial: Name
    name: str
    ignore_invalid_triggers: bool
    data: Mapping[str, Any] | None

    def __init__(
        self,
        states: States[Data],
        transitions: Rows[Data],
        initial: Name | None = None,
        *,
        name: str = "",
        ignore_invalid_triggers: bool = False,
        data: Mapping[str, Any] | None = None,
    ) -> None:
        problems = Problems()
        declared = as_tuple(states)
        if not declared:
            problems.add("table", "it needs at least one state")
        if not isinstance(name, str):
            problems.add("table", f"its name is text, not {quoted(name)}")
        tree = TreeReader(problems)
        chart = Chart(tree.read(declared), name, bool(ignore_invalid_triggers))
        chart.data = read_data(data, tree.nested, problems)
        chart.remarks = [remark for inner in tree.nested.values() for remark in inner.remarks]
        resolver = Resolver(chart, problems)
        resolver.resolve_states()
        initial, initial_place = unwrap(initial)
        resolver.resolve_initial(chart.root, initial, initial_place or "table")
        chart.rows = read_rows(transitions, tree.nested, problems)
        resolver.resolve_rows(chart.rows)
        check_always_loops(chart, problems)
        problems.raise_any()
        set_fields(
            self,
            states=chart.root.state.children,
            transitions=tuple(placed.row for placed in chart.rows),
            initial=chart.initial.state.name,
            name=name,
            ignore_invalid_triggers=chart.ignores_invalid,
            data=chart.data,
            _chart=chart,
        )

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """A sentence for each part that is certainly idle, or that was not understood."""
        return find_warnings(self._chart)

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return f"<Table{name}: {len(self._chart.states) - 1} states, {len(self.transitions)} rows>"

    def __getstate__(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in self.__dataclass_fields__}

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        Table.__init__(self, **arguments)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from .._diagram.notebook import mime_bundle  # only Jupyter comes here

        return mime_bundle(self._chart, ())
