"""A failed step is undone wholly or not at all, and says which."""

import ctypes
import warnings

import pygame
import pytest

from fsm_games import Machine, Row, Table, World, tick
from fsm_games.analysis import Move
from fsm_games.players import Game
from helpers import boom

RUNNERS = pytest.mark.parametrize("runner", [None, "compiled"])
THEFTS = []


class Thief:
    def __init__(self, town):
        self.town, self.bag, self.rect, self.tries = town, ["gem"], pygame.Rect(0, 0, 1, 1), 0
        town.append(self)

    def rob(self):
        self.bag.append(self.town[-1].bag.pop())
        self.rect.x += 1
        THEFTS.append(1)


def thieves(count):
    THEFTS.clear()
    return [Thief(town) for town in [[]] for _ in range(count)]


def machine(**options):
    rows = [
        Row("fumble", "up", None, update=["tries += 1", "rob"], after=boom),
        Row("count", "up", None, update=lambda thief: setattr(thief, "tries", thief.tries + 1)),
    ]
    return Machine(Table(["up"], rows), Thief, cosmetic_effects=True, **options)


def notes_of_a_fumble(actor):
    with pytest.raises(ZeroDivisionError) as failure:
        actor.send("fumble")
    return " ".join(failure.value.__notes__)


@RUNNERS
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("count", [2, 2000])
@pytest.mark.parametrize("is_alone", [True, False])
def test_an_atomic_step_is_undone_however_far_it_reached(runner, count, is_alone):
    first, *others = thieves(count)
    rules, rect = machine(runner=runner, atomic=None if is_alone else True), first.rect
    actor = rules.start(first) if is_alone else World().spawn(rules, first)
    for _ in range(120 if count == 2 else 1):  # enough for its plan to be written as source
        assert actor.send("count") and "not undone" not in notes_of_a_fumble(actor)
    assert first.bag == others[-1].bag == ["gem"] and not THEFTS
    assert first.rect is rect and (rect.x, first.tries) == (0, 120 if count == 2 else 1)


@RUNNERS
@pytest.mark.parametrize("is_alone", [True, False])
def test_any_other_is_not_undone_at_all_and_says_so(runner, is_alone):
    first, last = thieves(2)
    rules = machine(runner=runner, atomic=False if is_alone else None)
    notes = notes_of_a_fumble(rules.start(first) if is_alone else World().spawn(rules, first))
    assert "not undone" in notes and "atomic=True" in notes
    assert (first.tries, first.bag, last.bag) == (1, ["gem", "gem"], [])


def test_an_actor_that_has_left_its_world_is_atomic():
    first, _ = thieves(2)
    (world := World()).remove(actor := world.spawn(machine(), first))
    assert "not undone" not in notes_of_a_fumble(actor) and first.tries == 0


def test_where_an_undo_could_not_be_whole_none_is_made():
    first, _ = thieves(2)
    first.node = ctypes.c_int()
    notes = notes_of_a_fumble(machine().start(first))
    assert "not undone" in notes and "Thief.node is a c_int" in notes and first.tries == 1
    first, _ = thieves(2)
    first.node = ctypes.c_int()
    assert "not undone" not in notes_of_a_fumble(machine(ignore="node").start(first))


def test_a_clients_move_is_always_atomic():
    first, last = thieves(2)
    rules = machine(atomic=False, ignore="THEFTS")
    actor = rules.start(first)
    game = Game(rules, actor.snapshot(), lambda _: [Move("fumble")], turn=lambda _: 0, scores=len)
    with pytest.raises(ZeroDivisionError):
        game.submit(actor, 0, Move("fumble"))
    assert first.bag == last.bag == ["gem"] and "not undone" in notes_of_a_fumble(actor)


def test_a_costly_undo_is_told_once():
    actor = machine().start(thieves(3000)[0])
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        actor.send("count"), actor.send("count")
    assert ["atomic=False" in str(each.message) for each in told] == [True]


def test_a_world_follows_an_update_that_gives_another_object():
    rows = [Row(tick(), "up", None, update=lambda thief: Thief([]))]
    world = World()
    actor = world.spawn(Machine(Table(["up"], rows), Thief), Thief([]))
    for _ in range(120):
        world.tick(1)
        assert world.actor_of(actor.data) is actor
