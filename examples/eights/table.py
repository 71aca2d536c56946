"""The flow of Crazy Eights."""

from fsm_games import Row, State, Table, always

# fmt: off
EIGHTS_TABLE = Table(
    name="crazy eights",
    states=["dealing", "playing", "naming", "played", State("won", final=True)],
    transitions=[
        Row(always(), "dealing", "playing", update="deal"),
        Row("play",   "playing", "naming",  conditions=["may_play", "is_wild"],  update="play"),
        Row("play",   "playing", "played",  conditions="may_play",               update="play"),
        Row("draw",   "playing", None,      conditions=["is_stuck", "may_draw"], update="draw"),
        Row("pass",   "playing", "played",  conditions="is_stuck", unless="may_draw"),
        Row("name",   "naming",  "played",  update="name_suit"),
        Row(always(), ["naming", "played"], "won", conditions="is_out"),
        Row(always(), "played",  "playing", update="next_turn"),
    ],
)
# fmt: on
