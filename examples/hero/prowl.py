"""How a monster moves in the arena. Its health and its moods are the monster game's own table."""

from dataclasses import dataclass

from fsm_games import Actor, Machine, Row, State, Table, cooldown, tick, timeout, weight

from ..monster.rules import Monster

SPEEDS = {"passive": 0, "attacking": 90, "special": 140, "dead": 0}  # in pixels a second
LUNGE_SPEED, LUNGE_REACH, LUNGE_WAIT = 400, 100, 2
READY = cooldown(LUNGE_WAIT, "lunge")

# fmt: off
PROWL_TABLE = Table(
    name="prowl",
    states=[
        "watching",
        State("stalking",   on_tick="close_in"),
        State("retreating", on_tick="back_off"),
        State("lunging",    on_enter="aim", on_tick="leap", on_exit="leap"),
        State("gone",       final=True),
    ],
    transitions=[
        Row(timeout(0.2), "watching",   "stalking",   conditions=["speed", weight(3)]),
        Row(timeout(0.2), "watching",   "retreating", conditions=["speed", weight(1)]),
        Row(timeout(0.2), "watching",   "lunging",    conditions=["can_reach", READY, weight(12)]),
        Row(timeout(0.2), "watching",   "="),
        Row(timeout(0.6), "stalking",   "watching"),
        Row(timeout(0.3), "retreating", "watching"),
        Row(timeout(0.2), "lunging",    "watching",   after="strike"),
        Row(tick(),       "*",          "gone",       conditions="monster.done"),
    ],
)
# fmt: on


@dataclass
class Foe:
    monster: Actor[Monster]
    x: float
    hero_x: float = 0  # the arena keeps it up to date
    leap_from: float = 0
    leap_speed: float = 0

    @property
    def speed(self) -> int:
        return SPEEDS[str(self.monster.state)]

    @property
    def facing(self) -> int:
        return 1 if self.hero_x > self.x else -1

    def can_reach(self) -> bool:
        return self.speed > 0 and abs(self.hero_x - self.x) < LUNGE_REACH

    def close_in(self, dt: float) -> None:
        self.x += self.facing * min(self.speed * dt, max(0, abs(self.hero_x - self.x) - 30))

    def back_off(self, dt: float) -> None:
        self.x -= self.facing * self.speed * dt

    def aim(self) -> None:
        self.leap_from = self.x
        self.leap_speed = self.facing * min(LUNGE_SPEED, 4 * abs(self.hero_x - self.x))

    def leap(self, *, elapsed: float) -> None:
        self.x = self.leap_from + self.leap_speed * elapsed

    def strike(self, *, actor: Actor["Foe"]) -> None:
        if actor.world is not None:
            actor.world.data.struck_by(self)


PROWL = Machine(PROWL_TABLE, Foe)
