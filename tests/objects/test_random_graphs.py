"""Rewinds, what-ifs and saves of random graphs, each held to a `deepcopy` of its moment."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsm_games import (
    Machine,
    Row,
    Table,
    World,
    dump_snapshot,
    dump_world,
    load_snapshot,
    load_world,
)
from random_graphs import Thing, add_views, change, frozen_copy, grown, parts, shape

TABLE = Table(
    ["here"],
    [
        Row("stir", "here", None, update="stir"),
        Row("fail", "here", None, update=["hp = 0", "stir_and_fail"]),
    ],
    name="things",
)
MACHINES = {runner: Machine(TABLE, Thing, runner=runner) for runner in (None, "compiled")}
THINGS = MACHINES[None]
lucks = st.integers(0, 10**9).map(Random)


def stirred(root, luck, has_resources=False):
    for _ in range(luck.randrange(1, 8)):
        change(root, luck, has_resources)


@given(lucks, st.sampled_from(["alone", "in a world", "the world's own"]))
def test_every_restore_gives_back_the_graph_of_its_moment_in_the_same_objects(luck, how):
    add_views(root := grown(luck, has_resources=True))
    subject = THINGS.start(root) if how == "alone" else World(None if "in" in how else root)
    if how == "in a world":
        subject.spawn(THINGS, root)
    moments = []
    for _ in range(6):
        objects = [each for each in parts(root) if type(each) is not tuple]
        moments.append((subject.snapshot(), frozen_copy(root), objects))
        stirred(root, luck, has_resources=True)
        if luck.random() < 0.6:
            snapshot, expected, objects = luck.choice(moments)
            subject.restore(snapshot)
            assert shape(root) == shape(expected)
            assert [id(v) for v in parts(root) if type(v) is not tuple] == list(map(id, objects))


@given(lucks)
def test_no_reading_of_a_snapshot_changes_a_live_object(luck):
    actor = THINGS.start(root := grown(luck))
    old = actor.snapshot()
    stirred(root, luck)
    expected = shape(root)
    repr(old), hash(old), dump_snapshot(THINGS, old), THINGS.step(old, "stir", 1)
    stirred(old.data, luck), stirred(THINGS.resume(old).data, luck)
    assert shape(root) == expected


@given(lucks)
def test_snapshots_are_equal_by_content_and_keep_their_hash(luck):
    root = grown(luck, has_resources=True)
    actor = THINGS.start(root)
    first, twin = actor.snapshot(), THINGS.start(frozen_copy(root)).snapshot()
    stirred(root, luck)
    assert first == twin and hash(first) == hash(twin)
    root.is_marked = True
    assert actor.snapshot() != first and shape(first.data) == shape(twin.data)


@given(lucks, st.sampled_from(list(MACHINES.values())))
def test_what_step_says_is_what_send_then_does_and_nothing_moves_in_between(luck, machine):
    root = grown(luck, has_resources=True)
    actor = machine.start(root)
    foreseen = actor.snapshot()
    for seed in luck.sample(range(1000), 3):
        before = shape(root)
        foreseen = machine.step(foreseen, "stir", seed)
        assert shape(root) == before
        actor.send("stir", seed)
        assert shape(foreseen.data) == shape(root) and foreseen == actor.snapshot()
    expected = shape(root)
    stirred(root, luck)
    actor.restore(foreseen)
    assert actor.data is root and shape(root) == expected


@given(lucks, st.sampled_from(list(MACHINES.values())))
def test_a_failed_step_undoes_its_updates(luck, machine):
    actor = machine.start(root := grown(luck, has_resources=True))
    before = shape(root)
    with pytest.raises(ZeroDivisionError):
        actor.send("fail", luck.randrange(1000))
    assert shape(root) == before


@given(lucks)
def test_a_save_loads_whole_alone_in_place_and_into_a_new_world(luck):
    world = World(own := grown(luck))
    actor = world.spawn(THINGS, root := grown(luck))
    expected = shape(own), shape(root)
    text, alone = dump_world(world), dump_snapshot(THINGS, actor.snapshot())
    stirred(own, luck), stirred(root, luck)
    assert load_world(text, [THINGS], into=world) is world and world[0] is actor
    assert (shape(own), shape(root)) == expected
    new = load_world(text, [THINGS], into=type(own)())
    assert (shape(new.data), shape(new[0].data)) == expected
    assert shape(load_snapshot(THINGS, alone).data) == expected[1]
