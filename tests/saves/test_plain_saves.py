"""A game saves as it is written, and a save is untrusted input."""

import json
import subprocess
import sys
import types
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from uuid import UUID

import attrs
import numpy
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plain_games
from fsm_games import (
    Machine,
    Row,
    SaveError,
    Table,
    World,
    dump_snapshot,
    dump_world,
    load_snapshot,
    load_world,
)
from helpers import ROOT

TURNS = 10
IN_A_NEW_PROCESS = """
import json, sys
from fsm_games import load_world
from plain_games import GAMES
start, machine, look = GAMES[sys.argv[1]]
for text in json.load(sys.stdin):
    (world := load_world(text, [machine], into=start().data)).tick(1)
    print(look(world))
"""


@pytest.mark.parametrize("name", plain_games.GAMES)
def test_a_tutorials_game_saves_and_loads_on_every_turn_here_and_in_a_new_process(name):
    start, machine, look = plain_games.GAMES[name]
    world, saves, looks = start(), [], []
    for _ in range(TURNS):
        saves.append(dump_world(world))
        world.tick(1)
        looks.append(look(world))
    for text, expected in reversed(list(zip(saves, looks, strict=True))):
        load_world(text, [machine], into=world).tick(1)
        assert look(world) == expected
    printed = subprocess.run(
        [sys.executable, "-c", IN_A_NEW_PROCESS, name],
        input=json.dumps(saves),
        capture_output=True,
        text=True,
        cwd=ROOT / "tests",
    )
    assert printed.stdout.splitlines()[-TURNS:] == list(map(str, looks)), printed.stderr


class Box:
    def __init__(self, it=None):
        self.it = it


def machine(kind=Box, update=(), **options):
    return Machine(
        Table(["on"], [Row("go", "on", None, update=update)], name="it"), kind, **options
    )


def reloaded(data):
    rules = machine(type(data))
    return load_snapshot(rules, dump_snapshot(rules, rules.initial(data))).data


@attrs.frozen(cache_hash=True)
class Cell:
    x: int


class Ball(pygame.Rect):
    pass


@pytest.mark.parametrize(
    "value",
    [
        date(2026, 1, 2),
        Decimal("1.10"),
        Path("a/b"),
        UUID(int=1),
        b"\xff",
        range(1, 9, 2),
        types.SimpleNamespace(a=(1,)),
        numpy.arange(4, dtype="uint8"),
        numpy.float32(1.5),
        {Cell(1): Ball(1, 2, 3, 4)},
        pygame.event.Event(pygame.KEYDOWN, key=3),
    ],
    ids=lambda value: type(value).__name__,
)
def test_it_needs_nothing_more(value):
    loaded = reloaded(Box(value)).it
    assert (type(loaded), repr(loaded)) == (type(value), repr(value))


def test_the_keys_that_are_down_are_saved():
    keys = pygame.key.ScancodeWrapper([n == 4 for n in range(512)])
    assert tuple.__eq__(reloaded(Box(keys)).it, keys)


def test_depth_is_no_limit():
    first = last = Box()
    for _ in range(3000):
        last.it = last = Box(first)
    loaded = walker = reloaded(first)
    for _ in range(3001):
        walker = walker.it
    assert walker is loaded and loaded.it is not loaded


@dataclass
class Gambler:
    bank: Box
    stake: int = field(init=False)

    def __post_init__(self):
        self.bank.it, self.stake = self.bank.it - 5, 5

    @cached_property
    def deck(self):
        return list(range(52))


def test_no_post_init_runs_and_a_lazy_deck_stays_as_it_was():
    gambler = Gambler(Box(100))
    del gambler.deck[:2]
    loaded = reloaded(gambler)
    assert (loaded.bank.it, loaded.stake, len(loaded.deck)) == (95, 5, 50)


PROGRAM = """
class Item:
    def __init__(self, power): self.power, self.is_open = power, False
SWORD, CHEST, LOOT = Item({power}), Item(0), {loot}
class Hero:
    def __init__(self): self.bag = [SWORD, CHEST, next(each for each in LOOT if each.power == 1)]
    def open(self): self.bag[1].is_open = self.bag[0] is SWORD and CHEST in self.bag and bool(LOOT)
"""


@pytest.fixture
def run_program(monkeypatch):
    def run(name="game", power=10, loot="[Item(1), Item(2)]"):
        monkeypatch.setitem(sys.modules, name, module := types.ModuleType(name))
        exec(PROGRAM.format(power=power, loot=loot), vars(module))
        rules = machine(module.Hero, "open")
        return module, rules, World().spawn(rules, module.Hero())

    return run


def test_a_constant_loads_as_itself_after_it_was_rebalanced_reordered_and_moved(run_program):
    _, rules, hero = run_program()
    text = dump_snapshot(rules, hero.snapshot())
    game, rules, _ = run_program("moved", power=12, loot="[Item(2), Item(1)]")
    assert load_snapshot(rules, text).data.bag == [game.SWORD, game.CHEST, game.LOOT[1]]
    assert game.SWORD.power == 12


