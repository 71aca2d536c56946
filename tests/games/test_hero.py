from dataclasses import replace
from random import Random

import pytest

from fsm_games import Machine, Row, tick
from fsm_games.analysis import Move, explore
from fsm_games_examples.hero.arena import HEALTH, LEVEL, Arena
from fsm_games_examples.hero.rules import FRAME, HERO, Hero, picture
from fsm_games_examples.hero.screen import INPUTS

F = FRAME


def after(*script):
    hero = HERO.start(Hero())
    for item in script:
        hero.send(item) if isinstance(item, str) else hero.tick(item)
    return hero


@pytest.mark.parametrize(
    ("script", "pose", "gear"),
    [
        (["release_down", "land", "fire"], "standing", "unarmed"),
        (["press_down"], "ducking", "unarmed"),
        (["press_down", "release_down"], "standing", "unarmed"),
        (["press_down", "press_b"], "jumping", "unarmed"),
        (["press_b", "equip"], "jumping", "armed"),
        (["press_b", "press_down", "press_b", "release_down"], "diving", "unarmed"),
        (["press_b", "land"], "standing", "unarmed"),
        (["press_b", "press_down", "land"], "standing", "unarmed"),
        (["equip", "press_b", "fire", 0.2], "firing", "armed"),
        (["equip", "press_b", "fire", 0.25], "jumping", "armed"),
        (["stun", "equip", "fire", "press_b", 0.9], "stunned", "armed"),
        (["equip", "fire", "stun", 1], "firing", "armed"),
        (["equip", "press_b", "fire", "stun", "land", 1.25], "standing", "armed"),
        (["press_down", "stun", "release_down", 1], "standing", "unarmed"),
    ],
)
def test_the_picture_follows_from_the_inputs(script, pose, gear):
    assert picture(after(*script)) == (pose, gear)


def charge_and_bombs(hero):
    return hero.data.charge, hero.data.bombs


def test_ducking_charges_from_zero_and_sets_off_one_bomb_past_ten():
    assert charge_and_bombs(after("press_down", *[F] * 10)) == (10, 0)
    assert charge_and_bombs(after("press_down", *[F] * 11)) == (0, 1)
    assert charge_and_bombs(after("press_down", F, F, "release_down", F, "press_down", F)) == (1, 0)


def test_a_stun_keeps_the_charge():
    assert charge_and_bombs(after("press_down", F, F, F, "stun", *[F] * 59)) == (3, 0)
    assert charge_and_bombs(after("press_down", F, F, F, "stun", *[F] * 60)) == (4, 0)


class Watched(Hero):
    """Counts jumps since the last landing, and not bombs, so that there is an end to explore."""

    def __init__(self):
        super().__init__()
        self.jumps = 0

    def bomb(self):
        self.charge = 0

    def jumped(self):
        self.jumps = min(2, self.jumps + 1)

    def landed(self):
        self.jumps = 0


def moves(snapshot):
    return [*(Move(name) for name in INPUTS if name not in snapshot.held), Move(tick(), 0.25)]


def watched(rows=HERO.table.transitions):
    notes = {"press_b": "jumped", "land": "landed"}
    rows = [replace(row, update=notes.get(row.trigger, row.update)) for row in rows]
    machine = Machine(replace(HERO.table, transitions=rows), Watched)
    return explore(machine, machine.initial(Watched()), moves)


def test_it_can_never_jump_twice_in_the_air():
    assert watched().path_to(lambda s: s.data.jumps == 2) is None
    planted = watched([*HERO.table.transitions, Row("press_b", "diving", "jumping")])
    assert planted.path_to(lambda s: s.data.jumps == 2) == [
        Move("press_b"),
        Move("press_down"),
        Move("press_b"),
    ]


def trapped(rows):
    """The shortest way to where no landing, release or wait brings the hero back to its feet."""
    machine = Machine(replace(HERO.table, transitions=rows), Watched)

    def is_trapped(snapshot):
        for trigger, payload in ((tick(), 2), ("land", None), ("release_down", None)):
            snapshot = machine.step(snapshot, trigger, payload)
        return not snapshot.is_in("standing")

    return explore(machine, machine.initial(Watched()), moves).path_to(is_trapped)


def test_it_is_never_stuck():
    rows = HERO.table.transitions
    assert trapped(rows) is None and watched().stuck == []
    no_landing_from_a_dive = [
        replace(row, source="jumping") if row.trigger == "land" else row for row in rows
    ]
    assert trapped(no_landing_from_a_dive) == [Move("press_b"), Move("press_down")]


GRAPH = explore(HERO, HERO.initial(Watched()), moves)


def test_every_row_can_fire():
    assert GRAPH.unused_rows == []


@pytest.mark.parametrize(
    "path", GRAPH.cover(), ids=lambda path: " ".join(move.trigger for move in path)
)
def test_along_the_cover_a_live_hero_does_as_the_table_says(path):
    hero, snapshot = HERO.start(Hero()), HERO.initial(Hero())
    for trigger, payload, _ in path:
        hero.tick(payload) if trigger == tick() else hero.send(trigger)
        snapshot = HERO.step(snapshot, trigger, payload)
        assert hero.snapshot() == snapshot and len(picture(hero)) == 2


def test_random_games_end_and_add_up():
    endings = set()
    for seed in range(150):
        luck = Random(seed)
        level = LEVEL.start(Arena(luck))
        arena = level.data
        for _ in range(20_000):
            if level.done:
                break
            if luck.random() < 0.5:
                arena.hero.send(luck.choices(INPUTS[:4], [2, 2, 2, 1 + seed % 9])[0])
                arena.walking = (
                    luck.choice([-1, 1])
                    if luck.random() < 0.4
                    else 1
                    if arena.foes[0].x > arena.x
                    else -1
                )
            level.tick(1 / 20)
            assert arena.y == 0 or not arena.hero.is_in("on_ground")
        dealt = sum(foe.monster.data.damage_dealt for foe in arena.all_foes)
        assert level.is_in("won") == all(foe.monster.data.hp == 0 for foe in arena.all_foes)
        assert level.is_in("won") or (level.is_in("lost") and dealt >= HEALTH)
        prowling = [each for each in arena.prowlers if not each.done]
        assert len(arena.world) == 1 + len(arena.foes) + len(prowling)
        endings.add(level.state)
    assert endings == {"won", "lost"}


def test_piped_input_plays_as_text(cli):
    status, out, _ = cli(
        "play", "hero", stdin="PRESS_DOWN\nwait 0.2\nwait -1\nfly\nstun\nquit\nland\n"
    )
    assert status == 0 and "ducking, unarmed  (charge 1, bombs 1)" in out and "Wait from 0" in out
    assert out.splitlines()[-2:] == ["stunned, unarmed  (charge 1, bombs 1)", "> quit"]
