"""A monster, and a fight against one. Both are ordinary classes, whose methods the tables name."""

from fsm_games import Machine, Snapshot

from .table import FIGHT_TABLE, MONSTER_TABLE

CLAW_DAMAGE = 10
FIRE_DAMAGE = 25
YOUR_HEALTH = 80


class Monster:
    def __init__(self, hp: int = 100, full_hp: int = 100) -> None:
        self.hp, self.full_hp = hp, full_hp
        self.damage_dealt = 0

    # Guards

    def feels(self, damage: int) -> bool:
        return damage > 0

    def is_wounded(self) -> bool:
        return 2 * self.hp <= self.full_hp

    def is_slain(self) -> bool:
        return self.hp <= 0

    # Updates

    def hurt(self, damage: int) -> None:
        self.hp = max(0, self.hp - damage)

    def claw(self) -> None:
        self.damage_dealt += CLAW_DAMAGE

    def breathe_fire(self) -> None:
        self.damage_dealt += FIRE_DAMAGE


MONSTER = Machine(MONSTER_TABLE, Monster)


class Fight:
    monster: Snapshot[Monster]  # its state and its data: this is how one machine holds another

    def __init__(self) -> None:
        self.monster = MONSTER.initial(Monster())

    @property
    def your_hp(self) -> int:
        return max(0, YOUR_HEALTH - self.monster.data.damage_dealt)

    # Guards

    def monster_is_dead(self) -> bool:
        return self.monster.done

    def you_are_down(self) -> bool:
        return self.your_hp == 0

    # Updates

    def strike(self, damage: int) -> None:
        self.monster = MONSTER.step(self.monster, "hit", damage)

    def answer(self) -> None:
        self.monster = MONSTER.step(self.monster, "act")


FIGHT = Machine(FIGHT_TABLE, Fight)
