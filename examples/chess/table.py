"""Whose turn it is, and how a game ends. This file does not need the `chess` package."""

from fsm_games import Row, State, Table, always

# fmt: off
CHESS_TABLE = Table(
    name="chess",
    states=[
        "ready",
        State("running", children=["white_turn", "black_turn"]),
        State("white_win", final=True),
        State("black_win", final=True),
        State("draw", final=True),
        State("end", final=True),
    ],
    transitions=[
        Row("start",  "ready",      "white_turn", conditions="white_is_to_move"),
        Row("start",  "ready",      "black_turn"),  # a game from a set-up position
        Row("move",   "white_turn", "black_turn", conditions="is_legal", update="play"),
        Row("move",   "black_turn", "white_turn", conditions="is_legal", update="play"),
        Row(always(), "black_turn", "white_win",  conditions="is_lost"),
        Row(always(), "white_turn", "black_win",  conditions="is_lost"),
        Row(always(), "running",    "draw",       conditions="is_drawn"),
        Row("end",    "running",    "end"),
    ],
)
# fmt: on
