"""Timeouts from data, on_tick, event classes, `at`, and `options`."""

import math
from dataclasses import dataclass, replace
from datetime import timedelta

import pytest

from fsm_games import (
    LimitError,
    Machine,
    Outcome,
    Row,
    State,
    Table,
    UnknownTrigger,
    World,
    always,
    finished,
    in_state,
    pop,
    push,
    tick,
    timeout,
)  # fmt: skip
from helpers import boom, errors_of, final, never, note, regions, start


@dataclass(frozen=True)
class Ghost:
    flee: object = 2
    alert: bool = False

    def doubled(self):
        return replace(self, flee=self.flee * 2)

    def long_flee(self):
        return self.flee + 10


def ghost(length="flee", **columns):
    rows = [Row("scare", "chase", "fleeing", **columns), Row(timeout(length), "fleeing", "chase")]
    more = [
        Row("brave", "fleeing", None, update="doubled"),
        ["stun", "fleeing", push("out")],
        ["up", "out", pop()],
    ]
    return Machine(Table(["chase", "fleeing", "out"], rows + more), Ghost)


def scared(machine, data):
    actor = machine.start(data)
    actor.send("scare")
    return actor


@pytest.mark.parametrize(
    ("length", "flee", "left"),
    [("flee", 3, 3), ("long_flee", 3, 13), ("flee * 2", 3, 6), ("flee", timedelta(minutes=1), 60),
     ("flee", 0, 0), ("flee", None, None), ("flee", math.inf, None), (timedelta(seconds=4), 0, 4)],
)  # fmt: skip
def test_a_timeout_takes_its_length_from_the_data(length, flee, left):
    machine = ghost(length)
    assert scared(machine, Ghost(flee)).next_timeout == left
    assert machine.step(machine.initial(Ghost(flee)), "scare").next_timeout == left


def test_the_length_is_read_once_after_the_update_and_waits_while_suspended():
    actor = scared(ghost(update="doubled"), Ghost(2))
    actor.send("brave"), actor.tick(1), actor.send("stun"), actor.tick(99)
    assert actor.next_timeout is None
    actor.send("up")
    assert actor.next_timeout == 3
    actor.tick(3)
    assert actor.state == "chase"


def test_the_length_is_read_after_on_enter_and_before_after():
    class Fuse:
        length = 1

    states = ["a", State("lit", on_enter="length = 5")]
    actor = start(
        states, [Row("go", "a", "lit", after="length = 9"), [timeout("length"), "lit", "a"]], Fuse()
    )
    actor.send("go")
    assert actor.next_timeout == 5


@pytest.mark.parametrize(
    ("flee", "kind"), [(-1, ValueError), (math.nan, ValueError), ("2", TypeError)]
)
def test_a_bad_length_names_the_row_and_rolls_back(flee, kind):
    actor = ghost().start(Ghost(flee))
    with pytest.raises(kind, match=r"row 2 \('timeout\(flee\)'\)"):
        actor.send("scare")
    assert actor.state == "chase"


def test_a_misspelt_length_is_an_error_at_build():
    assert "did you mean 'flee'" in errors_of(ghost, "flea")[0]


def test_a_worlds_next_timeout_is_the_soonest_that_still_runs():
    world, machine = World(), ghost()
    assert world.next_timeout is None
    crowd = [world.spawn(machine, Ghost(seconds)) for seconds in (5, 2, None)]
    world.broadcast("scare")
    world.tick(0.5)
    assert world.next_timeout == 1.5
    crowd[1].send("stun")
    assert world.next_timeout == 4.5


def test_on_tick_runs_outermost_first_before_its_own_rows_and_not_in_a_state_just_entered():
    states = [
        State(
            "p",
            on_tick=note("p"),
            children=[State("a", on_tick=note("a")), State("b", on_tick=note("b"))],
        )
    ]
    rows = [Row(tick(), "p", None, after=note("row")), Row(tick(), "a", "b")]
    world = World()
    actor = world.spawn(machine := Machine(Table(states, rows)), [])
    world.tick(1), world.tick(1)
    assert actor.data == ["p", "row", "a", "p", "row", "b"]
    assert machine.step(machine.initial([]), tick(), 1).data == []


def test_on_tick_alone_keeps_an_actor_ticking_and_its_error_rolls_back_the_pass():
    world = World()
    busy = world.spawn(Machine(Table([State("a", on_tick=lambda log, dt: log.append(dt))], [])), [])
    states = [State("p", children=[State("a", on_tick=boom)])]
    broken = world.spawn(
        Machine(Table(states, [Row(tick(), "p", None, update=lambda n: n + 1)])), 0
    )
    with pytest.raises(ZeroDivisionError):
        world.tick(2)
    assert (busy.data, broken.data) == ([2], 0)


def test_a_gated_tick_row_is_judged_once_a_frame_and_heard_by_those_who_listen():
    def is_third(log):
        log.append("asked")
        return 1 / (4 - len(log)) == 1

    world, steps = World(), []
    machine = Machine(
        Table(
            ["a"],
            [Row(tick(), "a", None, conditions=is_third, after=lambda: steps.append("fired"))],
        )
    )
    actor = world.spawn(machine, [])
    for _ in range(3):
        world.tick(1)
    with pytest.raises(ZeroDivisionError):
        world.tick(1)
    assert (len(actor.data), steps) == (4, ["fired"])
    for listen in (actor.listen, world.listen):
        stop = listen(steps.append)
        world.tick(1)
        stop()
    assert [step.outcome for step in steps[1:]] == [Outcome.REFUSED] * 2


