"""The flow of the bridge race."""

from fsm_games import Row, State, Table, always

# fmt: off
BRIDGE_TABLE = Table(
    name="bridge",
    states=[
        State("turn", children=["choosing", "walking"]),
        "passing_the_die",
        State("over", final=True),
    ],
    transitions=[
        Row("rest",   "choosing",        "passing_the_die", update="rest"),
        Row("roll",   "choosing",        "walking",         update="roll"),
        Row("walk",   "walking",         "passing_the_die", conditions="may_walk", update="walk"),
        Row(always(), "walking",         "passing_the_die", unless="steps"),
        Row(always(), "passing_the_die", "over",            conditions="one_is_left"),
        Row(always(), "passing_the_die", "turn",            update="next_player"),
    ],
)
# fmt: on
