"""Our `transitions.Transition`: one row, as it applies in one leaf."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import transitions

from .._table.chart import Link, Node
from .callbacks import DATA, DATA_AND_PAYLOAD
from .routes import Route, Router

if TYPE_CHECKING:
    from .actor import Actor


class RowCalls(NamedTuple):
    """A row's callbacks, by number. A guard comes with the answer that refuses the row."""

    prepare: tuple[int, ...]
    guards: tuple[tuple[int, bool], ...]
    before: tuple[int, ...]
    updates: tuple[int, ...]
    after: tuple[int, ...]


class Transition(transitions.Transition):
    # The three ways to call a callback are spelt out at each place below. A helper would add a
    # call to each callback, and calls are most of what a step costs.

    def __init__(
        self, *stock: Any, link: Link, leaf: Node, calls: RowCalls, router: Router
    ) -> None:
        super().__init__(*stock)
        self.link = link
        self.state = link.source
        self.router = router
        self.preparing, self.guards, self._before, self.updates, self._after = calls
        self._route = route = router.fixed_route(link, leaf)
        self._leaving = calls.before + route.exits if route else ()
        self._arriving = route.entries + calls.after if route else ()
        self._only_lane = leaf.path[0].width == 1
        # With regions, several active leaves may offer this same row.
        self.shared = self.state.width > 1
        self.in_later_lane = leaf.lane != self.state.lane

    def passes(self, actor: Actor[Any], payload: object) -> bool:
        """Run `prepare`, then judge the guards."""
        calls = actor._calls
        data = actor._data
        if self.preparing:
            run_effects(self.preparing, actor, payload)
        for number, refusal in self.guards:
            guard, style = calls[number]
            if style == DATA:
                verdict = guard(data)
            else:
                verdict = guard(data if style == DATA_AND_PAYLOAD else actor, payload)
            if refusal if verdict else not refusal:
                return False
        return True

    def execute(self, actor: Actor[Any], payload: object) -> Route:  # type: ignore[override]
        """Fire the row. Unlike the stock method, this comes after the guards were judged."""
        route = self._route
        if route is None:
            route = self.router.route_now(self.link, actor._lanes, actor._memory, actor._loop.now)
            leaving, arriving = self._before + route.exits, route.entries + self._after
        else:
            leaving, arriving = self._leaving, self._arriving
        if leaving:
            run_effects(leaving, actor, payload)
        if self.updates:
            self._update(actor, payload)
        if route.lanes:
            if self._only_lane:
                actor._lanes = route.lanes
            else:
                _switch_lanes(actor, route)
            if route.remember is not None:
                actor._memory = route.remember(actor._memory, actor._loop.now)
        for number in arriving:
            effect, style = actor._calls[number]
            if style == DATA:
                effect(actor._data)
            else:
                effect(actor._data if style == DATA_AND_PAYLOAD else actor, payload)
        if actor._trace is not None:
            actor._trace.fired.append((self.link, route))
        return route

    def _update(self, actor: Actor[Any], payload: object) -> None:
        for number in self.updates:
            update, style = actor._calls[number]
            old = actor._data
            if style == DATA:
                new = update(old)
            else:
                new = update(old if style == DATA_AND_PAYLOAD else actor, payload)
            if new is None:
                name = actor._machine._engine.row_callbacks.name_of(number)
                raise TypeError(
                    f"{self.link.place}: update {name!r} returned None; it must return the new "
                    "data (to change mutable data in place, use an effect such as `after`)"
                )
            actor._data = new
            if type(new) is not type(old):
                actor._bind_callbacks()


def run_effects(numbers: tuple[int, ...], actor: Actor[Any], payload: object) -> None:
    for number in numbers:
        effect, style = actor._calls[number]
        if style == DATA:
            effect(actor._data)
        else:
            effect(actor._data if style == DATA_AND_PAYLOAD else actor, payload)


def _switch_lanes(actor: Actor[Any], route: Route) -> None:
    # The lanes are a list until the step commits, so that n regions cost n, not n squared.
    lanes = actor._lanes
    if not isinstance(lanes, list):
        lanes = actor._lanes = list(lanes)
    lanes[route.first_lane : route.first_lane + len(route.lanes)] = route.lanes
