"""A tracked program saves and loads as it is written."""

import enum
from functools import partial

import pytest
from transitions import Machine
from transitions.extensions import (
    GraphMachine,
    HierarchicalMachine,
    LockedHierarchicalMachine,
    LockedMachine,
)

from fsm_games import SaveError, load_snapshot, track

Phase = enum.Enum("Phase", "TOWN MINE")
BUILT = []


class Wallet:
    def __init__(self, name=""):
        BUILT.append(self)
        self.name, self.gold, self.on_change = name, 0, lambda: self.gold

    def earn(self):
        self.gold += 1


class Miner:
    def __init__(self, name, kind=Machine):
        self.on_ok, self.name, self.last = None, name, Phase.TOWN
        self.wallet, self.purses = Wallet(), [Wallet("left"), Wallet("right")]
        self.favourite = self.purses[0]
        self.hooks, self.describe = [print, self.wallet.earn], lambda: self.name
        rows = [
            {"trigger": "dig", "source": "*", "dest": Phase.MINE, "after": self.wallet.earn},
            {"trigger": "tip", "source": "*", "dest": None, "after": partial(self.purses[0].earn)},
            ["rest", "*", Phase.TOWN],
        ]
        self.machine = kind(self, Phase, Phase.TOWN, rows)
        self.on_ok, self.keys = self.dig, {"r": self.rest}


def by_load(tracker, first):
    tracker.load(track(first.machine).save())


def by_load_snapshot(tracker, first):
    tracker.restore(load_snapshot(tracker.machine, track(first.machine).save()))


def by_restore(tracker, first):
    tracker.restore(track(first.machine).snapshot())


@pytest.mark.parametrize("carry", [by_load, by_load_snapshot, by_restore])
@pytest.mark.parametrize(
    "kind", [Machine, LockedMachine, HierarchicalMachine, LockedHierarchicalMachine]
)
def test_a_load_fills_the_objects_that_the_rows_are_bound_to(kind, carry):
    first, second = Miner("first", kind), Miner("second", kind)
    first.dig(), first.tip()
    first.favourite, second.on_ok, built = first.purses[1], second.rest, len(BUILT)
    carry(track(second.machine), first)
    assert (second.describe(), second.state, len(BUILT)) == ("first", Phase.MINE, built)
    second.on_ok(), second.tip(), second.hooks[1](), second.keys["r"]()
    assert (second.wallet.on_change(), second.state) == (3, Phase.TOWN)
    assert [(each.name, each.on_change()) for each in second.purses] == [("left", 2), ("right", 0)]
    assert second.favourite is second.purses[1] and second.machine.models == [second]
    assert (first.wallet.gold, first.state) == (1, Phase.MINE)


def test_an_undo_covers_a_trigger_that_is_held_under_another_name():
    before = (tracker := track((miner := Miner("a")).machine)).snapshot()
    miner.on_ok = miner.rest
    tracker.restore(before)
    assert miner.on_ok is miner.dig


def test_a_load_that_would_leave_a_row_on_an_orphan_is_refused_and_changes_nothing():
    first, second = Miner("first"), Miner("second")
    first.wallet = first.hooks = None
    with pytest.raises(SaveError, match=r"Miner\.wallet: a callback of the machine holds"):
        by_load(track(second.machine), first)
    assert second.name == "second"


class Item:
    def __init__(self, name):
        self.name = name


SWORD = Item("sword")


class Knight:
    def __init__(self):
        self.weapon, self.machine = SWORD, Machine(self, ["up"], "up")

    def has_the_sword(self):
        return self.weapon is SWORD


def test_a_load_never_fills_a_constant():
    first, second = Knight(), Knight()
    first.weapon = Item("axe")
    by_load(track(second.machine), first)
    assert (second.weapon.name, SWORD.name) == ("axe", "sword")
    by_load(track(second.machine), Knight())
    assert second.has_the_sword()


class Bot(GraphMachine):
    def __init__(self):
        self.machine = GraphMachine(self, ["ask"], "ask", graph_engine="mermaid")
        self.name, self.events = "a", []


class Door(Machine):
    def __init__(self):
        super().__init__(states=["shut", "open"], initial="shut")
        self.name, self.events_seen = "a", []


@pytest.mark.parametrize(("kind", "log"), [(Bot, "events"), (Door, "events_seen")])
def test_the_users_own_names_are_kept_where_transitions_has_the_same(kind, log):
    tracker = track(vars(model := kind()).get("machine", model))
    before, text = tracker.snapshot(), tracker.save()
    for go_back in (partial(tracker.restore, before), partial(tracker.load, text)):
        model.name = "b"
        getattr(model, log).append(1), go_back()
        assert (model.name, getattr(model, log)) == ("a", [])
