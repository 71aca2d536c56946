"""Tags, lists of triggers and rows for any trigger, wherever a table goes."""

import json

import pytest
import transitions
from transitions.extensions.states import Tags, add_state_features

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    TableError,
    UnknownTrigger,
    cooldown,
    diagram,
    dump_table,
    from_transitions,
    has_tag,
    load_table,
    record,
    replay,
    timeout,
    to_transitions,
    track,
)
from fsm_games.analysis import explore

STATES = [
    State("ground", tags="grounded", children=["idle", State("dodging", tags=["safe"])]),
    "hurt",
    State("cutscene", tags=["safe"], defer="pause"),
]
ROWS = [
    Row("*", "cutscene", None),
    Row(["key", "pad"], "idle", "dodging"),
    Row(timeout(1), ["dodging", "cutscene"], "idle"),
    Row("hit", "*", "hurt", unless=has_tag("safe")),
    Row("talk", "idle", "cutscene"),
    Row("skip", "cutscene", "idle", conditions="payload"),
    Row("pause", "idle", None),
    Row("*", "hurt", "idle"),
]
FIGHTER = Table(STATES, ROWS, name="fighter")
on_both_runners = pytest.mark.parametrize("runner", [None, "compiled"])


@on_both_runners
def test_a_tag_counts_in_its_state_and_inside_it_and_can_be_a_guard(runner):
    actor = Machine(FIGHTER, runner=runner).start()
    assert actor.has_tag("grounded") and not actor.has_tag("safe") and actor.can("hit")
    assert actor.send("pad") and actor.snapshot().has_tag("safe") and not actor.send("hit")
    with pytest.raises(ValueError, match="unknown tag 'sfae'; did you mean 'safe'"):
        actor.has_tag("sfae")


@on_both_runners
def test_a_wildcard_takes_what_the_states_own_rows_refuse_and_never_time(runner):
    actor, rows = Machine(FIGHTER, runner=runner).start(), []
    actor.send("talk"), actor.listen(lambda step: rows.append(step.rows))
    actor.send("key"), actor.send("skip", False), actor.send("pause")
    assert rows == [(1,), (1,), ()] and actor.held == ("pause",)
    with pytest.raises(UnknownTrigger):
        actor.send("kye")
    actor.send("skip", True), actor.send("hit"), actor.tick(5)
    assert actor.state == "hurt" and actor.send("talk") and actor.state == "idle"


@on_both_runners
def test_a_wildcard_comes_before_its_parents_rows_and_is_told_the_trigger(runner):
    heard = []
    rows = [
        ["go", "outer", "away"],
        Row("*", "inner", None, after=lambda *, event: heard.append(event.trigger)),
    ]
    actor = Machine(
        Table([State("outer", children=["inner"]), "away"], rows), runner=runner
    ).start()
    assert actor.send("go") and actor.state == "inner" and heard == ["go"]


def test_a_list_makes_a_row_for_each_trigger_and_they_share_a_cooldown():
    assert Table(["a"], [[["x", "y"], "a", "="]]) == Table(
        ["a"], [["x", "a", "="], ["y", "a", "="]]
    )
    actor = Machine(Table(["a"], [Row(["x", "y"], "a", None, conditions=cooldown(1))])).start()
    assert actor.send("x") and not actor.send("y")


@pytest.mark.parametrize(
    ("row", "says"),
    [
        (Row("go", "idle", None, conditions="has_tag(sfae)"), "unknown tag 'sfae'; did you mean"),
        (Row("go", "idle", None, after="has_tag(safe)"), "cannot stand in after"),
        (Row([], "idle", None), "bad trigger"),
        (Row("go", "idle", lambda: "hurt"), "cannot be computed.*guarded row"),
    ],
)
def test_mistakes(row, says):
    with pytest.raises(TableError, match=says):
        Table(STATES, [row])


def test_only_a_wildcard_with_nothing_left_is_idle():
    assert FIGHTER.warnings == ()
    [warning] = Table(["a"], [["*", "a", None], ["go", "a", "="]]).warnings
    assert warning.startswith("row 1 ('*'): never fires")


