"""The hero's surroundings: plain movement and collisions, which turn into events. No drawing."""

from dataclasses import dataclass
from random import Random

from fsm_games import Actor, Machine, Row, State, Step, Table, World, always, tick

from ..monster.rules import MONSTER, Monster
from .prowl import PROWL, Foe
from .rules import Hero
from .table import HERO_TABLE

# Distances are in pixels and times in seconds. Heights go up from the ground.
WIDTH = 640
HEALTH = 150
WALKING_SPEED, JUMPING_SPEED, DIVING_SPEED, SHOT_SPEED, GRAVITY = 220, 640, 900, 560, 1500
REACH, BLAST_RADIUS, BLAST_SECONDS = 34, 80, 0.15
SHOT_DAMAGE, BOMB_DAMAGE, DIVE_DAMAGE = 20, 6, 35
SLOW_MOTION = 0.3

# fmt: off
LEVEL_TABLE = Table(
    name="hero level",
    ignore_invalid_triggers=True,
    states=[
        State("playing", on_tick="advance"),
        "paused",
        State("won", final=True),
        State("lost", final=True),
    ],
    transitions=[
        Row("pause", "playing", "paused"),
        Row("pause", "paused",  "playing"),
        Row(tick(),  "playing", "won",    unless="foes"),
        Row(tick(),  "playing", "lost",   unless="health"),
    ],
)
# fmt: on


def set_off_bomb(_hero: Hero, *, actor: Actor[Hero]) -> None:
    if actor.world is not None:
        actor.world.data.explode(BOMB_DAMAGE)


# The hero's own table knows of no arena, so here its bomb gains an effect.
BOMB = Row(always(), "ducking", None, conditions="is_charged", update="bomb", after=set_off_bomb)
ARENA_HERO = Machine(HERO_TABLE.extend(replace=[BOMB]), Hero)


@dataclass
class Shot:
    x: float
    y: float
    direction: int


@dataclass
class Blast:
    x: float
    age: float = 0


class Arena:
    def __init__(self, rng: Random) -> None:
        self.world = World(self, seed=rng.getrandbits(32))
        self.hero = self.world.spawn(ARENA_HERO, Hero())
        self.hero.listen(self._react)
        self.x, self.y, self.rise = 60.0, 0.0, 0.0
        self.walking, self.facing = 0, 1
        self.weapon_x: float | None = rng.uniform(130, 200)
        self.all_foes = [
            Foe(self.world.spawn(MONSTER, Monster()), x + rng.uniform(-25, 25))
            for x in (330, 450, 570)
        ]
        self.shots: list[Shot] = []
        self.blasts: list[Blast] = []
        self.prowlers = [self.world.spawn(PROWL, foe) for foe in self.all_foes]
        self.is_slowed = False

    @property
    def foes(self) -> list[Foe]:
        return [foe for foe in self.all_foes if not foe.monster.done]

    @property
    def health(self) -> int:
        return max(0, HEALTH - sum(foe.monster.data.damage_dealt for foe in self.all_foes))

    def advance(self, dt: float) -> None:
        for foe in self.foes:
            foe.x, foe.hero_x = min(max(foe.x, 20), WIDTH - 20), self.x
        self.world.tick(dt)
        self._walk(dt)
        self._fall(dt)
        self._move_shots(dt)
        for blast in self.blasts:
            blast.age += dt
        self.blasts = [blast for blast in self.blasts if blast.age < BLAST_SECONDS]

    def toggle_slow_motion(self) -> None:
        self.is_slowed = not self.is_slowed
        for prowler in self.prowlers:
            prowler.speed = SLOW_MOTION if self.is_slowed else 1

    def _react(self, step: Step) -> None:
        """Give the hero's steps their effect on the world. Resuming a state is not entering it."""
        if "jumping" in step.entered:
            self.rise = JUMPING_SPEED
        if "diving" in step.entered:
            self.rise = -DIVING_SPEED
        if "diving" in step.left:
            self.explode(DIVE_DAMAGE)
        if "firing" in step.entered:
            self.shots.append(Shot(self.x + 30 * self.facing, self.y + 30, self.facing))

    def explode(self, damage: int) -> None:
        self.blasts.append(Blast(self.x))
        for foe in self.foes:
            if abs(foe.x - self.x) < BLAST_RADIUS:
                foe.monster.send("hit", damage)

    def _walk(self, dt: float) -> None:
        if self.walking and self.hero.has_tag("mobile"):
            self.facing = self.walking
            self.x = min(max(self.x + self.walking * WALKING_SPEED * dt, 20), WIDTH - 20)
        if self.weapon_x is not None and self._touches(self.weapon_x):
            self.weapon_x = None
            self.hero.send("equip")

    def _fall(self, dt: float) -> None:
        if self.y == 0 and self.rise == 0:
            return
        self.y += self.rise * dt
        self.rise -= GRAVITY * dt
        if self.y <= 0:
            self.y = self.rise = 0
            self.hero.send("land")

    def _move_shots(self, dt: float) -> None:
        flying = []
        for shot in self.shots:
            shot.x += shot.direction * SHOT_SPEED * dt
            struck = [foe for foe in self.foes if abs(foe.x - shot.x) < 22 and shot.y < 50]
            if struck:
                struck[0].monster.send("hit", SHOT_DAMAGE)
            elif 0 < shot.x < WIDTH:
                flying.append(shot)
        self.shots = flying

    def struck_by(self, foe: Foe) -> None:
        if self._touches(foe.x) and not foe.monster.done:
            foe.monster.send("act")
            if foe.monster.is_in("special"):
                self.hero.send("stun")

    def _touches(self, x: float) -> bool:
        return abs(self.x - x) < REACH and self.y < 40


LEVEL = Machine(LEVEL_TABLE, Arena)
