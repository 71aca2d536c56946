"""Small games with seats. They are named at the top level, so that they pickle."""

from fractions import Fraction
from typing import NamedTuple

from fsm_games import Machine, Row, State, Table, always
from fsm_games.analysis import Move
from fsm_games.players import Game

LINES = (0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)
MARKS = tuple(Move("mark", cell) for cell in range(9))


class Grid(NamedTuple):
    cells: str = "........."
    turn: int = 0

    def is_free(self, cell):
        return self.cells[cell] == "."

    def mark(self, cell):
        return Grid(self.cells[:cell] + "XO"[self.turn] + self.cells[cell + 1 :], 1 - self.turn)

    def has_a_line(self):
        return any(self.cells[a] == self.cells[b] == self.cells[c] != "." for a, b, c in LINES)


NOUGHTS = Machine(
    Table(
        ["playing", State("won", final=True), State("drawn", final=True)],
        [
            Row("mark", "playing", None, conditions="is_free", update="mark"),
            Row(always(), "playing", "won", conditions="has_a_line"),
            Row(always(), "playing", "drawn", unless="'.' in cells"),
            Row("resign <b>$x^$", "playing", "won"),
        ],
        name="noughts <i>&</i> $crosses$",
    ),
    Grid,
)


def marks(_now):
    return MARKS


def turn(now):
    return now.data.turn


def noughts_scores(end):
    return (0, 0) if end.is_in("drawn") else (1, -1) if end.data.turn else (-1, 1)


def noughts(**changes):
    parts = {"moves": marks, "turn": turn, "scores": noughts_scores} | changes
    return Game(NOUGHTS, NOUGHTS.initial(Grid()), **parts)


class Pig(NamedTuple):
    banked: tuple[int, ...] = (0, 0, 0)
    turn: int = 0
    pot: int = 0

    def bank(self):
        banked = tuple(
            each + self.pot * (seat == self.turn) for seat, each in enumerate(self.banked)
        )
        return Pig(banked, (self.turn + 1) % 3)


PIG = Machine(
    Table(
        ["deciding", "rolling", State("won", final=True)],
        [
            Row("roll", "deciding", "rolling"),
            Row("hold", "deciding", "=", update="bank"),
            Row(
                "die", "rolling", "deciding", conditions="payload == 1", update=["pot = 0", "bank"]
            ),
            Row("die", "rolling", "won", conditions="banked[turn] + pot + payload >= 25"),
            Row("die", "rolling", "deciding", update="pot += payload"),
        ],
    ),
    Pig,
)
DIE, CHOICES = (
    tuple(Move("die", n, Fraction(1, 6)) for n in range(1, 7)),
    (Move("roll"), Move("hold")),
)


def pig(scale=1):
    return Game(
        PIG,
        PIG.initial(Pig()),
        lambda now: DIE if now.is_in("rolling") else CHOICES,
        3,
        turn=turn,
        scores=lambda end: [scale * (seat == end.data.turn) for seat in range(3)],
    )
