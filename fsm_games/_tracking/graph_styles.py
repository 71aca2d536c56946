"""The colours that a `GraphMachine` gives to a model's state and to its last edge."""

import copy
from collections.abc import Callable
from typing import Any


def graph_of(machine: object, model: object) -> Any:
    return vars(machine).get("model_graphs", {}).get(id(model))


def styles_of(graph: Any) -> Callable[[Any], None]:
    """Return a function that gives a graph the colours that this one has now."""
    if hasattr(graph, "custom_styles"):
        styles = copy.deepcopy(graph.custom_styles)
        return lambda later: setattr(later, "custom_styles", copy.deepcopy(styles))
    drawn = graph.fsm_graph  # of pygraphviz, which holds them in its nodes and edges
    parts = [*drawn.nodes(), *drawn.edges(), *drawn.subgraphs()]
    attributes = [getattr(each, "graph_attr", None) or each.attr for each in parts]
    saved = [(each, dict(each)) for each in attributes]

    def put_back(later: Any) -> None:
        later.reset_styling()
        for each, values in saved:
            each.update(values)

    return put_back


def light_only(graph: Any, state: object) -> None:
    graph.reset_styling()
    graph.set_node_style(state, "active")
