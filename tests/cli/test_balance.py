from pathlib import Path

import pytest

DEN = """trigger,source,dest,conditions,update
dig,cave,cave,"gold < 3, weight(2)",gold += 1
dig,cave,final(buried),weight(1),gold = 0
leave,cave,final(home),,
"""


@pytest.fixture
def den(cli):
    Path("den.csv").write_text(DEN)
    return lambda command, *more: cli(command, "den.csv", "--data", "gold=0", *more)


def test_solve_gives_the_value_and_the_best_choices(den):
    assert den("solve", "--score", "gold * in_state(home)").out.splitlines() == [
        "Value of best play: 0.888889 (8/9)",
        "Choices at the start, best first:",
        "  dig: 0.888889 (8/9)",
        "  leave: 0",
    ]


def test_simulate_gives_endings_lengths_and_a_report_and_repeats_with_a_seed(den):
    options = "--games", 2000, "--seed", 1, "--score", "in_state(home)"
    out = den("simulate", *options, "--report", "r.html").out
    mean = float(out.split("mean")[1].split()[0])
    assert abs(mean - 20 / 27) < 0.03 and "buried" in out and "from 1 to 4" in out
    assert out == den("simulate", *options).out and "<svg" in Path("r.html").read_text("utf-8")
    assert "Score" not in den("simulate", "--games", 5).out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("solve", "--score", "glod"), "did you mean 'gold'"),
        (("solve", "--score", "in_state(hme)"), "did you mean 'home'"),
        (("solve", "--score", "'x'"), "no number"),
        (("solve", "--score", "gold", "--limit", 3), "too large to solve"),
        (("simulate", "--report", "r.txt"), ".html or .png"),
        (("simulate", "--games", 0), "1 or more"),
    ],
)
def test_a_mistake_gets_a_clear_message(den, arguments, said):
    result = den(*arguments)
    assert result.status == 1 and said in result.err


def test_data_that_it_cannot_use_is_named(cli, den):
    assert "--data gold=8" in cli("simulate", "den.csv").err
    assert "needs a payload" in cli("solve", "monster", "--score", "hp").err
    assert "turn-based" in cli("simulate", "hero").err


def test_only_a_stopwatch_is_called_endless(cli):
    Path("count.csv").write_text("trigger,source,dest,conditions,update\nadd,a,,n >= 0,n += 1\n")
    counted = cli("explore", "count.csv", "--data", "n=0", "--limit", 5)
    assert "passes the limit of 5 snapshots" in counted.out

    Path("wait.csv").write_text("trigger,source,dest,conditions\ngo,a,final(b),elapsed > gold\n")
    waited = cli("explore", "wait.csv", "--data", "gold=1")
    assert "endless" in waited.out and "coarser" not in waited.out


MINE = """
from dataclasses import dataclass, field
from fsm_games import Machine, Row, State, Table

@dataclass
class Miner:
    bag: list = field(default_factory=list)
    def dig(self): self.bag.append("ore")
    def sing(self): print("Heigh-ho")

TABLE = Table(["cave", State("home", final=True)], [
    Row("dig", "cave", None, conditions="len(bag) < 3", update="dig"),
    Row("leave", "cave", "home", after="sing"),
])
QUIET, LOUD = Machine(TABLE, Miner, cosmetic_effects=True), Machine(TABLE, Miner)
"""


def test_a_mutable_dataclass_is_solved_once_its_effects_are_called_cosmetic(cli):
    Path("mining.py").write_text(MINE)
    assert "best play: 3" in cli("solve", "mining.py:QUIET", "--score", "len(bag)").out
    assert "cosmetic_effects" in cli("solve", "mining.py:LOUD", "--score", "len(bag)").err
