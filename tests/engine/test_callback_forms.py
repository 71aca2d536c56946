"""Callbacks as people write them."""

import functools
import sys
import traceback
from dataclasses import dataclass
from unittest import mock

import pytest

from fsm_games import Args, Event, Machine, Row, State, Table, always, tick, timeout
from helpers import boom, errors_of, regions, start


def passing_on(method):
    def wrapper(*args, **kwargs):
        return method(*args, **kwargs)

    return wrapper


class Door:
    hook: object = None

    def __init__(self):
        self.log, self.oiled = [], True
        self.on_knock = lambda times: self.log.append(times)
        self.asks = lambda: False

    def is_free(self):
        return True

    def ring(self):
        self.log.append("ring")

    def hurt(self, damage=0):
        self.log.append(damage)

    def _secret(self):
        self.log.append("secret")

    @staticmethod
    def is_day():
        return True

    @staticmethod
    def is_oiled(door):
        return door.oiled

    @classmethod
    def is_a_door(cls):
        return cls is Door

    @functools.wraps(ring)
    def wrapped(self, *args):
        self.log.append(args)

    @passing_on
    def unwrapped(self, *args):
        self.log.append(args)

    heavy = functools.partialmethod(hurt, 9)

    async def later(self): ...


def door(trigger="go", **columns):
    return Machine(Table(["a"], [Row(trigger, "a", None, **columns)]), Door)


def logged_by(effect, *args, **kwargs):
    actor = door(after=effect).start(Door())
    actor.send("go", *args, **kwargs)
    return actor.data.log


def test_a_patch_is_seen_by_a_machine_that_has_run_and_ends_when_it_ends():
    actor = door(conditions="is_free").start(Door())
    assert actor.send("go")
    with mock.patch.object(Door, "is_free", return_value=False) as patch:
        assert not actor.send("go", "ignored") and not actor.can("go")
    patch.assert_called_with()
    assert actor.send("go")


@pytest.mark.parametrize("fake", [mock.Mock(), lambda self: None])
@pytest.mark.parametrize("kind", [Door, type("Gate", (Door,), {})])
def test_a_machine_built_under_a_patch_does_not_keep_its_signature(fake, kind):
    with mock.patch.object(Door, "hurt", fake), mock.patch.object(Door, "ring", fake):
        actor = door(after=["hurt", "ring"]).start(kind())
        actor.send("go", 5)
    actor.send("go", 6)
    assert actor.data.log == [6, "ring"]


@pytest.mark.parametrize("kind", [Door, type("Gate", (Door,), {})])
def test_a_patch_with_another_signature_gets_what_it_asks_for(kind):
    actor = door(after="ring").start(kind())
    actor.send("go", 1), actor.send("go", 2)
    with mock.patch.object(Door, "ring", lambda self, n=0, *, actor: self.log.append((n, actor))):
        actor.send("go", 3), actor.send("go", 4)
    actor.send("go", 5)
    assert actor.data.log == ["ring", "ring", (3, actor), (4, actor), "ring"]


def test_subclasses_with_their_own_shapes_share_a_machine():
    class Bell(Door):
        def is_free(self, key):
            return key

    class Arch(Door):
        is_free = False

    machine = door(conditions="is_free")
    answers = [
        bool(machine.start(kind()).send("go", key))
        for key in (0, 1, 0)
        for kind in (Door, Bell, Arch)
    ]
    assert answers == [True, False, False, True, True, False, True, False, False]


@pytest.mark.parametrize("name", ["class", "\ufb01re", "a b", "x) or (1"])
def test_a_name_that_python_would_read_otherwise_stays_out_of_the_source(name):
    kind = type("Odd", (list,), {name: lambda self: self.append(1), "fire": boom})
    actor = Machine(Table(["a"], [Row("go", "a", None, after=name)]), kind).start(kind())
    actor.send("go"), actor.send("go")
    assert actor.data == [1, 1]