@dataclass
class Hit:
    damage: int


def test_an_event_object_is_its_own_payload_and_can_be_held():
    class Crit(Hit): ...

    rows = [Row(Hit, "up", None, update=lambda hp, hit: hp - hit.damage), ["wake", "out", "up"]]
    actor = start([State("out", defer=Hit), "up"], rows, 10)
    assert actor.send(Hit(1)) is Outcome.DEFERRED and actor.held == ("Hit",)
    actor.send("wake"), actor.send(Crit(2)), actor.send("Hit", Hit(3))
    assert actor.data == 4 and actor.can(Hit(1))
    with pytest.raises(TypeError, match="its own payload"):
        actor.send(Hit(1), 2)
    for stranger, advice in ((Hit, "send an instance"), (type("Hit", (), {})(), "unknown")):
        with pytest.raises(UnknownTrigger, match=advice):
            actor.send(stranger)


def test_two_event_classes_cannot_share_a_name():
    rows = [[Hit, "a", None], [type("Hit", (), {}), "a", None]]
    assert "two different classes" in errors_of(Table, ["a"], rows)[0]


def test_at_puts_the_rest_in_their_initial_states_with_fresh_timers_and_no_callbacks():
    states = ["menu", regions(x=["a", State("b", on_enter=boom)], y=["c", "d"])]
    machine = Machine(
        Table(states, [[timeout(3), "both", "menu"], [timeout("flee"), "d", "c"]]), Ghost
    )
    there = machine.at("b", Ghost())
    assert (there.states, there.next_timeout) == (("b", "c"), 3)
    assert machine.at(["b", "d"], Ghost()).next_timeout == 2
    for states, cause in ((["a", "b"], "active together"), ("mnu", "did you mean 'menu'")):
        with pytest.raises(ValueError, match=cause):
            machine.at(states, Ghost())


def test_a_state_that_always_moves_on_does_so_at_the_first_event_after_at():
    machine = Machine(Table(["a", "b", "c", "d"], [[always(), "b", "c"], ["go", "c", "d"]]))
    actor = machine.resume(machine.at("b"))
    assert actor.state == "b" and actor.can("go")
    with pytest.raises(UnknownTrigger):
        actor.send("og")
    assert (
        actor.state == "b" and actor.send("go") and machine.step(machine.at("b"), "go").state == "d"
    )


def test_options_list_each_row_in_the_order_tried_with_why_it_is_closed():
    rows = [
        Row("talk", "p", "z", meta={"line": "Bye"}),
        Row(tick(), "p", None),
        Row("talk", "a", None, conditions="alert"),
        Row("talk", "a", None),
        Row("bribe", "a", None, conditions=lambda _, coins: coins > 5),
        Row("bribe", "a", "z"),
        Row(timeout(1), "a", "z", conditions=never),
        Row(timeout(3), "a", "z"),
        Row(tick(), "a", "z", unless=lambda: "it is asleep"),
        Row(finished(), "p", "z"),
    ]
    actor = start([State("p", children=["a"]), final("z")], rows, Ghost())
    actor.tick(1.5)
    assert list(map(str, actor.options())) == [
        "talk -> (stay): closed: the condition 'alert' is false",
        "talk -> (stay): open",
        "bribe -> (stay): '<lambda>' needs a payload to tell",
        "bribe -> z: row 5 ('bribe') goes first, and needs a payload to tell",
        "timeout(1) -> z: closed: its timer has run out; it starts when 'a' is entered",
        "timeout(3) -> z (1.5 s left): open",
        "tick() -> (stay): open",
        "talk -> z: closed: row 4 ('talk') is open, and goes first",
        "tick() -> z: closed: it is asleep",
        "finished() -> z: closed: the condition 'finished()' is false",
    ]
    assert [option.open for option in actor.options()[:4]] == [False, True, None, None]
    assert actor.why_not(tick()) is None and actor.can(tick())
    assert actor.why_not("timeout(3.0)") == "row 8 ('timeout(3)'): its timer has 1.5 s left"
    assert "finished()" in actor.why_not(finished()) and "no row" in actor.why_not(always())


def test_a_row_on_a_parallel_state_is_open_if_any_region_leaves_it_the_event():
    def parents_option(*sources):
        rows = [["go", source, None] for source in ("both", *sources)]
        return start([regions(x=["a"], y=["b"])], rows).options()[-1].open

    assert parents_option("a") and not parents_option("a", "b")


def test_a_wildcard_row_that_enters_its_own_dest_for_ever_proposes_in_state():
    advice = "add unless=in_state('dead')"
    assert advice in errors_of(Table, ["up", "dead"], [[always(), "*", "dead"]])[0]
    table = Table(["up", "dead"], [Row(always(), "*", "dead", conditions=bool)])
    assert advice in table.warnings[0]
    with pytest.raises(LimitError, match=r"unless=in_state\('dead'\)"):
        Machine(table).initial(1)
    mended = Table(
        ["up", "dead"], [Row(always(), "*", "dead", conditions=bool, unless=in_state("dead"))]
    )
    assert not mended.warnings and Machine(mended).start(1).state == "dead"
