"""Random graphs of objects, with sharing, circles and resources, and random changes to them."""

from __future__ import annotations

import copy
import threading
from collections import OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random

import numpy
import pygame

LOCK = threading.Lock()


class Thing:
    friend: Thing | None
    crowd: list[Thing]
    hp = 10  # an instance may come to shadow it

    def __init__(self):
        self.friend, self.crowd, self.bag = None, [], []

    def stir(self, seed):
        for _ in range(3):
            change(self, Random(seed := seed + 1000))

    def stir_and_fail(self, seed):
        self.stir(seed)
        raise ZeroDivisionError


class Slotted(Thing):
    __slots__ = ("mood",)


@dataclass(eq=False)
class Record(Thing):
    friend: Thing | None = None
    crowd: list[Thing] = field(default_factory=list)
    bag: object = field(default_factory=list)


class Mob(Thing, pygame.sprite.Sprite):
    def __init__(self):
        Thing.__init__(self), pygame.sprite.Sprite.__init__(self)
        self.rect = pygame.Rect(0, 0, 1, 1)


def children(value):
    """Each with its label, in an order that does not depend on addresses."""
    if isinstance(value, Thing):
        slots = (
            {"mood": value.mood} if isinstance(value, Slotted) and hasattr(value, "mood") else {}
        )
        own = {name: each for name, each in vars(value).items() if name != "_Sprite__g"}
        return sorted((own | slots).items())
    if isinstance(value, pygame.sprite.Group):
        assert all(value in each.groups() for each in value)
        return list(enumerate(value.sprites()))
    if isinstance(value, pygame.Rect | numpy.ndarray):
        return [("numbers", str(value))]
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, set):
        return list(enumerate(sorted(value)))
    if isinstance(value, Random):
        return [("state", hash(value.getstate()[1]))]
    return list(enumerate(value)) if isinstance(value, list | tuple | deque) else None


def parts(root):
    found, seen = [root], {id(root)}
    for value in found:
        for _, child in children(value):
            if children(child) is not None and (type(child) is tuple or id(child) not in seen):
                seen.add(id(child))
                found.append(child)
    return found


def shape(root):
    """All that a graph holds and shares. It is written apart from the library's own comparison."""
    found = parts(root)
    numbers = {id(each): n for n, each in enumerate(e for e in found if type(e) is not tuple)}

    def told(child):
        return "tuple" if type(child) is tuple else numbers.get(id(child), repr(child))

    return [(type(v), [(label, told(child)) for label, child in children(v)]) for v in found]


def frozen_copy(root):
    return copy.deepcopy(root, {id(LOCK): LOCK})


def plain(root, luck, depth=0):
    """A value that needs no annotation. It may be one that the graph holds already."""
    known = [
        each
        for each in parts(root)
        if type(each) in (list, dict, set, deque, Random, pygame.Rect)
        and not is_a_crowd(root, each)
    ]
    if known and luck.random() < 0.25:
        return luck.choice(known)
    inner = [plain(root, luck, depth + 1) for _ in range(luck.randrange(3) if depth < 2 else 0)]
    return luck.choice(
        [
            luck.randrange(5),
            luck.choice([None, "text", 1.5, True, Fraction(1, 3)]),
            inner,
            tuple(inner),
            deque(inner, luck.choice([None, 4])),
            dict(enumerate(inner)),
            OrderedDict(zip("ba", inner, strict=False)),
            defaultdict(list, zip("xy", inner, strict=False)),
            {luck.randrange(5)},
            Random(luck.random()),
            pygame.Rect(luck.randrange(5), 0, 1, 1),
            pygame.sprite.Group(),
            numpy.arange(4),
        ]
    )


def is_a_crowd(root, value):
    return any(isinstance(each, Thing) and each.crowd is value for each in parts(root))


def change(root, luck, has_resources=False):
    target = luck.choice(parts(root))
    things = [each for each in parts(root) if isinstance(each, Thing)]
    thing = luck.choice([*things, luck.choice([Thing, Slotted, Record])()])
    if isinstance(target, Thing):
        name = luck.choice(["friend", "friend", "hp", "mood", "bag", "gained"])
        if name == "friend":
            target.friend = thing
        elif name != "bag" and name in dict(children(target)) and luck.random() < 0.4:
            delattr(target, name)
        else:
            is_a_resource = has_resources and luck.random() < 0.2
            setattr(target, name, LOCK if is_a_resource else plain(root, luck))
    elif isinstance(target, list | deque):
        if target and luck.random() < 0.3:
            target.pop()
        else:
            target.append(thing if is_a_crowd(root, target) else plain(root, luck))
    elif isinstance(target, dict):
        key = luck.choice(["a", "b", 1])
        target.pop(key) if key in target else target.update({key: plain(root, luck)})
    elif isinstance(target, set):
        target ^= {luck.randrange(5)}
    elif isinstance(target, Random):
        target.random()
    elif isinstance(target, pygame.Rect):
        target.x += 1
    elif isinstance(target, numpy.ndarray):
        target[luck.randrange(len(target))] += 1
    elif isinstance(target, pygame.sprite.Group):
        mobs = [each for each in things if isinstance(each, Mob)]
        mob = luck.choice([*mobs, Mob()])
        target.remove(mob) if mob in target else target.add(mob)


def add_views(root):
    """A view can be rewound, but not copied."""
    root.views = [each[1:] for each in parts(root) if isinstance(each, numpy.ndarray)]


def grown(luck, has_resources=False):
    root = luck.choice([Thing, Slotted, Record])()
    for _ in range(luck.randrange(25)):
        change(root, luck, has_resources)
    return root
