"""What it costs to keep all of an ordinary object, which is the default."""

import copy
from collections.abc import Callable, Iterator

import pygame

from fsm_games import Machine, Row, Table, World, timeout

from .footprint import memory_of
from .saves import compared
from .timing import Figure, ratio

PICTURE = pygame.Surface((8, 8))
KEPT_FRAMES = 600


class Level:
    def __init__(self) -> None:
        self.score, self.bats = 0, pygame.sprite.Group()


class Bat(pygame.sprite.Sprite):
    def __init__(self, level: Level, number: int) -> None:
        super().__init__(level.bats)
        self.level, self.image, self.rect = level, PICTURE, PICTURE.get_rect()
        self.velocity, self.loot = pygame.Vector2(1, number), ["wing"]
        self.health, self.prey = 3, None

    def saved(self) -> tuple[object, ...]:
        copies = self.rect.copy(), self.velocity.copy(), self.loot.copy()
        return self, self.image, self.health, self.prey, *copies


class Rummy:
    def __init__(self) -> None:
        cards = [rank + suit for rank in "A23456789TJQK" for suit in "CDHS"]
        self.hands, self.stock, self.pile, self.turn = [cards[:7], cards[7:14]], cards[14:], [], 0

    def exchange(self) -> None:
        hand = self.hands[self.turn]
        hand.append(self.stock.pop())
        self.stock.insert(0, hand.pop(0))
        self.turn = 1 - self.turn


BAT = Machine(Table(["hanging"], [Row(timeout(2), "hanging", "=")]), Bat)
RUMMY = Machine(
    Table(
        ["playing"],
        [
            Row("by_update", "playing", None, update="exchange"),
            Row("by_effect", "playing", None, after="exchange"),
        ],
    ),
    Rummy,
    runner="compiled",
)


def cave(size: int) -> World:
    world = World(level := Level())
    for number in range(size):
        world.spawn(BAT, Bat(level, number))
    return world


def bytes_of(times: int, snapshot: Callable[[], object]) -> int:
    return memory_of(lambda: [snapshot() for _ in range(times)])[0]


def sprites(rounds: int) -> Iterator[Figure]:
    world, large = cave(1_000), cave(10_000)

    def by_hand() -> object:
        return world.data.score, [bat.saved() for bat in world.data.bats]

    what = "`world.snapshot()` of 1,000 pygame sprites"
    yield ratio(f"{what}: cost, against by hand", compared(rounds, world.snapshot, by_hand))
    held = bytes_of(KEPT_FRAMES, world.snapshot)
    yield ratio(f"{KEPT_FRAMES} of those snapshots", held / 1e6, " MB")
    yield ratio("That memory, against by hand", held / bytes_of(KEPT_FRAMES, by_hand))
    what = "A snapshot of 1,000 to 10,000 such sprites"
    yield ratio(f"{what}: time", compared(rounds, large.snapshot, world.snapshot))
    yield ratio(f"{what}: memory", bytes_of(5, large.snapshot) / bytes_of(5, world.snapshot))


def cards(rounds: int) -> Iterator[Figure]:
    rummy, actor = Rummy(), RUMMY.start(Rummy())
    start = RUMMY.initial(rummy)
    works = {
        "`step`": lambda: RUMMY.step(start, "by_update"),
        "A reading of `snapshot.data`": lambda: start.data,
        "A `send` with an update": lambda: actor.send("by_update"),
        "A `send` with an effect": lambda: actor.send("by_effect"),
    }
    for name, work in works.items():
        cost = compared(rounds, work, lambda: copy.deepcopy(rummy).exchange())
        yield ratio(f"{name}, on a card game's class: cost, against `deepcopy` and the call", cost)


def figures(rounds: int) -> Iterator[Figure]:
    yield from sprites(rounds)
    yield from cards(rounds)
