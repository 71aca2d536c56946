"""Our `transitions.Transition`: one row, as it applies in one leaf."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import transitions

from .._table.chart import Link, Node
from .callbacks import ACTOR, DATA, Guards, invoke
from .routes import Route, Router

if TYPE_CHECKING:
    from .actor import Actor


class RowCalls(NamedTuple):
    """A row's callbacks, by number."""

    test: int | None  # runs `prepare` and judges all the guards
    guards: Guards
    before: tuple[int, ...]
    updates: tuple[int, ...]
    after: tuple[int, ...]


class Transition(transitions.Transition):
    # Calls are most of what a step costs. So where every event passes, here and in the loops that
    # select rows, a callback is called in place, and not through `invoke`.

    def __init__(
        self, *stock: Any, link: Link, leaf: Node, calls: RowCalls, router: Router
    ) -> None:
        super().__init__(*stock)
        self.link = link
        self.state = link.source
        self.router = router
        self.test, self.guards, self._before, self.updates, self._after = calls
        self._route = route = router.fixed_route(link, leaf)
        self._leaving = calls.before + route.exits if route else ()
        self._arriving = route.entries + calls.after if route else ()
        self._only_lane = leaf.path[0].width == 1
        # With regions, several active leaves may offer this same row.
        self.shared = self.state.width > 1
        self.in_later_lane = leaf.lane != self.state.lane

    def passes(self, actor: Actor[Any], payload: object) -> bool:
        return self.test is None or bool(invoke(self.test, actor, payload))

    def execute(self, actor: Actor[Any], payload: object) -> Route:  # type: ignore[override]
        """Fire the row. Unlike the stock method, this comes after the guards were judged."""
        route = self._route
        if route is None:
            route = self.router.route_now(self.link, actor._lanes, actor._memory, actor._loop.now)
            leaving, arriving = self._before + route.exits, route.entries + self._after
        else:
            leaving, arriving = self._leaving, self._arriving
        if leaving:
            for number in leaving:
                invoke(number, actor, payload)
        if self.updates:
            for number in self.updates:
                old = actor._data
                call, style = actor._calls[number]
                new = (
                    call(old) if style is DATA else call(actor if style is ACTOR else old, payload)
                )
                actor._data = new
                if type(new) is not type(old) or new is None:
                    self._change_data_class(actor, number)
        if route.lanes:
            if self._only_lane:
                actor._lanes = route.lanes
            else:
                # The lanes are a list until the step commits, so n regions cost n, not n squared.
                lanes = actor._lanes
                if type(lanes) is not list:
                    lanes = actor._lanes = [*lanes]
                lanes[route.span] = route.lanes
            if route.remember is not None:
                actor._memory = route.remember(actor._memory, actor._loop.now)
        if arriving:
            data = actor._data
            for number in arriving:
                call, style = actor._calls[number]
                call(data) if style is DATA else call(actor if style is ACTOR else data, payload)
        if actor._trace is not None:
            actor._trace.fired.append((self.link, route))
        return route

    def _change_data_class(self, actor: Actor[Any], update: int) -> None:
        if actor._data is None:
            name = actor._machine._callbacks.name_of(update)
            raise TypeError(
                f"{self.link.place}: update {name!r} returned None; it must return the new "
                "data (to change mutable data in place, use an effect such as `after`)"
            )
        actor._bind_callbacks()
