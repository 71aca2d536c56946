import re

import pytest

from helpers import ROOT

PROGRAM = """
from dataclasses import dataclass
from typing import assert_type
from fsm_games import Actor, Machine, Row, State, Table, World, diagram, load_table
from fsm_games.analysis import explore

@dataclass(frozen=True)
class Orc:
    hp: int = 9
    def hurt(self, damage: int) -> "Orc": return Orc(self.hp - damage)
    def is_slain(self) -> bool: return self.hp <= 0
    def roar(self, *, actor: "Actor[Orc]") -> None: ...

class Door:
    def is_free(self) -> bool: return True
    def slam(self) -> "Door": return self

by_name = Table(["a", State("b", on_enter="roar")],
                [Row("go", "a", "b", update="hurt"), ["x", "a", None]])
assert_type(Machine(by_name, Orc).start(Orc()).data, Orc)
good = Machine(Table(["a"], [Row("go", "a", None, conditions=Orc.is_slain, update=Orc.hurt,
                                 after=[Orc.roar])]), Orc)
Machine(Table(["a"], [Row("go", "a", None, conditions=lambda orc: orc.hp > 0)]), Orc)
assert_type(Machine(load_table("orc.yaml"), Orc).start(Orc()).data, Orc)
assert_type(Machine(Table(["a"], [Row("go", "a", None, update=Orc.hurt)])).start(Orc()).data, Orc)
Machine(Table(["a"], [Row("go", "a", None, update=lambda n: n + 1)])).start(0).data + 1
apart = Table(["a"], [Row("go", "a", None, update="hurt"),
                      Row("x", "a", None, conditions=Orc.is_slain)])
assert_type(Machine(apart, Orc).start(Orc()).data, Orc)
assert_type(good.step(good.initial(Orc()), "go").data, Orc)
assert_type(World().spawn(good, Orc()).snapshot().data, Orc)
assert_type(explore(good, good.initial(Orc())).stuck[0].data, Orc)
assert_type(diagram(good, "png"), bytes)

Machine(Table(["a"], [Row("go", "a", None, conditions=Door.is_free)]), Orc)  # wrong
Machine(Table(["a"], [Row("go", "a", None, update=Door.slam)]), Orc)  # wrong
Machine(Table(["a"], [Row("go", "a", None, update=Orc.is_slain)]), Orc)  # wrong
Machine(Table([State("a", on_enter=Door.is_free)], []), Orc)  # wrong
doors = Table(["a"], [Row("go", "a", None, conditions=Door.is_free)])
Machine(doors, Orc)  # wrong
good.start(Door())  # wrong

@dataclass(frozen=True)
class Hit:
    damage: int

hits = Machine(Table([State("a", defer=Hit)], [Row(Hit, "a", None, after=lambda: print())]), Orc)
hits.start(Orc()).send(Hit(damage=3))
hits.start(Orc()).send(Hitt(damage=3))  # wrong
hits.start(Orc()).send(Hit(damage="3"))  # wrong
hits.step(hits.initial(Orc()), Hit(dmg=3))  # wrong
Row(Hitt, "a", None)  # wrong
assert_type(hits.attach(Orc(), world=World()).data, Orc)
"""


def test_a_callback_for_the_wrong_data_type_is_a_mypy_error(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(ROOT)
    (tmp_path / "game.py").write_text(PROGRAM)
    report = api.run([str(tmp_path / "game.py"), "--follow-imports=silent"])[0]
    flagged = {int(line) for line in re.findall(r"game.py:(\d+): error", report)}
    assert flagged == {
        n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")
    }, report
