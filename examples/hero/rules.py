from dataclasses import dataclass, replace

from fsm_games import Actor, Machine

from .table import HERO_TABLE

FRAME = 1 / 60
FULL_CHARGE = 10


@dataclass(frozen=True)
class Hero:
    charge: int = 0
    bombs: int = 0

    def is_charged(self) -> bool:
        return self.charge > FULL_CHARGE

    def empty_charge(self) -> "Hero":
        return replace(self, charge=0)

    def add_charge(self) -> "Hero":
        return replace(self, charge=self.charge + 1)

    def bomb(self) -> "Hero":
        return replace(self, charge=0, bombs=self.bombs + 1)


HERO = Machine(HERO_TABLE, Hero)


def picture(hero: Actor[Hero]) -> tuple[str, str]:
    """The pose and the gear to draw. No picture is ever set: it follows from the states."""
    pose, gear = hero.states
    return str(pose), str(gear)
