"""A table as a statechart, if that format can play it the same."""

from typing import Any

from ..._table import forms
from ..._table.chart import Chart, Kind, Node, Transition, declared_callbacks
from ..._table.names import callback_name, quoted
from ..._table.problems import Problems
from .differences import differences, overruled_rows, timers_out_of_order
from .model import XSTATE
from .scopes import Marked, foreign_scope, noticed_difference, noticed_states

_NOT_HELD = ("on_tick", "task", "defer", "buffer", "timed")


class Export:
    """What both writers need. It refuses, by name, all that neither can write."""

    def __init__(self, chart: Chart, dialect: str) -> None:
        self.chart, self.dialect, self.problems = chart, dialect, Problems()
        self._noticed = noticed_states(chart)
        self.histories: dict[Node, dict[tuple[Kind, Node | None], str]] = {}
        for callback, role, place in declared_callbacks(chart):
            if not isinstance(callback, str):
                what = f"{role.value} {quoted(callback_name(callback))}"
                self.problems.add(place, f"{what} is a callable, and a file holds only names")
            elif form := forms.guard_form(callback):
                self.refuse(place, f"{form.word}(...)")
        for node in chart.states:
            for key in _NOT_HELD:
                if getattr(node.state, key) and (key, dialect) != ("task", XSTATE):
                    self.refuse(node.place, key)
        for transition in chart.transitions:
            self._check(transition)
        exits = Marked(node for node in chart.states if node.state.on_exit)
        entries = Marked(node for node in chart.states if node.state.on_enter)
        if not self.problems.messages:
            for place, cause in (
                *differences(chart, dialect, exits, entries),
                *timers_out_of_order(chart),
            ):
                self.differs(place, cause)
            for outer, inner in overruled_rows(chart) if dialect == XSTATE else ():
                if forms.in_state(inner.source.key) not in outer.row.unless:
                    self.differs(outer.place, f"there a row of {inner.source.key!r} stops it")

    def refuse(self, place: str, what: str) -> None:
        self.problems.add(place, f"{self.dialect} cannot hold {what}")

    def differs(self, place: str, cause: str) -> None:
        self.problems.add(place, f"it would play differently in {self.dialect}: {cause}")

    def _check(self, transition: Transition) -> None:
        place, kind, target = transition.place, transition.kind, transition.target
        if kind in (Kind.PUSH, Kind.POP):
            self.refuse(place, f"{kind.value}(): it has no stack")
        is_invoked = self.dialect == XSTATE and transition.source.state.task
        if transition.trigger in (
            forms.TICK,
            *(() if is_invoked else (forms.SUCCEEDED, forms.FAILED)),
        ):
            self.refuse(place, transition.trigger)
        for guard in transition.row.conditions + transition.row.unless:
            if self.chart.tags and forms.watched_tag(guard) is not None:
                self.refuse(place, "has_tag(...) as a guard")
        if transition.row.prepare:
            self.refuse(place, "prepare")
        if transition.trigger in self.chart.event_classes:
            self.refuse(place, "an event that is a class")
        if kind in (Kind.HISTORY, Kind.DEEP_HISTORY) and target.children:
            known = self.histories.setdefault(target, {})
            name = f"{target.key}-{kind.value}{len(known) or ''}"
            while name in self.chart.nodes:
                name += "_"
            known.setdefault((kind, transition.default), name)

    @staticmethod
    def effects_of(transition: Transition) -> list[Any]:
        early, midway = forms.split_at_exits(transition.row.before)
        return [*early, *midway, *transition.row.after]

    def rows_of(self, node: Node) -> list[Transition]:
        """Return a state's rows, and check that `always()` is first, as other engines have it."""
        triggers = [each.trigger for each in node.transitions]
        if (
            forms.FINISHED in triggers
            and forms.ALWAYS in triggers[triggers.index(forms.FINISHED) :]
        ):
            self.differs(node.place, "there its always() rows come before its finished() rows")
        return node.transitions

    def way(self, transition: Transition) -> tuple[str | None, bool]:
        """The id of the target, and whether the source is entered again."""
        source, target, kind = transition.source, transition.target, transition.kind
        if kind is Kind.STAY:
            return None, False
        history = self.histories.get(target, {}).get((kind, transition.default))
        toward = target.children[:1] if history else [target]
        node = None
        for reenters in (source is target, source is not target):
            theirs = foreign_scope(self.dialect, source, toward, reenters)
            node = noticed_difference(theirs, transition.scope, self._noticed)
            if history and target.holds(theirs.node):
                node = target
            if node is None:
                return history or target.key, reenters
        self.differs(transition.place, f"only one of the two leaves {node and node.key!r}")
        return None, False


def filled(**parts: object) -> dict[str, Any]:
    return {key: value for key, value in parts.items() if value}
