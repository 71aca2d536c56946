"""The hero's surroundings: plain movement and collisions, which turn into events. No drawing."""

from dataclasses import dataclass
from random import Random

from fsm_games import Actor, Machine, Row, State, Step, Table, World, tick

from ..monster.rules import MONSTER, Monster
from .rules import HERO, Hero

# Distances are in pixels and times in seconds. Heights go up from the ground.
WIDTH = 640
HEALTH = 150
WALKING_SPEED, JUMPING_SPEED, DIVING_SPEED, SHOT_SPEED, GRAVITY = 220, 640, 900, 560, 1500
REACH, BLAST_RADIUS, BLAST_SECONDS = 34, 80, 0.15
SHOT_DAMAGE, BOMB_DAMAGE, DIVE_DAMAGE = 20, 6, 35
SECONDS_BETWEEN_STRIKES = 1.6
WALKING_POSES = ("standing", "jumping", "diving")
MONSTER_SPEEDS = {"passive": 0, "attacking": 70, "special": 115}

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


@dataclass
class Foe:
    monster: Actor[Monster]
    x: float
    rest: float = 0  # seconds until it can strike again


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
    def __init__(self, luck: Random) -> None:
        self.world = World()
        self.hero = self.world.spawn(HERO, Hero())
        self.hero.listen(self._react)
        self.x, self.y, self.rise = 60.0, 0.0, 0.0
        self.walking, self.facing = 0, 1
        self.weapon_x: float | None = luck.uniform(130, 200)
        self.all_foes = [
            Foe(self.world.spawn(MONSTER, Monster()), x + luck.uniform(-25, 25))
            for x in (330, 450, 570)
        ]
        self.shots: list[Shot] = []
        self.blasts: list[Blast] = []
        self._bombs_seen = 0

    @property
    def foes(self) -> list[Foe]:
        return [foe for foe in self.all_foes if not foe.monster.done]

    @property
    def health(self) -> int:
        return max(0, HEALTH - sum(foe.monster.data.damage_dealt for foe in self.all_foes))

    def advance(self, dt: float) -> None:
        self.world.tick(dt)
        self._walk(dt)
        self._fall(dt)
        self._move_shots(dt)
        for foe in self.foes:
            self._chase(foe, dt)
        for blast in self.blasts:
            blast.age += dt
        self.blasts = [blast for blast in self.blasts if blast.age < BLAST_SECONDS]

    def _react(self, step: Step) -> None:
        """Give the hero's steps their effect on the world. Resuming a state is not entering it."""
        if "jumping" in step.entered:
            self.rise = JUMPING_SPEED
        if "diving" in step.entered:
            self.rise = -DIVING_SPEED
        if "diving" in step.left:
            self._explode(DIVE_DAMAGE)
        if "firing" in step.entered:
            self.shots.append(Shot(self.x + 30 * self.facing, self.y + 30, self.facing))
        if self.hero.data.bombs > self._bombs_seen:
            self._bombs_seen = self.hero.data.bombs
            self._explode(BOMB_DAMAGE)

    def _explode(self, damage: int) -> None:
        self.blasts.append(Blast(self.x))
        for foe in self.foes:
            if abs(foe.x - self.x) < BLAST_RADIUS:
                foe.monster.send("hit", damage)

    def _walk(self, dt: float) -> None:
        if self.walking and self.hero.states[0] in WALKING_POSES:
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

    def _chase(self, foe: Foe, dt: float) -> None:
        foe.rest -= dt
        if abs(foe.x - self.x) >= REACH:
            direction = 1 if self.x > foe.x else -1
            foe.x += direction * MONSTER_SPEEDS[str(foe.monster.state)] * dt
        elif foe.rest <= 0 and self._touches(foe.x):
            foe.rest = SECONDS_BETWEEN_STRIKES
            foe.monster.send("act")
            if foe.monster.is_in("special"):
                self.hero.send("stun")

    def _touches(self, x: float) -> bool:
        return abs(self.x - x) < REACH and self.y < 40


LEVEL = Machine(LEVEL_TABLE, Arena)
