import pytest
from transitions import MachineError

from fsm_games import (
    LimitError,
    Machine,
    Outcome,
    Row,
    State,
    Table,
    deep_history,
    history,
    pop,
    push,
)
from helpers import boom, heard, logged, never, regions, start


def game():
    play = logged("play", children=[logged("walk"), logged("run")])
    menu = logged("menu", children=[logged("main"), logged("options")])
    states = [logged("game", children=[play, menu, logged("help")]), logged("title")]
    return start(states, [
        ["run", "walk", "run"],
        ["menu", "game", push("menu")],
        ["help", "game", push("help")],
        ["options", "main", push("options")],
        ["browse", "main", "options"],
        ["pop", ["options", "menu", "help"], pop()],
        ["again", "menu", "="],
        ["play", "game", "play"],
        ["visit", "play", "menu"],
        ["quit", "game", "title"],
        ["shallow", "title", history("game")],
        ["deep", "title", deep_history("game")],
    ], [])  # fmt: skip


@pytest.mark.parametrize(
    ("before", "trigger", "log", "state"),
    [
        ("run", "menu", "+menu +main", "main"),
        ("run menu", "pop", "-main -menu", "run"),
        ("run menu options", "pop", "-options", "main"),
        ("run menu browse", "pop", "-options -menu", "run"),
        ("run menu options help pop", "pop", "-options", "main"),
        ("run menu", "again", "-main -menu +menu +main", "main"),
        ("run menu", "menu", "-main -menu +menu +main", "main"),
        ("run menu again menu", "pop", "-main -menu", "run"),
        ("run menu help", "play", "-help -main -menu -run -play +play +walk", "walk"),
        (
            "run menu options help",
            "quit",
            "-help -options -main -menu -run -play -game +title",
            "title",
        ),
        ("menu help menu pop pop", "pop", "-main -menu", "walk"),
        ("run quit", "shallow", "-title +game +play +walk", "walk"),
        ("run quit", "deep", "-title +game +play +run", "run"),
        ("visit quit", "shallow", "-title +game +menu +main", "main"),
        ("run menu help quit", "deep", "-title +game +play +run", "run"),
    ],
)
def test_the_stack_and_history(before, trigger, log, state):
    actor = game()
    heard(actor, *before.split())
    assert (heard(actor, trigger), actor.state) == (log, state)


def test_a_suspended_state_is_not_active():
    actor = game()
    actor.send("menu")
    assert not actor.is_in("play") and "run" not in actor.triggers


def test_pop_with_nothing_suspended_says_so():
    actor = game()
    actor.send("visit")
    with pytest.raises(MachineError, match="nothing is suspended"):
        actor.send("pop")
    assert actor.state == "main"


def test_history_that_was_never_left_enters_the_initial_states():
    actor = start(
        ["out", State("p", children=["a", "b"], initial="b")], [["go", "out", deep_history("p")]]
    )
    actor.send("go")
    assert actor.state == "b"


def test_deep_history_remembers_every_region():
    rows = [
        ["go", "a", "b"],
        ["go", "c", "d"],
        ["out", "both", "out"],
        ["in", "out", deep_history("both")],
    ]
    actor = start([regions(x=["a", "b"], y=["c", "d"]), "out"], rows)
    for trigger in ("go", "out", "in"):
        actor.send(trigger)
    assert actor.states == ("b", "d")


def test_a_row_may_push_in_another_region_but_only_where_the_parent_is_active():
    states = [regions(x=["a"], y=[State("p", children=["b", "c"]), "d"])]
    actor = start(states, [["push", "a", push("c")], ["pop", "c", pop()], ["leave", "p", "d"]])
    assert [
        actor.send(trigger) and actor.states[1] for trigger in ("push", "pop", "leave")
    ] == list("cbd")
    with pytest.raises(MachineError, match="'p' is not active"):
        actor.send("push")


def test_runaway_pushes_are_stopped_and_named():
    actor = start(["a", "b"], [["go", "a", push("b")], ["go", "b", push("a")]])
    for _ in range(1000):
        actor.send("go")
    with pytest.raises(LimitError, match="row 1.*row 2"):
        actor.send("go")


def keep(log, payload):
    log.append(payload)


def test_held_events_come_back_in_order_and_before_those_queued_later():
    rows = [
        Row("open", "busy", "free", after=lambda _, *, actor: actor.send("job", 3)),
        Row("job", "free", None, after=keep),
    ]
    actor = start([State("busy", defer="job"), "free"], rows, [])
    assert [actor.send("job", n) for n in (1, 2)] == [Outcome.DEFERRED] * 2
    assert actor.held == ("job", "job")
    assert heard(actor, "open") == "1 2 3" and actor.held == ()


def test_an_event_is_held_only_if_no_row_takes_it():
    rows = [Row("job", "busy", None, conditions=lambda _, urgent: urgent)]
    actor = start([State("busy", defer="job")], rows)
    assert [actor.send("job", urgent) for urgent in (True, False)] == [
        Outcome.FIRED,
        Outcome.DEFERRED,
    ]


def test_a_suspended_state_still_defers():
    rows = [["push", "a", push("b")], ["pop", "b", pop()], ["leave", "a", "c"], ["job", "c", "d"]]
    actor = start([State("a", defer="job"), "b", "c", "d"], rows)
    actor.send("push")
    assert actor.send("job") is Outcome.DEFERRED
    actor.send("pop")
    assert actor.held == ("job",)
    actor.send("leave")
    assert actor.state == "d"


def test_a_failed_step_releases_nothing_and_a_failed_held_event_is_used_up():
    rows = [
        Row("slip", "a", "b", after=boom),
        ["go", "a", "b"],
        Row("job", "b", "a", after=boom),
        Row("job", "a", None, conditions=never),
    ]
    actor = start([State("a", defer="job"), "b"], rows)
    actor.send("job")
    for trigger, expected in (("slip", ("a", ("job",))), ("go", ("b", ()))):
        with pytest.raises(ZeroDivisionError):
            actor.send(trigger)
        assert (actor.state, actor.held) == expected


def test_held_events_have_a_limit():
    actor = start([State("a", defer="job"), "b"], [["job", "b", None]])
    for _ in range(10_000):
        actor.send("job")
    with pytest.raises(LimitError, match="held.*row 1"):
        actor.send("job")


def test_a_state_suspended_two_stacks_down_still_defers():
    inner = State("room", children=[State("busy", defer="knock"), "dazed"])
    rows = [
        ["daze", "busy", push("dazed")],
        ["pause", "room", push("paused")],
        ["back", ["dazed", "paused"], pop()],
        ["knock", "free", None],
        ["finish", "busy", "free"],
    ]
    actor = Machine(Table([inner, "paused", "free"], rows)).start()
    for trigger in ("daze", "pause", "knock", "back", "back"):
        actor.send(trigger)
    assert actor.held == ("knock",)
