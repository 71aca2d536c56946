import pytest
import transitions

from fsm_games import (
    InvalidTrigger,
    LimitError,
    Outcome,
    Row,
    State,
    UnknownTrigger,
    always,
    finished,
    timeout,
)
from helpers import boom, final, heard, logged, never, note, regions, start


def test_the_innermost_state_with_a_passing_row_wins_and_then_the_first_row():
    rows = [
        Row("go", "p", "x"),
        Row("go", "a", "x", conditions=never),
        Row("go", "a", "b"),
        Row("go", "a", "x"),
        Row("go", "b", "a", conditions=never),
    ]
    actor = start([State("p", children=["a", "b"]), "x"], rows)
    assert [actor.send("go") and actor.state for _ in "12"] == ["b", "x"]


@pytest.mark.parametrize(
    ("source", "dest", "log"),
    [
        ("a", None, ""),
        ("a", "=", "-a +a"),
        ("a", "a", "-a +a"),
        ("p", "=", "-a -p +p +a"),
        ("p", "b", "-a +b"),
        ("a", "p", "-a -p +p +a"),
    ],
)
def test_what_a_row_exits_and_enters(source, dest, log):
    states = [logged("top", children=[logged("p", children=[logged("a"), logged("b")])])]
    assert heard(start(states, [["go", source, dest]], []), "go") == log


def test_only_refused_is_falsy():
    assert [outcome for outcome in Outcome if not outcome] == [Outcome.REFUSED]


def test_an_event_with_no_row_here_names_the_state_and_what_it_accepts():
    actor = start(["shut", "open"], [["open", "shut", "open"], ["close", "open", "shut"]])
    with pytest.raises(
        InvalidTrigger, match="^no row for 'close' in 'shut'; it accepts 'open'$"
    ) as caught:
        actor.send("close")
    assert isinstance(caught.value, transitions.MachineError)
    assert (caught.value.trigger, caught.value.state) == ("close", "shut")
    assert actor.why_not("close") == str(caught.value) and not actor.can("close")


def test_an_invalid_trigger_can_be_ignored_but_an_unknown_one_never():
    actor = start(
        ["a", "b"], [["close", "b", "a"], [timeout(1), "a", "b"]], ignore_invalid_triggers=True
    )
    assert actor.send("close") is Outcome.REFUSED
    with pytest.raises(UnknownTrigger, match="did you mean 'close'"):
        actor.send("clsoe")
    for trigger in (timeout(1), None, []):
        with pytest.raises(UnknownTrigger):
            actor.send(trigger)


def test_a_done_actor_has_no_rows():
    actor = start(["a", final("z")], [["go", "*", "z"]])
    actor.send("go")
    assert actor.done and actor.triggers == ()
    with pytest.raises(InvalidTrigger, match="done"):
        actor.send("go")


def test_can_and_why_not_run_guards_only():
    def is_big(_log, size):
        return size > 9

    row = Row(
        "go",
        "a",
        "b",
        prepare=note("x"),
        before=note("x"),
        conditions=lambda _, size: size,
        unless=is_big,
    )
    actor = start(["a", "b"], [row], [])
    assert actor.can("go", 1) and actor.why_not("go", 1) is None
    assert actor.why_not("go", 10) == "row 1 ('go'): unless 'is_big' is true"
    assert "'<lambda>' is false" in actor.why_not("go", 0)
    assert (actor.state, actor.data) == ("a", [])


def test_what_an_actor_tells_is_read_only():
    actor = start([State("p", children=["idle"])], [], 5, name="t")
    assert repr(actor) == "<Actor of 't' in 'idle', data=5>"
    for name in ("state", "states", "data", "done", "triggers"):
        with pytest.raises(AttributeError):
            setattr(actor, name, None)
    with pytest.raises(ValueError, match="did you mean 'idle'"):
        actor.is_in("idel")


def test_always_rows_run_at_the_start_and_after_a_row_fired_but_not_after_a_refusal():
    rows = [
        [always(), "a", "b"],
        Row(always(), "b", "c", conditions=bool),
        Row("no", "b", None, conditions=never),
        ["yes", "b", None],
    ]
    actor = start(["a", "b", "c"], rows, [])
    actor.data.append("changed from outside")
    actor.send("no")
    actor.tick(1)
    assert actor.state == "b"
    actor.send("yes")
    assert actor.state == "c"


def test_finished_needs_the_active_child_itself_to_be_final():
    inner = State("q", children=["a", final("deep")])
    rows = [["go", "a", "deep"], ["go", "deep", "f"], [finished(), "p", "z"]]
    actor = start([State("p", children=[inner, final("f")]), "z"], rows)
    assert [actor.send("go") and actor.state for _ in "12"] == ["deep", "z"]


def test_finished_waits_for_every_region():
    states = [regions(x=["x1", final("x2")], y=["y1", final("y2")]), final("z")]
    actor = start(states, [["x", "x1", "x2"], ["y", "y1", "y2"], [finished(), "both", "z"]])
    assert [actor.send(trigger) and actor.done for trigger in "yx"] == [False, True]


def sends(*triggers):
    return lambda log, *, actor: log.extend(actor.send(trigger).name for trigger in triggers)


def test_a_send_from_a_callback_is_queued_and_dropped_if_no_row_takes_it():
    rows = [Row("go", "a", "b", before=sends("go", "on")), Row("on", "b", "c")]
    actor = start([logged("a"), logged("b"), logged("c")], rows, [])
    assert heard(actor, "go") == "QUEUED QUEUED -a +b -b +c"


def test_a_send_from_an_initial_entry_runs_before_start_returns():
    assert start([State("a", on_enter=sends("go")), "b"], [["go", "a", "b"]], []).state == "b"


def test_a_failed_event_drops_what_it_queued_but_other_events_still_run():
    rows = [
        Row("go", "a", "b", after=sends("fail", "fail_too", "on")),
        Row("fail", "b", "lost", before=sends("own"), after=boom),
        Row("fail_too", "b", "lost", conditions=lambda log: log["key"]),
        Row("own", "*", "lost"),
        Row("on", "b", "c"),
    ]
    actor = start(["a", "b", "c", "lost"], rows, [])
    with pytest.raises(ZeroDivisionError) as caught:
        actor.send("go")
    assert actor.state == "c" and len(actor.data) == 4
    assert "Also raised: TypeError" in caught.value.__notes__[-1]


def test_an_interrupt_rolls_back_and_leaves_the_actor_usable():
    def interrupt(_):
        raise KeyboardInterrupt

    actor = start(["a", "b"], [Row("stop", "a", "b", after=interrupt), ["go", "a", "b"]])
    with pytest.raises(KeyboardInterrupt):
        actor.send("stop")
    assert actor.state == "a" and actor.send("go") is Outcome.FIRED


def test_runaway_always_rows_are_stopped_named_and_rolled_back():
    rows = [
        ["go", "a", "b"],
        Row(always(), "b", "c", unless=never),
        Row(always(), "c", "b", unless=never),
    ]
    actor = start(["a", "b", "c"], rows)
    with pytest.raises(LimitError, match="row 2.*row 3"):
        actor.send("go")
    assert actor.state == "a"


def test_a_runaway_queue_is_stopped_and_named():
    actor = start(
        ["a"],
        [["rest", "a", None], Row("echo", "a", None, after=lambda _, *, actor: actor.send("echo"))],
    )
    with pytest.raises(LimitError, match=r"queued.*row 2 \('echo'\)"):
        actor.send("echo")
    assert actor.send("rest") is Outcome.FIRED
