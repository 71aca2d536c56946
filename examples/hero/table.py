"""The hero's flow: movement and equipment side by side, with firing and stuns on a stack."""

from fsm_games import Row, State, Table, always, in_state, pop, push, tick, timeout

# These are held while the hero cannot act on them, and arrive when the hero is back.
NOT_TO_BE_LOST = ["land", "release_down"]
ARMED, STUNNED = in_state("armed"), in_state("stunned")

# fmt: off
HERO_TABLE = Table(
    name="hero",
    ignore_invalid_triggers=True,
    states=[State("hero", parallel=[
        State("movement", children=[
            State("on_ground", children=[State("standing", tags="mobile"), "ducking"]),
            State("jumping", tags="mobile"),
            State("diving",  tags="mobile"),
            State("firing",  defer=NOT_TO_BE_LOST),
            State("stunned", defer=NOT_TO_BE_LOST),
        ]),
        State("equipment", children=["unarmed", "armed"]),
    ])],
    transitions=[
        Row("press_down",   "standing",  "ducking",       update="empty_charge"),
        Row("release_down", "ducking",   "standing"),
        Row(tick(),         "ducking",   None,            update="add_charge"),
        Row(always(),       "ducking",   None,            conditions="is_charged", update="bomb"),
        Row("press_b",      "on_ground", "jumping"),
        Row("press_down",   "jumping",   "diving"),
        Row("land",         ["jumping", "diving"], "standing"),
        Row("fire",         "movement",  push("firing"),  conditions=ARMED, unless=STUNNED),
        Row(timeout(0.25),  "firing",    pop()),
        Row("stun",         "movement",  push("stunned")),
        Row(timeout(1),     "stunned",   pop()),
        Row("equip",        "unarmed",   "armed"),
    ],
)
# fmt: on
