"""`transitions`. A machine is a resource, but one that is its own model also has a state."""

from ..layouts import RESOURCE, Layout, Types, each_of

# `track` adds `callbacks`. The state is set by name, so it does not count as the library's own.
HOOK = "callbacks"
MACHINE = Layout(hidden=frozenset([HOOK, "get_graph"]))

TYPES: Types = {
    "transitions": {"Machine": MACHINE, **each_of("Event EventData State Transition", RESOURCE)}
}
