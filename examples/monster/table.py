"""The flow of a monster, and of a fight against one."""

from fsm_games import Row, State, Table, always

# fmt: off
# It strikes on `act`, not on entering a state, so a state that it only passes through is harmless.
MONSTER_TABLE = Table(
    name="monster",
    states=[
        "passive",
        State("hostile", children=["attacking", "special"]),
        State("dead", final=True),
    ],
    transitions=[
        Row("hit",    "passive",   "hostile", conditions="feels", update="hurt"),
        Row("hit",    "hostile",   None,      conditions="feels", update="hurt"),
        Row(always(), "attacking", "special", conditions="is_wounded", unless="is_slain"),
        Row(always(), "hostile",   "dead",    conditions="is_slain"),
        Row("act",    "passive",   None),
        Row("act",    "attacking", None,      update="claw"),
        Row("act",    "special",   None,      update="breathe_fire"),
    ],
)

FIGHT_TABLE = Table(
    name="monster fight",
    states=[
        State("fighting", children=["your_turn", "its_turn"]),
        State("won", final=True),
        State("lost", final=True),
        State("fled", final=True),
    ],
    transitions=[
        Row("strike", "your_turn", "its_turn",  update="strike"),
        Row("wait",   "your_turn", "its_turn"),
        Row("flee",   "your_turn", "fled"),
        Row("answer", "its_turn",  "your_turn", update="answer"),
        Row(always(), "fighting",  "won",       conditions="monster_is_dead"),
        Row(always(), "fighting",  "lost",      conditions="you_are_down"),
    ],
)
# fmt: on
