from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, cast

from .building.extending import extended_rows, extended_states
from .building.lints import find_warnings
from .building.located import unwrap
from .building.loops import check_always_loops
from .building.plain import TreeReader, read_data, read_rows
from .building.resolve import Resolver
from .chart import Chart, Charted
from .names import Name, Trigger, quoted
from .parts import Data, Row, State, as_tuple, set_fields
from .problems import Problems

if TYPE_CHECKING:
    from .parts import Rows, States


@dataclass(frozen=True, init=False, repr=False)
class Table(Charted, Generic[Data]):
    """The whole flow of a game: its states, and the rows that lead between them.

    It takes the plain forms of `transitions` too, and keeps them as `State` and `Row` values.
    A table with mistakes raises one `TableError` that lists them all.

    Args:
        states: Names, `State`s or dicts, or an Enum class.
        transitions: `Row`s, lists or dicts. Of several for one trigger, the first to pass fires.
        initial: Where it starts. By default, in the first state.
        name: What diagrams and saves know it by.
        ignore_invalid_triggers: Whether a trigger with no row here is refused, and no error.
        data: Frozen data, by its names and first values, so that it needs no class of yours.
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

    def extend(
        self,
        *,
        name: str | None = None,
        states: States[Data] | Mapping[Any, States[Data]] = (),
        add: Rows[Data] = (),
        replace: Rows[Data] = (),
        remove: Iterable[tuple[Trigger, Name | Iterable[Name]]] = (),
        initial: Name | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> Table[Data]:
        """Return a variant of this table, which stays as it is.

        Rows are matched by trigger and source, and all timeouts count as one trigger. A row with
        several sources loses only those that are named. To match nothing is a `TableError`.

        Args:
            name: The variant's. By default it has this table's.
            states: New states, in lists by their parents. A plain list goes at the top level.
            add: New rows, which are tried before this table's.
            replace: Rows that take the place of all with their trigger and source.
            remove: Pairs of a trigger and a source, whose rows are left out.
            initial: Where the variant starts, if not where this table does.
            data: More declared data, or other first values.
        """
        base, problems = self._chart, Problems()
        all_states = extended_states(base, states, problems)
        rows = extended_rows(base, add, replace, remove, problems)
        problems.raise_any()
        return Table(
            cast(Any, all_states),
            cast(Any, rows),
            self.initial if initial is None else initial,
            name=self.name if name is None else name,
            ignore_invalid_triggers=self.ignore_invalid_triggers,
            data=self.data if data is None else {**(self.data or {}), **data},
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
