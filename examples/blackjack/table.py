"""The flow of blackjack: one table for a hand, and one for the round that holds the hands."""

from fsm_games import Row, State, Table, always

# fmt: off
HAND_TABLE = Table(
    name="blackjack hand",
    states=[
        State("started", children=["first_turn", "hit"]),
        State("stay", final=True),
        State("bust", final=True),
        State("blackjack", final=True),
    ],
    transitions=[
        Row("draw",   "started",    None,        update="add"),
        Row(always(), "first_turn", "blackjack", conditions="is_natural"),
        Row(always(), "first_turn", "hit",       conditions="has_two_cards"),
        Row(always(), "hit",        "bust",      conditions="is_over_21"),
        Row("stay",   "hit",        "stay"),
    ],
)

ROUND_TABLE = Table(
    name="blackjack round",
    states=[
        "seating",
        "betting",
        "dealing",
        State("players_turn", children=["deciding", "drawing"]),
        "dealers_turn",
        State("settled", final=True),
    ],
    transitions=[
        Row("seat",   "seating",      "betting",      conditions="may_seat", update="seat"),
        Row("bet",    "betting",      None,           conditions="may_bet", update="place_bet"),
        Row(always(), "betting",      "dealing",      conditions="all_have_bet"),
        Row("card",   "dealing",      None,           update="deal"),
        Row(always(), "dealing",      "players_turn", conditions="all_are_dealt"),
        Row("hit",    "deciding",     "drawing"),
        Row("card",   "drawing",      "deciding",     update="give_player"),
        Row("stay",   "deciding",     None,           update="stand"),
        Row(always(), "players_turn", "dealers_turn", conditions="all_have_played"),
        Row("card",   "dealers_turn", None,           update="give_dealer"),
        Row(always(), "dealers_turn", "settled",      unless="dealer_must_draw"),
    ],
)
# fmt: on
