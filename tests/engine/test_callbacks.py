import functools
from dataclasses import dataclass

import pytest

from fsm_games import Machine, Row, State, Table, tick
from helpers import errors_of, heard, logged, note, start


@dataclass(frozen=True)
class Door:
    oiled: bool
    locked: bool = False

    @property
    def is_quiet(self):
        return self.oiled

    def is_free(self):
        return True

    def jam(self):
        return JammedDoor(self.oiled)

    def _secret(self): ...

    async def creak(self): ...


class JammedDoor(Door):
    def is_free(self, force):
        return force == "kick"


def one_row(**callbacks):
    return Table(["a"], [Row("go", "a", None, **callbacks)])


def test_the_order_of_callbacks():
    row = Row(
        "go", "a", "b", prepare=note("prepare"), before=note("before"), after=note("after"),
        conditions=lambda log: log.append("guard") or "truthy", unless=note("unless"),
        update=lambda log: log.append("update") or log,
    )  # fmt: skip
    actor = start(
        [logged("p", children=[logged("a")]), logged("q", children=[logged("b")])], [row], []
    )
    assert actor.data == ["+p", "+a"]
    assert heard(actor, "go") == "prepare guard unless before -a -p update +q +b after"


def test_a_guard_may_name_a_method_a_property_or_a_field():
    machine = Machine(one_row(conditions=["is_free", "is_quiet", "oiled"], unless="locked"), Door)
    doors = (Door(True), Door(False), Door(True, locked=True))
    assert [machine.start(door).can("go") for door in doors] == [True, False, False]


def test_a_subclass_overrides_a_named_callback_with_its_own_signature():
    rows = [Row("go", "a", None, conditions="is_free"), Row("jam", "a", None, update="jam")]
    machine = Machine(Table(["a"], rows), Door)
    actor = machine.start(Door(True))
    sound = actor.snapshot()
    actor.send("jam")
    assert not actor.send("go") and actor.send("go", "kick")
    actor.restore(sound)
    assert actor.send("go") and not machine.start(JammedDoor(True)).send("go")


def test_who_gets_the_payload():
    effects = [
        lambda log: log.append("none"),
        lambda log, payload: log.append(payload),
        lambda log, payload="default": log.append(payload),
        lambda log, *rest: log.append(rest),
    ]
    actor = start(["a"], [Row(trigger, "a", None, after=effects) for trigger in ("go", tick())], [])
    actor.send("go", 0)
    actor.send("go")
    actor.tick(0.5)
    assert actor.data == [
        *("none", 0, 0, (0,)),
        *("none", None, "default", ()),
        *("none", 0.5, "default", ()),
    ]


def test_an_event_queued_during_a_tick_keeps_its_optional_payload():
    rows = [
        Row(tick(), "a", None, after=lambda _, dt, *, actor: actor.send("go", dt)),
        Row("go", "a", None, after=lambda log, payload=None: log.append(payload)),
    ]
    actor = start(["a"], rows, [])
    actor.tick(2)
    assert actor.data == [2]


def test_a_callable_without_a_signature_gets_the_data_alone():
    machine = Machine(one_row(conditions=bool))
    assert machine.start(1).send("go", "payload") and not machine.start(0).send("go")


def test_an_effect_can_ask_for_the_actor_and_sees_the_state_of_the_moment():
    def where(log, *, actor):
        log.append(actor.state)

    actor = start([State("a", on_exit=where), State("b", on_enter=where)], [["go", "a", "b"]], [])
    assert heard(actor, "go") == "a b"


def test_updates_run_in_order_and_none_is_an_error_that_names_it():
    def forgets_to_return(number): ...

    actor = Machine(one_row(update=[lambda n: n + 1, lambda n: n * 10])).start(1)
    actor.send("go")
    assert actor.data == 20
    actor = Machine(one_row(update=forgets_to_return)).start(1)
    with pytest.raises(TypeError, match="row 1.*forgets_to_return"):
        actor.send("go")
    assert actor.data == 1


@pytest.mark.parametrize(
    ("callbacks", "cause"),
    [
        ({"conditions": "is_fre"}, "did you mean 'is_free'"),
        ({"after": "os.getcwd"}, "does nothing"),
        ({"after": "os.getcwd()"}, "not a method of the data"),
        ({"after": "__class__"}, "private"),
        ({"after": "creak"}, "async"),
        ({"after": functools.partial(Door.creak)}, "async"),
        ({"after": lambda door: (yield)}, "generator"),
        ({"update": "locked"}, "only a guard"),
        ({"conditions": lambda door, *, actor: True}, "only an effect"),
    ],
)
def test_a_callback_that_cannot_run_is_refused_at_build(callbacks, cause):
    [error] = errors_of(Machine, one_row(**callbacks), Door)
    assert error.startswith("row 1 ('go')") and cause in error


def test_all_missing_callbacks_come_at_once():
    table = Table([State("a", on_enter="x")], [Row("go", "a", None, conditions="y")])
    assert len(errors_of(Machine, table, Door)) == 2
    assert "needs a type" in errors_of(Machine, table)[0]


def test_forgetting_the_data_is_a_clear_error():
    with pytest.raises(TypeError, match="NoneType where the machine expects a Door"):
        Machine(one_row(conditions="is_free"), Door).start()
