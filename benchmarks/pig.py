"""Two-player Pig, solved from its table and by hand-written value iteration."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from fsm_games import Machine, Row, State, Table
from fsm_games.analysis import Move, solve

from .timing import Figure, ratio

DIE = tuple(Move("die", face, chance=1 / 6) for face in range(1, 7))
CHOICES = (Move("hold"), Move("roll"))


def from_its_table(goal: int) -> float:
    class Pig(NamedTuple):
        first_to_play: bool = True
        mine: int = 0
        theirs: int = 0
        pot: int = 0

        def is_one(self, face: int) -> bool:
            return face == 1

        def wins_with(self, face: int) -> bool:
            return self.mine + self.pot + face >= goal

        def add(self, face: int) -> "Pig":
            return Pig(self.first_to_play, self.mine, self.theirs, self.pot + face)

        def bank(self) -> "Pig":
            return Pig(not self.first_to_play, self.theirs, self.mine + self.pot)

        def lose_pot(self) -> "Pig":
            return Pig(not self.first_to_play, self.theirs, self.mine)

        def forget_scores(self) -> "Pig":
            return Pig(self.first_to_play)

    rows = [
        Row("roll", "deciding", "rolling"),
        Row("hold", "deciding", "deciding", conditions="pot", update="bank"),
        Row("die", "rolling", "deciding", conditions="is_one", update="lose_pot"),
        Row("die", "rolling", "won", conditions="wins_with", update="forget_scores"),
        Row("die", "rolling", "deciding", update="add"),
    ]
    machine = Machine(Table(["deciding", "rolling", State("won", final=True)], rows), Pig)
    return solve(
        machine,
        machine.initial(Pig()),
        lambda now: DIE if now.state == "rolling" else CHOICES,
        lambda end: int(end.data.first_to_play),
        minimize=lambda now: not now.data.first_to_play,
        limit=10_000_000,
        progress=False,
    ).value


def by_hand(goal: int) -> float:
    """Sweep every position, latest first, until no value moves by more than 1e-10."""
    scores = range(goal - 1, -1, -1)
    wins = {(i, j, k): 0.0 for i in scores for j in scores for k in range(goal - i - 1, -1, -1)}
    change = 1.0
    while change > 1e-10:
        change = 0.0
        for (mine, theirs, pot), old in wins.items():
            new = 1 - wins[theirs, mine, 0]
            for face in range(2, 7):
                new += wins.get((mine, theirs, pot + face), 1.0)
            new = max(new / 6, 1 - wins[theirs, mine + pot, 0] if pot else 0)
            wins[mine, theirs, pot] = new
            change = max(change, abs(new - old))
    return wins[0, 0, 0]


def figures(goal: int) -> Iterator[Figure]:
    import resource  # not on Windows

    values, times = [], []
    for way in (from_its_table, by_hand):
        start = time.perf_counter()
        values.append(way(goal))
        times.append(time.perf_counter() - start)
    if abs(values[0] - values[1]) > 1e-8:
        raise SystemExit(f"the two ways do not agree: {values}")
    yield f"Pig to {goal}: the first player's chance", f"{values[0]:.10f}"
    yield ratio("`solve`: time", times[0], " s")
    yield ratio("`solve`: cost, against hand-written value iteration", times[0] / times[1])
    yield ratio(
        "Peak memory of the process",
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
        " GB",
    )