def test_a_traceback_shows_the_call_as_it_is_made():
    actor = door(after="hurt").start(Door())
    actor.send("go")
    actor.data.log = None
    with pytest.raises(AttributeError) as caught:
        actor.send("go", 1)
    assert "data.hurt(payload)" in "".join(traceback.format_exception(caught.value))


def test_what_a_cached_property_assigns_is_an_attribute():
    class Lazy:
        @functools.cached_property
        def image(self):
            self.ready = True

    actor = Machine(Table(["a"], [Row("go", "a", None, conditions="ready")]), Lazy).start(Lazy())
    assert actor.data.image is None and actor.send("go")


def test_a_mock_is_called_as_what_it_stands_for_would_be():
    machine = door(after=["ring", "hurt"])
    patched = Door()
    patched.ring, patched.hurt = mock.Mock(), mock.Mock()
    for data in (patched, mock.Mock(spec=Door), mock.create_autospec(Door, instance=True)):
        machine.start(data).send("go", 5)
        data.ring.assert_called_once_with()
        data.hurt.assert_called_once_with(5)
    anything = mock.Mock()
    assert machine.start(anything).send("go") and anything.ring.called


def test_static_class_decorated_private_and_assigned_names():
    guards = {"conditions": ["is_day", "is_oiled", "is_a_door", "oiled"], "unless": "asks"}
    assert door(**guards).start(Door()).send("go", "payload")
    effects = ["wrapped", "unwrapped", "heavy", "_secret", "on_knock"]
    assert logged_by(effects, 3) == [(), (3,), 9, "secret", 3]
    assert "did you mean 'oiled'" in errors_of(door, conditions="oild")[0]


def test_a_declared_field_is_read_and_never_called():
    data = Door()
    data.hook = mock.Mock(return_value=False)
    assert door(conditions="hook").start(data).send("go") and not data.hook.called


def test_a_callable_that_takes_nothing_gets_nothing():
    calls = []
    assert logged_by([lambda: calls.append(1), lambda *, actor: calls.append(actor.state)], 5) == []
    assert calls == [1, "a"]


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        (lambda d: d.log.append("none"), "none"),
        (lambda d, x: d.log.append(x), 45),
        (lambda d, x, y, z=0: d.log.append((x, y, z)), (45, 2, 0)),
        (lambda d, *, pressure: d.log.append(pressure), 3),
        (lambda d, x, y, pressure=0: d.log.append(pressure), 3),
        (lambda d, *rest, **more: d.log.append((rest, more)), ((45, 2), {"pressure": 3})),
        (lambda d, *, event: d.log.append(event.payload), Args(45, 2, pressure=3)),
    ],
)
def test_each_callback_gets_the_values_that_it_takes_and_the_keywords_that_it_names(
    effect, expected
):
    assert (
        logged_by(effect, 45, 2, pressure=3)
        == logged_by(effect, Args(45, 2, pressure=3))
        == [expected]
    )


def test_arguments_reach_can_why_not_step_and_listeners():
    machine = door(conditions=lambda _, low, *, high: low < high)
    actor, steps = machine.start(Door()), []
    actor.listen(steps.append)
    assert (
        actor.can("go", 1, high=2)
        and actor.why_not("go", 3, high=2)
        and actor.send("go", 1, high=2)
    )
    assert steps[0].payload == Args(1, high=2) != Args(1, high=3)
    assert repr(steps[0].payload) == "Args(1, high=2)" and len({Args(1), Args(1)}) == 1
    assert machine.step(actor.snapshot(), "go", 1, high=2).state == "a"


def test_keywords_alone_and_a_none_before_them():
    assert logged_by("hurt", damage=4) == logged_by("hurt", payload=4) == [4]
    assert logged_by(lambda d, x=1, y=1: d.log.append((x, y)), None, y=2) == [(None, 2)]
    assert logged_by(lambda d, x: d.log.append(x), other=2) == [None]