def test_in_a_table_with_no_tags_has_tag_is_the_datas_own_method():
    class Entity:
        def has_tag(self, tag):
            return tag == "flying"

    table = Table(["a"], [Row("go", "a", None, conditions="has_tag('flying')")])
    assert Machine(table, Entity).start(Entity()).send("go")


@pytest.mark.parametrize("format", ["yaml", "json"])
def test_a_file_holds_them(format, tmp_path):
    (path := tmp_path / f"fighter.{format}").write_text(dump_table(FIGHTER, format))
    assert load_table(path) == FIGHTER


def test_a_sheet_and_a_yaml_file_declare_them(tmp_path):
    (sheet := tmp_path / "a.csv").write_text(
        'trigger,source,dest,unless\n"x, y",a,b,\n*,b,a,Has_Tag(busy)\n,b,"tags(busy, safe)",\n'
    )
    (text := tmp_path / "a.yaml").write_text(
        "states: [a, {name: b, tags: [busy, safe]}]\n"
        "transitions: [[[x, y], a, b], {trigger: '*', source: b, dest: a, unless: has_tag(busy)}]"
    )
    assert load_table(sheet) == load_table(text) and len(load_table(text).transitions) == 3


@pytest.mark.parametrize(("format", "ending"), [("xstate", "json"), ("scxml", "scxml")])
def test_other_formats_hold_tags_and_spread_a_wildcard(format, ending, tmp_path):
    rows = [["go", "a", "b"], ["*", "b", "a"]]
    table = Table(["a", State("b", tags="safe")], rows, ignore_invalid_triggers=True)
    (path := tmp_path / f"a.{ending}").write_text(dump_table(table, format))
    actor = Machine(load_table(path)).start()
    assert actor.send("go") and actor.has_tag("safe") and actor.send("go") and actor.state == "a"
    with pytest.raises(TableError, match="cannot hold has_tag"):
        dump_table(table.extend(add=[Row("x", "a", "b", conditions="has_tag(safe)")]), format)


def test_xstates_wildcard_stays_one_row_and_an_older_recording_of_it_replays(tmp_path):
    states = {"a": {"on": {"go": "b", "stay": {}}}, "b": {"on": {"*": "a"}}}
    (path := tmp_path / "a.json").write_text(json.dumps({"initial": "a", "states": states}))
    table = load_table(path)
    assert [row.trigger for row in table.transitions] == ["go", "stay", "*"]
    older = Machine(table.extend(remove=[("*", "b")], add=[[["go", "stay"], "b", "a"]]))
    with record(actor := older.start(), tmp_path / "run.jsonl"):
        actor.send("go"), actor.send("stay")
    assert replay(Machine(table), tmp_path / "run.jsonl").state == "a"


def test_a_wildcard_is_one_arrow_and_tags_are_written_in_their_state():
    drawn = diagram(FIGHTER, "mmd")
    assert drawn.count("s_hurt --> s_idle") == 1 and "safe" in drawn
    assert diagram(FIGHTER, "mmd", focus="hurt").count("s_hurt --> s_idle") == 1


def test_a_variants_wildcard_takes_its_new_triggers_and_analysis_follows_it():
    variant = Machine(FIGHTER.extend(add=[["wave", "idle", None]], remove=[("skip", "cutscene")]))
    assert variant.step(variant.at("hurt"), "wave").state == "idle"
    calm = Machine(Table(["idle", "hurt"], [["hit", "idle", "hurt"], ["*", "hurt", "idle"]]))
    assert explore(calm, calm.at("hurt")).path_to(lambda now: now.is_in("idle"))


def test_tags_go_to_and_from_transitions():
    class Model: ...

    tagged = add_state_features(Tags)(type("Tagged", (transitions.Machine,), {}))
    stock = tagged(states=[{"name": "a", "tags": ["safe"]}], initial="a")
    assert from_transitions(stock).states[0].tags == ("safe",) and track(stock).has_tag("safe")
    rows = [Row("hit", "ground", "hurt", unless="has_tag(safe)"), ["*", "idle", "dodging"]]
    back = to_transitions(Table(STATES[:2], rows), model := Model())
    assert model.hit() and back.get_state(model.state).is_grounded and not model.hit()
