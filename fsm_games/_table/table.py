from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic

from .chart import Chart
from .lints import find_warnings
from .loops import check_always_loops
from .names import Name, quoted
from .parts import Data, Row, State, as_tuple, set_fields
from .plain import TreeReader, read_rows, unwrap
from .problems import Problems
from .resolve import Resolver

if TYPE_CHECKING:
    from .parts import Rows, States


@dataclass(frozen=True, init=False, repr=False)
class Table(Generic[Data]):
    """The whole flow of a game: its states, and the rows that lead between them.

    It takes the plain forms of `transitions` too, and keeps them as `State` and `Row` values.
    A table with mistakes raises one `TableError` that lists them all.
    """

    states: tuple[State[Data], ...]
    transitions: tuple[Row[Data], ...]
    initial: Name
    name: str
    ignore_invalid_triggers: bool

    if TYPE_CHECKING:

        @property
        def _chart(self) -> Chart: ...

    def __init__(
        self,
        states: States[Data],
        transitions: Rows[Data],
        initial: Name | None = None,
        *,
        name: str = "",
        ignore_invalid_triggers: bool = False,
    ) -> None:
        problems = Problems()
        declared = as_tuple(states)
        if not declared:
            problems.add("table", "it needs at least one state")
        if not isinstance(name, str):
            problems.add("table", f"its name is text, not {quoted(name)}")
        chart = Chart(TreeReader(problems).read(declared))
        resolver = Resolver(chart, problems)
        resolver.resolve_states()
        initial, initial_place = unwrap(initial)
        resolver.resolve_initial(chart.root, initial, initial_place or "table")
        rows = list(read_rows(transitions, problems))
        resolver.resolve_rows(rows)
        check_always_loops(chart, problems)
        problems.raise_any()
        set_fields(
            self,
            states=chart.root.state.children,
            transitions=tuple(placed.row for placed in rows),
            initial=(chart.root.initial or chart.root.children[0]).state.name,
            name=name,
            ignore_invalid_triggers=bool(ignore_invalid_triggers),
            _chart=chart,
        )

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """A sentence for each unreachable state, dead end and row that can never fire."""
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

        return mime_bundle(self, ())
