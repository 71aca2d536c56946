"""Every position of a two-jug puzzle, by `explore` and by a hand-written breadth-first search."""

from collections import deque
from dataclasses import dataclass

from fsm_games import Machine, Row, Table
from fsm_games.analysis import Move, explore

from .timing import Contender

SMALL, LARGE = 499, 701
EXPLORE, BY_HAND = "explore", "hand-written search"


@dataclass(frozen=True)
class Jugs:
    small: int = 0
    large: int = 0

    def fill_small(self) -> "Jugs":
        return Jugs(SMALL, self.large)

    def fill_large(self) -> "Jugs":
        return Jugs(self.small, LARGE)

    def empty_small(self) -> "Jugs":
        return Jugs(0, self.large)

    def empty_large(self) -> "Jugs":
        return Jugs(self.small, 0)

    def pour_into_large(self) -> "Jugs":
        amount = min(self.small, LARGE - self.large)
        return Jugs(self.small - amount, self.large + amount)

    def pour_into_small(self) -> "Jugs":
        amount = min(self.large, SMALL - self.small)
        return Jugs(self.small + amount, self.large - amount)


ACTIONS = [name for name in vars(Jugs) if name.startswith(("fill", "empty", "pour"))]
DATACLASS_MOVES = {name: getattr(Jugs, name) for name in ACTIONS}
# The same game on bare tuples: the cheapest data there is, so the hardest case for a library.
TUPLE_MOVES = {
    "fill_small": lambda jugs: (SMALL, jugs[1]),
    "fill_large": lambda jugs: (jugs[0], LARGE),
    "empty_small": lambda jugs: (0, jugs[1]),
    "empty_large": lambda jugs: (jugs[0], 0),
    "pour_into_large": lambda jugs: (max(0, sum(jugs) - LARGE), min(LARGE, sum(jugs))),
    "pour_into_small": lambda jugs: (min(SMALL, sum(jugs)), max(0, sum(jugs) - SMALL)),
}


def _repeating(search, positions) -> Contender:
    def run(times: int) -> None:
        for _ in range(times):
            search()

    return Contender(run, lambda: frozenset(positions(search())))


def contenders(on_tuples: bool) -> dict[str, Contender]:
    updates, start = (TUPLE_MOVES, (0, 0)) if on_tuples else (DATACLASS_MOVES, Jugs())
    rows = [
        Row(name, "pouring", None, update=updates[name] if on_tuples else name) for name in updates
    ]
    machine = Machine(Table(["pouring"], rows), type(start))
    moves = tuple(Move(name) for name in updates)

    def by_hand() -> dict:
        ways_in, waiting = {start: None}, deque([start])
        while waiting:
            jugs = waiting.popleft()
            for name, update in updates.items():
                after = update(jugs)
                if after not in ways_in:
                    ways_in[after] = jugs, name
                    waiting.append(after)
        return ways_in

    return {
        EXPLORE: _repeating(
            lambda: explore(machine, machine.initial(start), lambda _: moves, progress=False),
            lambda graph: (snapshot.data for snapshot in graph),
        ),
        BY_HAND: _repeating(by_hand, iter),
    }
