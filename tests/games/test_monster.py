from dataclasses import replace
from random import Random

import pytest

from fsm_games import InvalidTrigger, Machine, Row
from fsm_games.analysis import Move, explore
from fsm_games_examples.monster.rules import FIGHT, MONSTER, YOUR_HEALTH, Fight, Monster


@pytest.mark.parametrize(
    ("damage", "state", "strike"),
    [(0, "passive", 0), (1, "attacking", 10), (49, "attacking", 10), (50, "special", 25)],
)
def test_how_it_strikes_back(damage, state, strike):
    monster = MONSTER.start(Monster())
    monster.send("hit", damage)
    assert monster.data.damage_dealt == 0
    monster.send("act")
    assert (monster.state, monster.data.damage_dealt) == (state, strike)


def test_one_heavy_blow_kills_it_without_a_strike_and_then_it_refuses_everything():
    monster = MONSTER.start(Monster())
    monster.send("hit", 500)
    assert (monster.state, monster.data.hp, monster.data.damage_dealt) == ("dead", 0, 0)
    for trigger in ("hit", "act"):
        with pytest.raises(InvalidTrigger):
            monster.send(trigger, 1)


class Watched(Monster):
    """Notes the first strike, and the health that it was made at, in place of a growing sum."""

    def claw(self):
        self.damage_dealt = self.damage_dealt or {0: "dead", 100: "first"}.get(self.hp, 0)

    breathe_fire = claw


def shortest_foul(foul, rows):
    machine = Machine(replace(MONSTER.table, transitions=rows), Watched)
    moves = [Move("act"), *(Move("hit", damage) for damage in range(101))]
    return explore(machine, machine.initial(Watched()), lambda _: moves).path_to(
        lambda s: s.data.damage_dealt == foul
    )


def test_it_never_strikes_first():
    rows = MONSTER.table.transitions
    assert shortest_foul("first", rows) is None
    without_guards = [replace(row, conditions=()) if row.trigger == "hit" else row for row in rows]
    assert shortest_foul("first", without_guards) == [Move("hit", 0), Move("act")]


def test_it_never_acts_once_dead():
    rows = MONSTER.table.transitions
    assert shortest_foul("dead", rows) is None
    dying_only_when_special = [
        Row(r.trigger, "special", r.dest, conditions=r.conditions) if r.dest == "dead" else r
        for r in rows
    ]
    assert shortest_foul("dead", dying_only_when_special) == [Move("hit", 100), Move("act")]


def test_random_fights_add_up():
    endings = set()
    for seed in range(200):
        luck, fight, dealt, taken = Random(seed), FIGHT.start(Fight()), 0, 0
        while not fight.done:
            trigger = luck.choices(["strike", "wait", "flee"], [20, 5, 1])[0]
            dealt += (damage := luck.randint(0, 60) if trigger == "strike" else 0)
            fight.send(trigger, damage)
            if fight.is_in("its_turn"):
                taken += 25 if dealt >= 50 else 10 if dealt else 0
                fight.send("answer")
        assert (fight.data.monster.data.hp, fight.data.your_hp) == (
            max(0, 100 - dealt),
            max(0, YOUR_HEALTH - taken),
        )
        assert (fight.is_in("won"), fight.is_in("lost")) == (dealt >= 100, taken >= YOUR_HEALTH)
        endings.add(fight.state)
    assert endings == {"won", "lost", "fled"}


def test_a_fight_on_the_screen(cli):
    out = cli("play", "monster", "--seed", 1, stdin="dance\nw\n" + "H\n" * 30).out
    assert (
        "Type one of" in out
        and "dozes on" in out
        and out.endswith(("You win!\n", "monster wins.\n"))
    )