def test_a_parameter_named_dt_gets_the_tick_even_with_a_default():
    effects = [
        lambda d, dt=9: d.log.append(dt),
        lambda d, other=9, dt=9: d.log.append((other, dt)),
        lambda d, *, dt: d.log.append(dt),
        "hurt",
    ]
    actor = door(tick(), after=effects).start(Door())
    actor.tick(0.5)
    assert actor.data.log == [0.5, (9, 0.5), 0.5, 0]


def test_event_tells_the_trigger_the_payload_the_row_and_the_leaf():
    def hear(log, *, event):
        log.append(event)

    rows = [Row("go", "p", "c", before=hear), Row(timeout(1), "c", None, conditions=hear)]
    actor = start(
        [State("p", children=["a", "b"], on_enter=hear), State("c", on_enter=hear)], rows, []
    )
    actor.send("go", 7)
    actor.tick(1)
    going = Event("go", 7, rows[0], "a")
    assert actor.data == [
        Event(None, None, None, None),
        going,
        going,
        Event("timeout(1)", None, rows[1], "c"),
    ]


@pytest.mark.parametrize("column", ["conditions", "unless", "update"])
def test_a_coroutine_is_no_answer(column):
    def asks(data):
        return data.later()

    with pytest.raises(TypeError, match="row 1.*'asks' returned a coroutine"):
        door(**{column: asks}).start(Door()).send("go")


def test_an_error_gains_one_note_with_the_table_the_row_and_the_callback():
    error = KeyError()

    def jam():
        raise error

    actor = start([State("a", on_exit=jam), "b"], [["go", "a", "b"]], name="door")
    for _ in range(2):
        with pytest.raises(KeyError):
            actor.send("go")
    assert error.__notes__ == ["In the table 'door', row 1 ('go'), state 'a': effect 'jam'"]


def test_an_unless_guard_that_answers_with_text_explains_itself():
    assert door(unless=lambda: "it is rusty").start(Door()).why_not("go") == "it is rusty"


def test_a_rollback_brings_back_the_old_class_and_its_guards():
    @dataclass(frozen=True)
    class Calm:
        def agrees(self):
            return True

    class Cross(Calm):
        def agrees(self):
            return False

    rows = [
        Row("slip", "a", None, update=lambda: Cross(), after=boom),
        Row("ask", "a", None, conditions="agrees"),
    ]
    actor = start(["a"], rows, Calm())
    with pytest.raises(ZeroDivisionError):
        actor.send("slip")
    assert actor.send("ask")


def test_always_rows_follow_a_timeout_even_in_a_region():
    rows = [[timeout(1), "a", "b"], [always(), "b", "c"]]
    for states in (["a", "b", "c"], [regions(x=["a", "b", "c"], y=["d"])]):
        actor = start(states, rows)
        actor.tick(1)
        assert actor.states[0] == "c"


def test_prepare_runs_once_for_each_row_that_is_tried_in_regions_and_ticks():
    def row(trigger, source, passes):
        return Row(
            trigger, source, None, prepare=lambda log: log.append(source), conditions=lambda: passes
        )

    rows = [
        row(on, *rest) for on in ("go", tick()) for rest in (("a", False), ("x", True), ("b", True))
    ]
    actor = start([regions(x=["a"], y=["b"])], rows, [])
    actor.send("go")
    actor.tick(1)
    assert actor.data == ["a", "x", "b", "x", "a", "b"]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
def test_an_annotation_may_name_what_only_type_checkers_import():
    class Orc:
        target: Elsewhere  # noqa: F821

        def sees(self, other: Elsewhere) -> Elsewhere:  # noqa: F821
            return other

    machine = Machine(Table(["a"], [Row("go", "a", None, conditions="sees", unless="target")]), Orc)
    assert not machine.start(Orc()).send("go", 0)
