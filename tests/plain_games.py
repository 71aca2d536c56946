"""Three games in the style of their usual tutorials. No class has an annotation."""

import enum
import random
from dataclasses import dataclass

import numpy
import pygame

from fsm_games import Machine, Row, Table, World, tick, timeout


def picture(colour):
    (surface := pygame.Surface((4, 4))).fill(colour)
    return surface


# A top-down game

GRASS, CHEST_SHUT, CHEST_OPEN = picture("green"), picture("brown"), picture("yellow")
WEAPONS = {"sword": {"damage": 15}, "axe": {"damage": 20}}


class CameraGroup(pygame.sprite.Group):
    def __init__(self):
        super().__init__()
        self.screen, self.offset = picture("black"), pygame.Vector2()


class Tile(pygame.sprite.Sprite):
    def __init__(self, pos, groups, image=GRASS):
        super().__init__(*groups)
        self.image, self.rect = image, image.get_rect(topleft=pos)
        self.hitbox, self.mask = self.rect.inflate(0, -2), pygame.mask.from_surface(image)


class Timer:
    def __init__(self, func):
        self.func, self.left = func, 2


class Player(pygame.sprite.Sprite):
    def __init__(self, level=None):
        super().__init__(*([level.visible] if level else []))
        self.animations = {"walk": [picture("red"), picture("blue")], "idle": []}
        self.image, self.frame = self.animations["walk"][0], 0
        self.rect, self.level, self.weapon = self.image.get_rect(), level, WEAPONS["sword"]
        self.timers = {"tool": Timer(self.use_tool)}

    def walk(self, dt):
        self.frame += 1
        self.image = self.animations["walk"][self.frame % 2]
        self.rect.x += 1
        self.level.visible.offset.x = self.rect.x
        pygame.sprite.spritecollide(self, pygame.sprite.Group(self), False)

    def use_tool(self):
        self.level.chest.image, self.weapon = CHEST_OPEN, WEAPONS["axe"]
        Tile(self.rect.topleft, [self.level.visible])

    def act(self):
        self.timers["tool"].func()


class Level:
    def __init__(self):
        self.visible, self.walls = CameraGroup(), pygame.sprite.Group()
        for x in range(5):
            Tile((4 * x, 0), [self.visible, self.walls])
        self.chest = Tile((0, 8), [self.visible], CHEST_SHUT)


PLAYER = Machine(
    Table(
        ["walking"],
        [
            Row(tick(), "walking", None, update="walk"),
            Row(timeout(3), "walking", "=", update="act"),
        ],
        name="player",
    ),
    Player,
)


def top_down():
    world = World(level := Level())
    world.spawn(PLAYER, Player(level))
    return world


def look_at_the_level(world):
    sprites = world.data.visible
    shown = sorted((tuple(each.rect), tuple(each.image.get_at((0, 0)))) for each in sprites)
    return shown, tuple(sprites.offset), world[0].data.weapon is WEAPONS["axe"]


# A roguelike

TILE = numpy.dtype([("walkable", bool), ("glyph", "i4"), ("colour", "3B")])
FLOOR = numpy.array((True, 46, (9, 9, 9)), TILE)


class RenderOrder(enum.Enum):
    CORPSE, ACTOR = enum.auto(), enum.auto()


class Fighter:
    def __init__(self, hp):
        self.hp, self.parent = hp, None


class HostileAI:
    def __init__(self, entity):
        self.entity, self.path = entity, [(0, 0)]


class ConfusedAI(HostileAI):
    def __init__(self, entity, previous):
        super().__init__(entity)
        self.previous = previous


def heal(entity):
    entity.fighter.hp += 4


class Entity:
    def __init__(self, game_map, name, use=None):
        self.map, self.name, self.use, self.order = game_map, name, use, RenderOrder.ACTOR
        self.fighter, self.ai = Fighter(10), HostileAI(self)
        self.fighter.parent = self
        game_map.entities.add(self)


class GameMap:
    def __init__(self):
        self.tiles = numpy.full((80, 43), FLOOR, order="F")
        self.explored, self.entities = numpy.zeros((80, 43), bool, order="F"), set()


class Engine:
    def __init__(self):
        self.map, self.turn, self.log, self.dice = GameMap(), 0, [], random.Random(1)
        self.player, self.orc = Entity(self.map, "you"), Entity(self.map, "orc")

    def take_turn(self, dt):
        self.turn += 1
        self.map.explored[self.turn, self.dice.randrange(43)] = True
        self.log.append((f"turn {self.turn}", self.map.tiles["glyph"][0, 0]))
        if self.turn == 3:
            Entity(self.map, "potion", heal).use(self.player)
        if self.turn == 7:
            self.orc.ai, self.orc.order = ConfusedAI(self.orc, self.orc.ai), RenderOrder.CORPSE


def turn_based(kind, name):
    return Machine(Table(["on"], [Row(tick(), "on", None, update="take_turn")], name=name), kind)


ENGINE = turn_based(Engine, "engine")


def roguelike():
    (world := World()).spawn(ENGINE, Engine())
    return world


def look_at_the_dungeon(world):
    engine = world[0].data
    things = sorted(
        (e.name, e.fighter.hp, str(e.order), e.use is heal) for e in engine.map.entities
    )
    seen = engine.map.explored.nonzero()[1].tolist()
    return things, seen, type(engine.orc.ai).__name__, repr(engine.log), str(engine.map.tiles.dtype)


# A card game

Suit = enum.Enum("Suit", "CLUBS DIAMONDS HEARTS SPADES")


@dataclass
class Card:
    rank: int
    suit: Suit


JOKER = Card(0, Suit.CLUBS)


class Deck(list):
    def __init__(self):
        super().__init__([*(Card(rank, suit) for suit in Suit for rank in range(1, 14)), JOKER])
        random.Random(1).shuffle(self)


class Seat:
    def __init__(self, name):
        self.name, self.hand = name, []


class CardTable:
    def __init__(self):
        self.deck, self.seats = Deck(), [Seat("north"), Seat("south")]
        self.current, self.scores = self.seats[0], dict.fromkeys(self.seats, 0)

    def take_turn(self, dt):
        self.current.hand.append(card := self.deck.pop())
        self.scores[self.current] += 50 if card is JOKER else card.rank
        self.current = self.seats[self.current is self.seats[0]]


CARDS = turn_based(CardTable, "cards")


def cards():
    (world := World()).spawn(CARDS, CardTable())
    return world


def look_at_the_cards(world):
    table = world[0].data
    jokers = [each is JOKER for each in table.deck].count(True)
    return [(s.name, repr(s.hand), table.scores[s]) for s in table.seats], len(table.deck), jokers


GAMES = {
    "top_down": (top_down, PLAYER, look_at_the_level),
    "roguelike": (roguelike, ENGINE, look_at_the_dungeon),
    "cards": (cards, CARDS, look_at_the_cards),
}
