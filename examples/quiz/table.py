"""The flow of one quiz room."""

from fsm_games import Row, State, Table, always, timeout

# fmt: off
QUIZ_TABLE = Table(
    name="quiz room",
    states=[
        State("open", children=["lobby", "asking", "showing"]),
        State("finished", final=True),
        State("abandoned", final=True),
    ],
    transitions=[
        Row("join",             "open",    None,       conditions="may_join", update="join"),
        Row("leave",            "open",    None,       update="leave"),
        Row("start",            "lobby",   "asking"),
        Row(timeout(600),       "lobby",   "abandoned"),
        Row("answer",           "asking",  None,       unless="has_answered", update="answer"),
        Row(always(),           "asking",  "showing",  conditions="all_have_answered"),
        Row(timeout("seconds"), "asking",  "showing"),
        Row(timeout(3),         "showing", "asking",   conditions="has_more", update="next_round"),
        Row(timeout(3),         "showing", "finished"),
    ],
)
# fmt: on
