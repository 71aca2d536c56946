"""The hero's data. It is an ordinary class, whose methods the table names."""

from fsm_games import Actor, Machine

from .table import HERO_TABLE

FRAME = 1 / 60
FULL_CHARGE = 10


class Hero:
    def __init__(self) -> None:
        self.charge = 0
        self.bombs = 0

    def is_charged(self) -> bool:
        return self.charge > FULL_CHARGE

    def empty_charge(self) -> None:
        self.charge = 0

    def add_charge(self) -> None:
        self.charge += 1

    def bomb(self) -> None:
        self.charge = 0
        self.bombs += 1


HERO = Machine(HERO_TABLE, Hero)


def picture(hero: Actor[Hero]) -> tuple[str, str]:
    """The pose and the gear to draw. No picture is ever set: it follows from the states."""
    pose, gear = hero.states
    return str(pose), str(gear)
