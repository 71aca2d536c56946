"""A guard as an expression, and the same guard as a method."""

from collections.abc import Iterator

from fsm_games import Machine, Row, Table

from .timing import Contender, Figure, race, ratio


class Buyer:
    def __init__(self) -> None:
        self.gold = 12
        self.cursed = True

    def can_buy(self) -> bool:
        return self.gold >= 10 and not self.cursed


def judging(guard: str, copies: int) -> Contender:
    """The guard is judged `copies` times in one event, so that little else is in the time."""
    rows = [Row("buy", "shop", None, unless=[guard] * copies)]
    actor = Machine(Table(["shop"], rows), Buyer, runner="compiled").start(Buyer())

    def run(times: int) -> None:
        for _ in range(times):
            actor.send("buy")

    return Contender(run, lambda: actor.send("buy"))


def figures(rounds: int) -> Iterator[Figure]:
    expression = "gold >= 10 and not cursed"
    times = race({guard: judging(guard, 100) for guard in (expression, "can_buy")}, rounds)
    work = f"The guard `{expression}`: cost, against a method"
    yield ratio(work, times[expression] / times["can_buy"])
