"""Games that loop through a choice, and proofs about time."""

import pickle
from fractions import Fraction
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsm_games import (
    LimitError,
    Machine,
    Row,
    State,
    Table,
    always,
    in_state,
    tick,
    timeout,
)
from fsm_games.analysis import Move, explore, solve
from helpers import final, regions

WALK = Machine(Table(["at"], [Row("to", "at", None, update=lambda _, node: node)]))


def solved(nodes, number=Fraction):
    """A node is ("end", reward), ("max", targets),
    ("min", targets) or ("luck", {target: chance})."""

    def moves(snapshot):
        kind, onward = nodes[snapshot.data]
        if kind == "luck":
            return [Move("to", target, number(chance)) for target, chance in onward.items()]
        return [] if kind == "end" else [Move("to", target) for target in onward]

    return solve(
        WALK,
        WALK.initial(0),
        moves,
        lambda end: number(nodes[end.data][1]),
        minimize=lambda s: nodes[s.data][0] == "min",
    )


def value_under(nodes, choices):
    """By plain elimination, on the nodes from which an end can be reached."""
    rows = {
        n: {choices[n]: Fraction(1)} if n in choices else dict(onward)
        for n, (kind, onward) in enumerate(nodes)
        if kind != "end"
    }
    rows["start"] = {0: Fraction(1)}
    for pivot in [n for n in rows if n != "start"]:
        row = rows.pop(pivot)
        staying = row.pop(pivot, 0)
        for other in rows.values():
            share = other.pop(pivot, 0)
            for target, weight in row.items() if share else ():
                other[target] = other.get(target, 0) + share * weight / (1 - staying)
    return sum(weight * nodes[end][1] for end, weight in rows["start"].items())


def strategies(nodes, kind):
    own = {n: onward for n, (its_kind, onward) in enumerate(nodes) if its_kind == kind}
    return [dict(zip(own, picks, strict=True)) for picks in product(*own.values())]


def random_game(luck):
    size = luck.randint(2, 7)
    nodes = []
    for _ in range(size):
        kind, targets = (
            luck.choice(["max", "min", "max", "min", "luck"]),
            luck.sample(range(size + 3), luck.choice([2, 2, 3])),
        )
        nodes.append(
            (kind, dict.fromkeys(targets, Fraction(1, len(targets))) if kind == "luck" else targets)
        )
    return nodes + [("end", luck.randint(-3, 3)) for _ in range(3)]


@settings(max_examples=300)
@given(st.integers(0, 2**32))
def test_values_and_play_agree_with_brute_force_over_all_strategies(seed):
    nodes = random_game(Random(seed))
    maxes, mins = strategies(nodes, "max"), strategies(nodes, "min")
    value = max(min(value_under(nodes, a | b) for b in mins) for a in maxes)
    for solution in (solved(nodes), solved(nodes, float)):
        assert solution.value == pytest.approx(value, abs=1e-12)
        for pick in (solution.best, lambda snapshot: solution.ranked(snapshot)[0][0]):  # noqa: B023

            def played(strategy):
                for node in strategy:
                    try:
                        yield node, pick(WALK.initial(node)).payload  # noqa: B023
                    except ValueError:  # it cannot be reached
                        yield node, strategy[node]

            assert min(value_under(nodes, dict(played(maxes[0])) | b) for b in mins) == value
            assert max(value_under(nodes, a | dict(played(mins[0]))) for a in maxes) == value
    assert solved(nodes).value == value and not isinstance(solved(nodes).value, float)


@pytest.mark.parametrize("chance", [1e-6, 1e-13, 1e-30, 1e-250])
def test_floats_are_right_however_slow_the_loop(chance):
    nodes = [
        ("max", [3, 1, 2]),
        ("luck", {0: 1 - chance, 3: chance}),
        ("luck", {0: 1 - chance, 4: chance}),
        ("end", 1),
        ("end", 2),
    ]
    assert solved(nodes, float).value == pytest.approx(2, abs=1e-9)


