"""Slow motion."""

from decimal import Decimal
from fractions import Fraction

import pytest

from fsm_games import (
    Machine,
    Row,
    Table,
    World,
    record,
    replay,
    tick,
    timeout,
)  # fmt: skip


def machine(states, rows, **data):
    return Machine(Table(states, rows, data=data, name="t"))


@pytest.mark.parametrize("speed", [2, 0.25, Fraction(1, 3), 0])
@pytest.mark.parametrize("in_a_world", [False, True])
def test_speed_scales_timers_and_dt_and_is_rewound(speed, in_a_world, tmp_path):
    rows = [
        Row(tick(), "a", None, conditions="true", update="t += payload"),
        Row(timeout(1), "a", "=", update="n += 1"),
    ]
    game, world = machine(["a"], rows, t=0, n=0), World()
    actor = world.spawn(game) if in_a_world else game.start()
    clock = world if in_a_world else actor
    clock.tick(0.5)
    then = world.snapshot()
    with record(actor, tmp_path / "r"):
        actor.speed = speed
        for _ in range(12):
            clock.tick(1)
    assert (actor.data.n, actor.data.t) == (12 * speed, pytest.approx(0.5 + 12 * speed))
    assert actor.next_timeout == 0.5 and replay(game, tmp_path / "r") == actor.snapshot()
    if in_a_world:
        assert world.next_timeout == (pytest.approx(0.5 / speed) if speed else None)
        world.restore(then)
        assert actor.speed == 1


@pytest.mark.parametrize(("dt", "speed"), [(Decimal("0.5"), 0.5), (0.5, Decimal("0.5"))])
def test_a_decimal_and_a_float_scale_each_other(dt, speed):
    actor = machine(["a"], [Row(tick(), "a", None, update="t += payload")], t=0).start()
    actor.speed = speed
    actor.tick(dt)
    assert actor.data.t == 0.25


def test_an_effect_may_set_the_speed_and_a_bad_one_is_refused():
    rows = [
        Row(timeout(1), "a", "b", after=lambda *, actor: setattr(actor, "speed", 0.5)),
        [timeout(1), "b", "a"],
    ]
    actor = World().spawn(Machine(Table(["a", "b"], rows)))
    actor.world.tick(2.5)
    assert (actor.state, actor.next_timeout) == ("b", 0.25)
    with pytest.raises(ValueError, match="speed"):
        actor.speed = -1
