import pytest
from transitions.extensions import GraphMachine

from fsm_games import (
    Machine,
    State,
    Table,
    TableError,
    World,
    dump_table,
    dump_world,
    from_transitions,
    load_table,
    load_world,
)

META = {"label": "No", "color": "#ffd0d0", "floor": 3}
TABLE = Table([State("p", children=[State("a", meta=META)], meta={"label": "P"})], [])


@pytest.mark.parametrize(
    ("format", "name"), [("yaml", "t.yaml"), ("json", "t.json"), ("xstate", "t.json")]
)
def test_a_file_carries_the_meta_of_states(tmp_path, format, name):
    (tmp_path / name).write_text(dump_table(TABLE, format))
    (parent,) = load_table(tmp_path / name).states
    assert (parent.meta, parent.children[0].meta) == ({"label": "P"}, META)


def test_meta_does_not_count_when_states_compare_and_must_be_a_mapping():
    assert State("a", meta=META) == State("a")
    with pytest.raises(TableError, match="meta is a mapping"):
        Table([State("a", meta="red")], [])


def test_a_graph_machine_keeps_its_title_and_labels():
    rows = [
        {"trigger": "go", "source": source, "dest": "c", "label": f"from {source}"}
        for source in "ab"
    ]
    states = ["a", "b", "c"]
    stock = GraphMachine(
        states=states, transitions=rows, initial="a", title="Orders", graph_engine="mermaid"
    )
    stock.get_state("a").label = "The start"
    table = from_transitions(stock)
    assert (table.name, table.states[0].meta["label"]) == ("Orders", "The start")
    assert [row.meta["label"] for row in table.transitions] == ["from a", "from b"]


def test_a_saved_world_loads_after_its_only_table_gains_a_name():
    world = World()
    world.spawn(Machine(Table(["a"], [])))
    assert len(load_world(dump_world(world), [Machine(Table(["a"], [], name="Orders"))])) == 1