def test_a_loop_that_is_slow_by_its_length_is_no_tie():
    flips = [("luck", {0: 0.5, n + 1: 0.5}) for n in range(1, 120)]
    nodes = [("max", [121, 1]), *flips, ("end", 2), ("end", 1)]
    assert solved(nodes, float).value == pytest.approx(2, abs=1e-9)


def pig(goal, faces, chance):
    def pass_on(game, banked):
        return 1 - game[0], game[2], game[1] + banked, 0

    rows = [
        Row("roll", "choosing", "rolling"),
        Row("hold", "choosing", None, update=lambda game: pass_on(game, game[3])),
        Row(
            "die",
            "rolling",
            "choosing",
            update=lambda g, n: (*g[:3], g[3] + n) if n else pass_on(g, 0),
        ),
        Row(always(), "choosing", "over", conditions=lambda game: game[1] + game[3] >= goal),
    ]
    machine = Machine(Table(["choosing", "rolling", final("over")], rows))
    die, choices = [Move("die", face, chance) for face in faces], [Move("roll"), Move("hold")]
    return solve(
        machine, machine.initial((0, 0, 0, 0)), lambda s: die if s.is_in("rolling") else choices,
        lambda end: 1 - end.data[0], minimize=lambda s: s.data[0],
    ).value  # fmt: skip


def test_the_published_answers_for_pig():
    faces = (0, 2, 3, 4, 5, 6)
    assert pig(2, (0, 1), Fraction(1, 2)) == Fraction(4, 7)
    assert pig(10, faces, Fraction(1, 6)) == pytest.approx(0.7094243226, abs=1e-10)
    assert pig(20, faces, 1 / 6) == pytest.approx(0.6155585498, abs=1e-10)


@pytest.mark.parametrize("limit", ["MAX_EXACT_DIGITS", "MAX_EXACT_WORK"])
def test_an_exact_answer_that_is_too_large_proposes_floats(monkeypatch, limit):
    monkeypatch.setattr(f"fsm_games.analysis._solving.precision.{limit}", 3)
    with pytest.raises(LimitError, match="as floats"):
        pig(8, (0, 2, 3, 4, 5, 6), Fraction(1, 6))


LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def winner(board):
    return next((board[a] for a, b, c in LINES if board[a] == board[b] == board[c] != "."), None)


def board_game(pieces):
    """Each places so many pieces, and then moves one at a time: 5 is tic-tac-toe, 3 is Morris."""

    def moves(snapshot):
        board, turn = snapshot.data
        free = [n for n in range(9) if board[n] == "."] if not winner(board) else []
        own = [None] if board.count(turn) < pieces else [n for n in range(9) if board[n] == turn]
        return [
            Move("to", (moved(board, turn, old, new), "xo"[turn == "x"]))
            for old in own
            for new in free
        ]

    def moved(board, turn, old, new):
        return "".join(
            turn if n == new else "." if n == old else mark for n, mark in enumerate(board)
        )

    return WALK.initial(("." * 9, "x")), moves


@pytest.mark.parametrize(
    ("pieces", "rewards"), [(5, (1, 0, -1)), (5, (1, 0.5, 0)), (3, (1, 0, -1))]
)
def test_ranked_never_passes_over_a_win_in_one_nor_hurries_a_loss(pieces, rewards):
    start, moves = board_game(pieces)
    reward = dict(zip(("x", None, "o"), rewards, strict=True))
    solution = solve(
        WALK,
        start,
        moves,
        lambda end: reward[winner(end.data[0])],
        minimize=lambda s: s.data[1] == "o",
    )
    assert solution.value == reward[None]

    def can_win(position):
        return any(winner(move.payload[0]) for move in moves(WALK.initial(position)))

    for snapshot in filter(moves, explore(WALK, start, moves)):
        first = solution.ranked(snapshot)[0][0].payload
        if can_win(snapshot.data):
            assert winner(first[0])
        elif can_win(first):
            assert all(can_win(move.payload) for move in moves(snapshot))


