"""Constants, globals and the module `random`, as games use them."""

import functools
import itertools
import logging
import pickle
import queue
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from unittest import mock

import numpy
import pygame
import pytest

from fsm_games import Machine, Row, State, Table, World, always, check_rewind
from fsm_games._core.globals.bytecode import READ_ONLY, read
from fsm_games.analysis import Move, explore, simulate, solve
from fsm_games.players import Game, random_bot, search_bot


class Tile:
    made = 0

    def __init__(self, name="floor"):
        self.name, self.visits = name, 0


TILES, WALL = {"door": Tile("door")}, Tile("wall")
LOG, SCORE, IDS, INBOX, ARRAY = [], Tile(), itertools.count(), queue.Queue(), numpy.zeros(2)
POINTS, PICTURES, COUNT = {"a": 1}, {}, 0


class Hero:
    def __init__(self):
        self.ahead, self.left = [WALL, TILES["door"]], 3

    def is_stopped(self):
        return self.ahead[0] is WALL and TILES["door"] in self.ahead

    def walk(self):
        self.left -= 1


def machine(*updates, kind=Hero, guard=(), **options):
    rows = [
        Row("go", "on", None, conditions=guard, update=["walk", *updates]),
        Row(always(), "on", "end", conditions="left <= 0"),
    ]
    return Machine(Table(["on", State("end", final=True)], rows), kind, **options)


def game(rules, start=None):
    moves = [Move("go"), Move("go", 1)]
    start = start or rules.initial(rules.data_type())
    return Game(rules, start, lambda _: moves, 1, turn=lambda _: 0, scores=lambda e: [e.data.left])


def test_a_constant_is_itself_in_every_copy():
    rules = machine(guard="is_stopped")
    now = rules.start(Hero()).snapshot()
    assert rules.step(rules.step(now, "go"), "go").data.left == 1
    assert now.data.is_stopped() and pickle.loads(pickle.dumps(now)).data.is_stopped()
    assert rules.resume(now).send("go") and len(explore(rules, now)) == 4
    game(rules).submit(rules.start(Hero()), 0, Move("go"))


def by_alias(_hero):
    log = LOG
    log.append(1)


def by_rebinding(_hero):
    global COUNT
    COUNT += 1


def by_class(_hero):
    Tile.made += 1


def by_the_data(hero):
    hero.ahead[0].visits += 1


def by_item(_hero):
    POINTS["a"] += 1


CHANGES = {
    "LOG": (by_alias, lambda: len(LOG)),
    "COUNT": (by_rebinding, lambda: COUNT),
    "Tile.made": (by_class, lambda: Tile.made),
    "visits": (by_the_data, lambda: WALL.visits),
    "POINTS": (by_item, lambda: POINTS["a"]),
    "SCORE": (lambda _: setattr(SCORE, "visits", 5), lambda: SCORE.visits),
    "INBOX": (lambda _: INBOX.put(1), INBOX.qsize),
    "ARRAY": (lambda _: ARRAY.fill(1), ARRAY.sum),
    "IDS": (lambda _: next(IDS) and None, lambda: repr(IDS)),
}
ASKS = {
    "step": lambda rules: rules.step(rules.initial(Hero()), "go"),
    "explore": lambda rules: explore(rules, rules.initial(Hero())),
    "check": lambda rules: game(rules).check(),
    "match": lambda rules: game(rules).match([random_bot], games=2, seed=1),
}


@pytest.mark.parametrize("ask", ASKS)
@pytest.mark.parametrize("name", CHANGES)
def test_a_what_if_that_changes_a_global_is_refused_and_that_is_put_back(name, ask):
    change, look = CHANGES[name]
    if name == "IDS" and sys.version_info >= (3, 14):
        pytest.skip("Python cannot copy a count")
    before = look()
    with pytest.raises(ValueError, match=f"a what-if changed .*{name}"):
        ASKS[ask](machine(lambda hero: change(hero) and None))
    assert look() == before


@pytest.mark.parametrize("name", ["LOG", "COUNT", "Tile.made", "POINTS"])
def test_the_advice_to_ignore_one_works(name):
    with pytest.raises(ValueError, match=rf"ignore=\['{name}'\]"):
        ASKS["step"](machine(CHANGES[name][0]))
    assert ASKS["step"](machine(CHANGES[name][0], ignore=name)).data.left == 2


class Frozen(NamedTuple):
    left: int = 3

    def walk(self):
        LOG.append(self.left)
        return Frozen(self.left - 1)


def test_rules_on_frozen_data_are_watched_at_each_step():
    rules = machine(kind=Frozen)
    for _ in range(2):
        with pytest.raises(ValueError, match="LOG"):
            rules.step(rules.initial(Frozen()), "go")


@functools.lru_cache
def cost(name):
    return POINTS[name]


def harmless(hero):
    logging.getLogger("game").debug("walking")
    print(end="")
    hero.image = PICTURES.setdefault(hero.left, pygame.Surface((1, 1)))
    hero.cost = cost("a") + sum(POINTS.values()) + len(HARMLESS.table.name)


HARMLESS = machine(harmless)


