from dataclasses import dataclass, replace

from fsm_games import Machine, Snapshot

from .table import FIGHT_TABLE, MONSTER_TABLE

CLAW_DAMAGE = 10
FIRE_DAMAGE = 25
YOUR_HEALTH = 80


@dataclass(frozen=True)
class Monster:
    hp: int = 100
    full_hp: int = 100
    damage_dealt: int = 0

    def feels(self, damage: int) -> bool:
        return damage > 0

    def is_wounded(self) -> bool:
        return 2 * self.hp <= self.full_hp

    def is_slain(self) -> bool:
        return self.hp <= 0

    def hurt(self, damage: int) -> "Monster":
        return replace(self, hp=max(0, self.hp - damage))

    def claw(self) -> "Monster":
        return replace(self, damage_dealt=self.damage_dealt + CLAW_DAMAGE)

    def breathe_fire(self) -> "Monster":
        return replace(self, damage_dealt=self.damage_dealt + FIRE_DAMAGE)


MONSTER = Machine(MONSTER_TABLE, Monster)
UNHURT = MONSTER.initial(Monster())


@dataclass(frozen=True)
class Fight:
    monster: Snapshot[Monster] = UNHURT

    @property
    def your_hp(self) -> int:
        return max(0, YOUR_HEALTH - self.monster.data.damage_dealt)

    def monster_is_dead(self) -> bool:
        return self.monster.done

    def you_are_down(self) -> bool:
        return self.your_hp == 0

    def strike(self, damage: int) -> "Fight":
        return Fight(MONSTER.step(self.monster, "hit", damage))

    def answer(self) -> "Fight":
        return Fight(MONSTER.step(self.monster, "act"))


FIGHT = Machine(FIGHT_TABLE, Fight)