def heist(look=1, run=2):
    rows = [
        [timeout(3), "away", "looking"], [timeout(look), "looking", "gone"],
        ["run", "hiding", "running"],
        Row(timeout(run), "running", "caught", conditions=in_state("looking")),
        [timeout(run), "running", "safe"],
    ]  # fmt: skip
    states = [
        regions(guard=["away", "looking", "gone"], thief=["hiding", "running", "caught", "safe"])
    ]
    return Machine(Table(states, rows, data={"sprint": 0.25}))


@pytest.mark.parametrize(
    ("machine", "dt"), [(heist(), 0.5), (heist(1 / 3), 1 / 6), (heist(run="sprint"), 0.125)]
)
def test_where_timers_run_side_by_side_explore_acts_between_them(machine, dt):
    graph = explore(machine, machine.initial())
    snapshot = machine.initial()
    for move in graph.path_to(lambda s: s.is_in("caught")):
        snapshot = machine.step(snapshot, move.trigger, move.payload)
    assert snapshot.is_in("caught") and graph.dt == dt and not graph.unused_rows
    assert all(machine.step(before, *move[:2]) == after for before, move, after in graph.edges())
    assert explore(machine, machine.initial(), dt=0.1).dt == 0.1


def test_a_moment_strictly_between_whole_seconds_is_found():
    states = [State("round", children=["waiting", "aiming", "fired"]), final("over")]
    machine = Machine(
        Table(
            states,
            [
                [timeout(2), "round", "over"],
                ["aim", "waiting", "aiming"],
                [timeout(1), "aiming", "fired"],
            ],
        )
    )
    assert explore(machine, machine.initial()).path_to(
        lambda s: s.state == "fired" and s.next_timeout < 1
    )


def test_one_timer_at_a_time_needs_no_grain_and_tick_rows_get_frames():
    machine = Machine(
        Table(["a", "b", "c"], [[timeout(1), "a", "c"], ["go", "a", "b"], [tick(), "b", "c"]])
    )
    graph = explore(machine, machine.initial())
    assert (graph.dt, len(graph), graph.unused_rows) == (None, 3, [])


def test_explore_refuses_when_its_answer_would_be_empty():
    class Sprite:
        hp = 1

    rows = [Row("hit", "up", None, after="hp -= 1"), Row(always(), "up", "dead", unless="hp")]
    machine = Machine(Table(["up", final("dead")], rows), Sprite)
    with pytest.raises(ValueError, match="cosmetic_effects"):
        explore(machine, machine.initial(Sprite()))
    machine = Machine(Table(["a"], [Row(tick(), "a", None, update=lambda x, dt: min(1, x + dt))]))
    with pytest.raises(ValueError, match="pass dt="):
        assert len(explore(machine, machine.initial(0))) == 1
    assert len(explore(machine, machine.initial(0), dt=0.25)) == 5


def test_a_graph_pickles_with_all_its_answers_even_if_moves_is_a_lambda():
    machine = heist()
    graph = explore(machine, machine.initial(), lambda _: [Move("run"), Move(tick(), 1)])
    twin = pickle.loads(pickle.dumps(graph))
    for ask in (
        list,
        lambda g: list(g.edges()),
        lambda g: (g.cover(), g.unused_rows, g.stuck, g.dt),
    ):
        assert ask(twin) == ask(graph)


def test_progress_can_be_silenced_or_sent_elsewhere(monkeypatch, capsys):
    monkeypatch.setattr("fsm_games.analysis._progress._QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    machine, lines = heist(), []
    for progress in (False, lines.append):
        solve(machine, machine.initial(), None, lambda end: 0, progress=progress)
    assert capsys.readouterr().err == "" and "snapshots explored" in lines[0]
