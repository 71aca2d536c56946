import pickle

from fsm_games import Machine, Row, State, Table, diagram, finished, history, in_state, pop, push
from helpers import errors_of, final, regions

GUN = Table(
    [State("working", children=["ready", "hot"]), "jammed", final("empty")],
    [
        Row("fire", "ready", "hot", update="shots += 1"),
        Row("jam", "working", push("jammed")),
        Row("fix", "*", pop()),
        Row("kick", "jammed", history("working")),
        Row("drop", "*", "empty", unless=in_state("hot")),
    ],
    data={"shots": 0},
)
ARMS = Table(
    [State("armed", parallel=[State("left", table=GUN), State("right", table=GUN)]), final("bare")],
    [Row("aim", "left.ready", "left.hot"), Row(finished(), "armed", "bare")],
)


def test_each_use_has_its_own_states_rows_forms_and_wildcard():
    actor = Machine(ARMS).start()
    seen = [actor.send(trigger) and actor.states for trigger in ("aim", "jam", "fix", "drop")]
    assert seen == [
        ("left.hot", "right.ready"),
        ("left.jammed", "right.jammed"),
        ("left.hot", "right.ready"),
        ("left.hot", "right.empty"),
    ]
    for trigger in ("jam", "drop"):
        actor.send(trigger)
    assert actor.done and not ARMS.warnings


def test_tables_nest_to_any_depth_and_bring_their_data():
    robot = Table([State("top", table=ARMS), "off"], [[finished(), "top", "off"]], data={"oil": 1})
    actor = Machine(robot).start()
    actor.send("fire")
    assert (actor.states, actor.data.shots) == (("top.left.hot", "top.right.hot"), 2)
    assert pickle.loads(pickle.dumps(robot)) == robot and "top.left.hot" in diagram(robot, "md")


def test_the_holder_may_choose_the_initial_state_and_its_own_rows_go_first():
    table = Table(
        [State("gun", table=GUN, initial="hot"), "away"], [["jam", "gun.working", "away"]]
    )
    actor = Machine(table).start()
    assert actor.state == "gun.hot" and actor.send("jam") and actor.state == "away"


def test_mistakes_name_the_nested_place_or_point_to_nesting():
    assert "table=" in errors_of(Table, [regions(x=["a"], y=["a"])], [])[0]
    assert "choose one" in errors_of(Table, [State("p", table=GUN, children=["a"])], [])[0]
    assert "takes a Table" in errors_of(Table, [State("p", table="gun.yaml")], [])[0]
    other = Table(["a"], [Row("go", "a", None, after="nothing")], data={"shots": 5})
    both = [State("p", table=GUN), State("q", table=other)]
    assert "starts 'shots' differently" in errors_of(Table, both, [])[0]
    [error] = errors_of(Machine, Table(both, [], data={"shots": 1}))
    assert error.startswith("row 1 ('go') in 'q'")


def test_nesting_cannot_blow_up_past_the_limits(monkeypatch):
    monkeypatch.setattr("fsm_games._table.building.plain.MAX_STATES", 500)

    def doubling():
        table = GUN
        for _ in range(40):
            table = Table([State("a", table=table), State("b", table=table)], [])

    assert "at most" in errors_of(doubling)[0]
