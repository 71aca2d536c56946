"""Find the unguarded row that always wins over another, if there is one."""

from . import forms
from .chart import Chart, Node, Transition


def has_form(word: str, transition: Transition) -> bool:
    found = map(forms.guard_form, transition.row.conditions)
    return any(form and form.word == word for form in found)


def is_inherited(transition: Transition) -> bool:
    """Tell whether a state's children share this row. Ticks and timeouts are not shared."""
    return transition.trigger != forms.TICK and not forms.is_timeout(transition.trigger)


class Overrides:
    def __init__(self, chart: Chart) -> None:
        self._unguarded: dict[tuple[Node, str], Transition] = {}
        self._first_weights: dict[tuple[Node, str], tuple[bool, int]] = {}
        for each in chart.transitions:
            if not each.guarded:
                self._unguarded.setdefault((each.source, each.trigger), each)
            elif has_form("weight", each):
                self._first_weights.setdefault((each.source, each.event), each.turn)

    def winner_over(self, transition: Transition, state: Node) -> Transition | None:
        """The row that is always taken instead in `state`, which is its source or inside that."""
        source, event, turn = transition.source, transition.event, transition.turn
        if has_form("weight", transition):  # it has its chance whenever its first rival does
            turn = self._first_weights[source, event]
        for trigger in (transition.trigger, event):
            first = self._unguarded.get((source, trigger))
            if first and first.turn < turn:
                return first
        if not is_inherited(transition):
            return None
        between = (self._unguarded.get((node, event)) for node in state.path[len(source.path) :])
        return next(filter(None, between), None) or self._winner_below(state, event)

    def _winner_below(self, node: Node, event: str) -> Transition | None:
        """A row that, with its like in the other children, leaves nothing for `node` to take."""
        found = None
        for child in node.children:
            found = self._unguarded.get((child, event)) or self._winner_below(child, event)
            if found is None:
                break
        return found
