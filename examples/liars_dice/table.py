"""The flow of liar's dice."""

from fsm_games import Row, State, Table, always

# fmt: off
LIARS_DICE_TABLE = Table(
    name="liar's dice",
    states=[
        "rolling",
        State("bidding", children=["opening", "raising"]),
        "showing",
        State("won", final=True),
    ],
    transitions=[
        Row("roll",   "rolling", None,      update="add_die"),
        Row(always(), "rolling", "opening", conditions="all_have_rolled"),
        Row("bid",    "bidding", "raising", conditions="may_bid", update="bid"),
        Row("call",   "raising", "showing"),
        Row("gather", "showing", "rolling", update="take_a_die"),
        Row(always(), "rolling", "won",     conditions="one_is_left"),
    ],
)
# fmt: on