@pytest.mark.parametrize("whole_world", [False, True])
def test_a_global_that_play_changes_loads_as_it_was_saved(run_program, whole_world):
    def save(rules, hero):
        return dump_world(hero.world) if whole_world else dump_snapshot(rules, hero.snapshot())

    def load(rules, hero, text):
        if whole_world:
            return load_world(text, [rules], into=hero.world)
        return hero.restore(load_snapshot(rules, text))

    game, rules, hero = run_program()
    shut = save(rules, hero)
    hero.send("go")
    opened = save(rules, hero)
    load(rules, hero, shut)
    assert hero.data.bag[1] is game.CHEST and not game.CHEST.is_open
    game, rules, hero = run_program()
    load(rules, hero, opened)
    assert hero.data.bag[1] is game.CHEST and game.CHEST.is_open


def test_a_class_that_has_moved_can_be_renamed():
    rules = machine()
    text = dump_snapshot(rules, rules.initial(Box(Box()))).replace(f"{__name__}:Box", "old:Carton")
    with pytest.raises(SaveError, match="no class of your own is named 'Carton'"):
        load_snapshot(rules, text)
    assert type(load_snapshot(rules, text, {"old:Carton": f"{__name__}:Box"}).data.it) is Box


def unnamed():
    pass


def test_one_refusal_has_each_kind_of_reason_once_and_its_advice_works():
    box = Box([lambda: 1 for _ in range(50)])
    box.call, box.inner = unnamed, Box(complex)
    with pytest.raises(SaveError) as refusal:
        reloaded(box)
    _, *reasons = str(refusal.value).splitlines()
    assert [each.rpartition("ignore=")[2] for each in reasons] == [
        "['it']",
        "['call']",
        "['Box.it']",
    ]
    listed = type("Listed", (Box,), {"uses": [unnamed]})
    assert "uses = [unnamed]" in reasons[1] and reloaded(listed(unnamed)).it is unnamed


class Painted(pygame.sprite.Sprite):
    def __init__(self):
        super().__init__()
        self.image = plain_games.picture("red")


def test_a_picture_that_cannot_be_found_again_asks_for_on_load():
    rules, world = machine(Painted), World()
    world.spawn(rules, Painted()).data.image = green = plain_games.picture("green")
    with pytest.raises(SaveError, match="image: it showed a picture.*on_load"):
        load_world(text := dump_world(world), [rules])
    assert load_world(text, [rules], on_load=lambda it: setattr(it, "image", green))[0].data.image


class Doomed:
    def __del__(self):
        pass


JUNK = [
    "subprocess:Popen", "os:system", "builtins:eval", "this:s", f"{__name__}:Doomed", "Doomed",
    f"{__name__}:unnamed", "plain_games:picture.__globals__", "__init__", "__class__", "ndarray",
    "", 0, -1, 10**9, None, [], {}, {"$see": 0}, {"$class": "pygame.sprite:Group", "value": {}},
]  # fmt: skip


def marks(document):
    items = document.items() if type(document) is dict else enumerate(document)
    for key, each in items:
        if str(key)[0] == "$" or key in ("of", "in", "frame", "dtype", "shape", "zlib", "class"):
            yield document, key
        if type(each) in (list, dict):
            yield from marks(each)


@given(st.sampled_from(list(plain_games.GAMES)), st.sampled_from(JUNK), st.randoms())
def test_whatever_is_edited_nothing_is_imported_and_a_refused_load_changes_nothing(
    name, junk, dice
):
    start, rules, look = plain_games.GAMES[name]
    world = start()
    [world.tick(1) for _ in range(7)]
    document = json.loads(dump_world(world))
    holder, key = dice.choice(list(marks(document)))
    holder[key] = junk
    world.tick(1)
    before, modules = look(world), set(sys.modules)
    try:
        load_world(json.dumps(document), [rules], into=world)
    except SaveError:
        assert look(world) == before
    else:
        assert not any(each in str(junk) for each in ("Popen", "system", "eval")) or key not in (
            "$class", "$method"
        )  # fmt: skip
    assert "this" not in set(sys.modules) - modules


def test_a_save_of_millions_of_empty_lists_is_refused_before_it_is_read():
    rules = machine()
    text = dump_snapshot(rules, rules.initial(Box("X"))).replace('"X"', f"[{'[],' * 6_000_000}[]]")
    with pytest.raises(SaveError, match="over 5,000,000 lists"):
        load_snapshot(rules, text)


class Dealer:
    def __init__(self):
        self.hands = [HAND.initial()]


HAND = Machine(Table(["empty"], [["draw", "empty", None]], name="a hand with no data"))


def test_a_snapshot_inside_the_data_needs_no_annotation():
    machine = Machine(Table(["open"], [["deal", "open", None]]), Dealer)
    loaded = load_snapshot(machine, dump_snapshot(machine, machine.initial(Dealer())))
    assert loaded.data.hands == [HAND.initial()]
