"""The flow of the game, and of the player. The ghosts' own table is ghost.yaml."""

from pathlib import Path

from fsm_games import Row, State, Table, load_table, tick

GHOST_FILE = Path(__file__).with_name("ghost.yaml")
GHOST_TABLE = load_table(GHOST_FILE)

# fmt: off
FLOW_TABLE = Table(
    name="ghosts flow",
    ignore_invalid_triggers=True,
    states=["ready", State("playing", on_tick="advance"), "paused", "over"],
    transitions=[
        Row("steer",  ["ready", "playing", "paused"], "playing", after="steer"),
        Row("pause",  "playing", "paused"),
        Row("pause",  "paused",  "playing"),
        Row(tick(),   "playing", "over",    conditions="player.is_caught"),
        Row(tick(),   "playing", "ready",   unless="player.dots", after="next_level"),
        Row("again",  "over",    "ready",   after="first_level"),
        Row("rewind", "*",       "playing", conditions="past", before="step_back"),
        Row("load",   "*",       "paused",  before="load"),
    ],
)

PLAYER_TABLE = Table(
    name="player",
    states=[State("roaming", on_tick="roam")],
    transitions=[Row(tick(), "roaming", None, conditions="is_on_a_dot", after="eat")],
)
# fmt: on
