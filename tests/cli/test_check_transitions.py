"""`check` judges a machine of `transitions` as that package runs it."""

from pathlib import Path

import pytest

PROGRAM = """
from transitions import Machine
from transitions.extensions import HierarchicalMachine
LOOP = [["start", "menu", "playing"], ["stop", "playing", "menu"]]
def plain(states=(), rows=(), model="self", **more):
    return Machine(model, ["menu", "playing", *states], "menu", [*LOOP, *rows], **more)
by_to = plain(["alarm"], [["clear", "alarm", "menu"]])
ends = plain(["over"], [["die", "playing", "over"]], auto_transitions=False)
island = plain(["alarm"], auto_transitions=False)
hidden = plain(rows=[["start", "menu", "menu"]])
misspelt = plain(rows=[["pause", "playing", "mneu"]])
dotted = plain(rows=[{"trigger": "log", "source": "*", "dest": None, "after": "os.getcwd"}])
lost = plain(finalize_event="os.no_such_thing")
resting = HierarchicalMachine(states=[{"name": "a", "children": ["b"]}], initial="a", queued=True)
class Empty: ...
placed = plain(["boot"], [["up", "boot", "menu"]], None, auto_transitions=False)
placed.add_model(Empty(), initial="boot")
plain(model=(model := Empty()))
class Good:
    def __init__(self): self.machine = plain(model=self, finalize_event=print)
    def on_enter_playing(self): ...
    def on_enter_the_dragon(self): ...
class Typo(Good):
    def on_enter_plaiyng(self): ...
class Hides(Good):
    def start(self): print("mine")
class Wraps(Good):
    def start(self): self.trigger("start")
class Needy(Good):
    def __init__(self, name): ...
"""


def checked(cli, name):
    Path("stock_app.py").write_text(PROGRAM)
    return cli("check", f"stock_app.py:{name}")


@pytest.mark.parametrize(
    "name", ["by_to", "ends", "dotted", "resting", "placed", "model", "plain", "Good", "Wraps"]
)
def test_a_working_program_is_ok(cli, name):
    assert checked(cli, name) == (0, f"stock_app.py:{name}: ok\n", "")


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("island", "state 'alarm': unreachable"),
        ("hidden", "never fires"),
        ("misspelt", "unknown dest 'mneu'; did you mean 'menu'?"),
        ("lost", "'os.no_such_thing' is not an attribute"),
        ("Typo", "Typo.on_enter_plaiyng: there is no state 'plaiyng'; did you mean 'playing'?"),
        ("Hides", "Hides.start: it hides the trigger"),
        ("Needy", "needs arguments"),
    ],
)
def test_a_mistake_gets_one_line(cli, name, says):
    status, out, err = checked(cli, name)
    [line] = (out + err).splitlines()
    assert status == 1 and says in line
