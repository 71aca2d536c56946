"""Cooldowns, buffers and stopwatches in files that an earlier release wrote. Never redo those."""

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    cooldown,
    load_snapshot,
    load_world,
    replay,
    timeout,
)
from helpers import ROOT

DUELIST = Machine(
    Table(
        [State("duel", children=["ready", "busy"], buffer={"jab": 5, "dash": 5}, timed=True)],
        [
            Row(timeout(2), "duel", None),
            Row(timeout(1), "ready", "="),
            Row("jab", "ready", "busy", conditions=cooldown(4, "arm")),
            Row("ult", "ready", "busy", conditions=cooldown(60, "arm")),
            Row("dash", "ready", "busy", conditions=cooldown(3)),
            Row("rest", "busy", "ready"),
        ],
        name="duelist",
    )
)


def test_they_load_and_replay_with_every_timer_as_it_was():
    fixtures = ROOT / "tests/fixtures"
    for snapshot in (
        load_snapshot(DUELIST, (fixtures / "v3-duel-save.json").read_bytes()),
        load_world((fixtures / "v2-duel-world.json").read_bytes(), [DUELIST])[0].snapshot(),
        replay(DUELIST, fixtures / "v3-duel-recording.jsonl"),
    ):
        assert (snapshot.held, snapshot.elapsed("duel")) == (("jab", "dash"), 2.7)
        assert (snapshot.time_left("arm"), snapshot.next_timeout) == (3.8, 2.8)
