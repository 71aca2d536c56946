import os
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest
import transitions

from fsm_games import load_snapshot, replay
from helpers import ROOT

# The machine, the options, what is typed before the break, and what is typed after it.
GAMES = {
    "blackjack": ("ROUND", "--seed 3", "a,b\n10\n20\ny\n", "y\nn\nn\n"),
    "chess": (
        "CHESS",
        "--rules king-capture",
        "start\nmove e4\nmove e5\n",
        "undo\nmove d5\nmove exd5\nend\n",
    ),
    "bridge": ("BRIDGE", "--seed 3 --players 1 --bots 2", "s\ns\n", "s\n" * 99),
    "monster": ("FIGHT", "--seed 3", "a\nh\n", "a\n" * 9),
    "hero": ("HERO", "", "press_down\nwait 0.1\nstun\n", "release_down\nwait 2\n"),
}


def machine_of(game):
    if game == "chess":
        pytest.importorskip("chess")
    return getattr(import_module(f"fsm_games_examples.{game}.rules"), GAMES[game][0])


@pytest.mark.parametrize("game", GAMES)
def test_every_game_records_and_replays_to_its_end(cli, game):
    machine, (_, options, before, after) = machine_of(game), GAMES[game]
    assert (
        cli("play", game, *options.split(), "--record", "run.jsonl", stdin=before + after).status
        == 0
    )
    end = replay(machine, "run.jsonl")
    assert end.done or (game == "hero" and end.data.charge == 6)


@pytest.mark.parametrize("version", [2, 5])
def test_recordings_from_when_the_monster_and_the_hero_were_frozen_still_replay(version):
    fight, hero = (
        replay(machine_of(game), ROOT / f"tests/fixtures/v{version}-{game}-recording.jsonl")
        for game in ("monster", "hero")
    )
    assert (fight.state, fight.data.monster.data.hp, fight.data.your_hp) == ("lost", 16, 0)
    assert (hero.states, hero.data.charge, hero.data.bombs) == (("stunned", "armed"), 1, 1)


@pytest.mark.parametrize("game", ["blackjack", "chess", "bridge"])
def test_a_resumed_game_has_the_same_luck_to_come(cli, game):
    machine, (_, options, before, after) = machine_of(game), GAMES[game]
    cli("play", game, *options.split(), "--save", "straight.json", stdin=before + after)
    cli("play", game, *options.split(), "--save", "half.json", stdin=before)
    cli("play", game, "--resume", "half.json", "--save", "resumed.json", stdin=after)
    straight, half, resumed = (
        load_snapshot(machine, Path(f"{name}.json").read_text("utf-8"))
        for name in ("straight", "half", "resumed")
    )
    assert resumed == straight and resumed.done and not half.done


@pytest.mark.parametrize("game", ["blackjack", "chess", "bridge"])
def test_a_game_saved_with_version_1_still_plays_to_the_same_end(cli, game):
    machine_of(game)
    _, options, before, after = GAMES[game]
    straight = cli("play", game, *options.split(), stdin=before + after)
    resumed = cli("play", game, "--resume", ROOT / f"tests/fixtures/v1-{game}.json", stdin=after)
    assert resumed.status == 0 and resumed.out.splitlines()[-8:] == straight.out.splitlines()[-8:]


def test_a_crash_while_saving_leaves_the_earlier_save_whole(cli, monkeypatch):
    cli("play", "blackjack", "--save", "game.json", stdin="a\n")
    earlier = Path("game.json").read_bytes()

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    status, _, err = cli(
        "play", "blackjack", "--resume", "game.json", "--save", "game.json", stdin="5\n"
    )
    assert status == 0 and "cannot save to game.json" in err and "the game goes on" in err
    assert os.listdir() == ["game.json"] and Path("game.json").read_bytes() == earlier


def test_another_games_save_is_refused(cli):
    cli("play", "blackjack", "--save", "game.json", stdin="a\n")
    assert "another table" in cli("play", "bridge", "--resume", "game.json").err


@pytest.mark.parametrize("game", GAMES)
def test_end_of_input_and_ctrl_c_leave_quietly(cli, monkeypatch, game):
    def interrupt(_prompt):
        raise KeyboardInterrupt

    machine_of(game)
    assert cli("play", game)[::2] == (0, "")
    monkeypatch.setattr("builtins.input", interrupt)
    assert cli("play", game)[::2] == (0, "")


def test_a_recording_never_overwrites_the_save_under_another_spelling(cli, tmp_path):
    cli("play", "blackjack", "--save", "s.json", stdin="Ann\n")
    before = (tmp_path / "s.json").read_bytes()
    status, _, err = cli("play", "blackjack", "--resume", "s.json", "--record", tmp_path / "s.json")
    assert status == 1 and "is the save" in err and (tmp_path / "s.json").read_bytes() == before


@pytest.mark.parametrize("game", ["blackjack", "monster", "hero", "chess", "bridge"])
def test_each_game_fires_its_rows_through_stock_and_can_be_watched(cli, game, monkeypatch):
    typed = {"blackjack": "Ann\n", "monster": "w\n", "hero": "press_b\n", "chess": "start\n"}
    monkeypatch.setattr("webbrowser.open", lambda url: None)
    execute = transitions.Transition.execute
    with mock.patch.object(
        transitions.Transition, "execute", autospec=True, side_effect=execute
    ) as spy:
        seats = ["--players", 0, "--bots", 2] * (game == "bridge")
        err = cli("play", game, "--watch", *seats, stdin=typed.get(game, "")).err
    assert spy.called and "Watch at http://127.0.0.1:" in err