def test_logging_caches_pictures_and_the_machines_own_name_are_harmless():
    assert len(explore(HARMLESS, HARMLESS.initial(Hero()))) == 4
    (world := World()).spawn(HARMLESS, Hero())
    check_rewind(world, lambda world: world.broadcast("go"), saves=False)


@pytest.mark.parametrize("column", ["update", "after", "conditions"])
def test_a_callback_that_is_tied_to_the_live_object_is_refused(column):
    hero = Hero()
    rules = Machine(Table(["on"], [Row("go", "on", None, **{column: hero.walk})]), Hero)
    with pytest.raises(ValueError, match="row 1 .*reaches the live Hero"):
        rules.step(rules.initial(hero), "go")
    assert hero.left == 3


def test_a_what_if_cannot_go_on_from_one_that_changed_the_worlds_data():
    (hero := Hero()).bank = bank = Tile()
    rules = machine(lambda hero: setattr(hero.bank, "visits", 9))
    once = rules.step(World(bank).spawn(rules, hero).snapshot(), "go")
    with pytest.raises(ValueError, match="changed the world's data"):
        rules.step(once, "go")
    assert bank.visits == 0


def test_check_rewind_names_a_global_that_an_effect_changes():
    rules = Machine(Table(["on"], [Row("go", "on", None, after=by_class)]), Hero)
    (world := World()).spawn(rules, Hero())
    with pytest.raises(ValueError, match="Tile.made is in a global"):
        check_rewind(world, lambda world: world.broadcast("go"), saves=False)
    check_rewind(world, lambda world: world.broadcast("go"), saves=False, ignore="Tile.made")


def roll(hero):
    hero.left = -random.randint(1, 6)


def roll_by_numpy(hero):
    hero.left = -int(numpy.random.randint(1, 7))


@pytest.mark.parametrize("update", [roll, roll_by_numpy])
def test_a_seed_covers_the_shared_dice_and_exact_analysis_refuses_them(update):
    rules, state = machine(update), random.getstate()
    start, reward = rules.initial(Hero()), lambda end: end.data.left
    with ThreadPoolExecutor(2) as pool:
        means = {
            simulate(rules, start, None, reward, games=99, seed=1, executor=each).mean
            for each in (None, None, pool)
        }
    assert len(means) == 1 and -4 < min(means) < -3 and random.getstate() == state
    with pytest.raises(ValueError, match="module .*random"):
        solve(rules, start, None, reward)


class Shuffled(Hero):
    def __init__(self):
        self.left, self.card = 1, random.choice([0, -1])

    def walk(self):
        self.left = self.card


def test_a_report_needs_a_new_deal_for_each_game():
    rules = machine(kind=Shuffled)
    with pytest.raises(ValueError, match="start=lambda"):
        game(rules).match([random_bot], games=9, seed=1)
    fair = game(rules, lambda: rules.initial(Shuffled()))
    means = {fair.match([random_bot], games=200, seed=1).by_seat[0].mean for _ in range(2)}
    assert len(means) == 1 and -0.65 < min(means) < -0.35


def test_bots_on_threads_neither_refuse_nor_undo_a_running_game():
    history, tally = [], Tile()

    def reads_them(hero):
        seen = history
        hero.seen = bool(seen) + tally.visits * 0

    cards, stop = game(machine(reads_them)), threading.Event()
    start = cards._rules.start

    def run_the_game():
        while not stop.wait(0.0005):
            history.append(1)
            tally.visits += 1

    with ThreadPoolExecutor(3) as pool:
        pool.submit(run_the_game)
        bot, moves = search_bot(cards, simulations=200), cards.legal(start)
        thinking = [pool.submit(bot, start, moves, random.Random(n)) for n in range(2)]
        try:
            assert all(each.result() in moves for each in thinking)
        finally:
            stop.set()
    assert len(history) == tally.visits > 0


@pytest.mark.parametrize(
    ("source", "depth"),
    [
        ("X[k] > 3", READ_ONLY),
        ("k in X", READ_ONLY),
        ("k + X[k]['cost']", READ_ONLY),
        ("k(X[k])", 1),
        ("[each for each in X]", 1),
        ("sorted(zip(k.a, X))", 1),
        ("X.get(k)", 1),
        ("X.append(k)", 0),
        ("X[k].append(k)", 1),
        ("k(1, X)", 0),
        ("(X if k else k).clear()", 0),
    ],
)
def test_the_depth_to_which_code_only_reads_a_global(source, depth):
    uses = read(eval(f"lambda k: {source}").__code__).uses
    assert [each.depth for each in uses if each.name == "X"] == [depth]


def test_magic_mocks_in_the_data_and_in_its_class_do_not_breed():
    class Door:
        def is_free(self): ...

    (door := Door()).bell = bell = mock.MagicMock()
    machine = Machine(Table(["a"], [Row("go", "a", None, conditions="is_free")]), Door)
    with mock.patch.object(Door, "is_free", return_value=True):
        actor = machine.start(door)
        before = actor.snapshot()
        assert actor.send("go") and machine.step(before, "go").state == "a"
    actor.restore(before)
    assert door.bell is bell and not vars(bell)["_mock_children"]
