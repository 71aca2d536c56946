"""A pygame group agrees with its sprites after a rewind and after a load."""

from dataclasses import dataclass
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsm_games import Machine, State, Table, World, dump_world, load_world

sprite = pytest.importorskip("pygame").sprite


class Orc(sprite.Sprite):
    hp = 1


@dataclass
class Level:
    foes: sprite.Group
    drawn: sprite.LayeredUpdates
    boss: sprite.GroupSingle


DEAD = State("dead", final=True, on_enter="kill")
ORC = Machine(Table(["up", DEAD], [["hit", "up", "dead"]], name="orc"), Orc, keep="hp")


def new_level():
    return Level(sprite.Group(), sprite.LayeredUpdates(), sprite.GroupSingle())


def meddle(world, luck):
    for _ in range(25):
        actor = luck.choice([*world, None]) or world.spawn(ORC, Orc())
        orc, group = actor.data, luck.choice(list(vars(world.data).values()))
        if luck.random() < 0.2:
            actor.send("hit")
        elif orc in world.data.drawn and luck.random() < 0.5:
            world.data.drawn.change_layer(orc, luck.randrange(4))
        else:
            luck.choice([group.add, group.add, group.remove])(orc)


def picture(world):
    groups, drawn = vars(world.data).values(), world.data.drawn
    for orc in (actor.data for actor in world):
        assert set(orc.groups()) == {group for group in groups if orc in group}
        assert orc not in drawn or orc.layer == drawn.get_layer_of_sprite(orc)
    members = [[world.actor_of(orc).id for orc in group] for group in groups]
    return members, [orc.layer for orc in drawn]


@given(st.integers(0, 2**32))
def test_a_rewind_and_a_load_put_both_sides_back(seed):
    world = World(new_level())
    meddle(world, Random(seed))
    then, snapshot, text = picture(world), world.snapshot(), dump_world(world)
    meddle(world, Random(1))
    world.restore(snapshot)
    assert picture(world) == then == picture(load_world(text, [ORC], into=new_level()))
    world.broadcast("hit")
    assert not any(vars(world.data).values())


def test_a_group_is_saved_with_its_own_attributes():
    squad = sprite.Group()
    squad.morale = 3
    assert load_world(dump_world(World({"squad": squad})), []).data["squad"].morale == 3
