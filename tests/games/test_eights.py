import re
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from fsm_games import load_snapshot, replay
from fsm_games.players import _game, random_bot
from fsm_games_examples.eights.bots import game_for, imagine, view
from fsm_games_examples.eights.rules import EIGHTS, Card, Eights, Suit
from helpers import ROOT


def cards(text):
    return [Card(each[:-1], Suit(each[-1])) for each in text.split()]


def table(*hands, pile, deck=""):
    game = Eights(len(hands))
    for player, hand in zip(game.players, hands, strict=True):
        player.hand = cards(hand)
    game.pile, game.deck.cards = cards(pile), cards(deck)
    game.suit = game.pile[-1].suit
    return EIGHTS.resume(EIGHTS.at("playing", game))


@pytest.mark.parametrize(("seats", "dealt"), [(2, 7), (3, 5), (4, 5)])
def test_the_deal_uses_two_decks_and_never_turns_up_an_eight(seats, dealt):
    games = [EIGHTS.start(Eights(seats), seed=seed).data for seed in range(60)]
    assert all(game.pile[0].rank != "8" for game in games)
    assert {len(player.hand) for player in games[0].players} == {dealt}
    assert len(games[0].deck.cards) == 104 - seats * dealt - 1


def test_a_card_must_match_and_an_eight_names_the_suit():
    game = table("5H 2C 8D 9S", "3S 3D", pile="5C")
    assert [game.can("play", card) for card in game.data.hand] == [True, True, True, False]
    assert not game.can("draw") and not game.can("play", Card("5", Suit.HEARTS))
    game.send("play", game.data.hand[2]), game.send("name", Suit.SPADES)
    assert [game.can("play", card) for card in game.data.hand] == [True, False]


def test_the_pile_becomes_the_deck_and_a_seat_passes_only_when_nothing_is_left():
    game = table("2H", "3S", pile="4D 5C")
    assert not game.can("pass") and game.send("draw")
    assert str(game.data.hand) == "[2H, 4D]" and str(game.data.pile) == "[5C]"
    assert not game.can("draw") and game.send("pass") and game.data.turn == 1


@pytest.mark.parametrize("last", ["5H", "8H"])
def test_the_last_card_wins(last):
    game = table(last, "3S", pile="5C")
    game.send("play", game.data.hand[0])
    assert game.done and game.data.turn == 0


def test_a_view_tells_nothing_of_other_hands_and_imagine_fits_it(monkeypatch):
    one, other = table("5H", "3S", pile="5C", deck="KD"), table("5H", "KD", pile="5C", deck="3S")
    assert repr(view(one.snapshot(), 0)) == repr(view(other.snapshot(), 0))
    dream = imagine(view(one.snapshot(), 0), Random(1)).data
    everything = [*dream.deck.cards, *dream.pile, *(c for p in dream.players for c in p.hand)]
    assert set(Counter(map(str, everything)).values()) == {2}
    monkeypatch.setattr(_game, "_GAMES_CHECKED", 2)
    game_for(3).check()


def test_random_play_ends_with_one_winner():
    end = game_for(4).play([random_bot] * 4, seed=2).data
    assert sum(not player.hand for player in end.players) == 1


def test_undo_takes_back_a_move_and_the_bots_answer_and_both_are_saved_and_recorded(cli):
    options = ["--seed", 1, "--save", "game.json", "--record", "game.jsonl"]
    out = cli("play", "eights", *options, stdin="9d\n7c\nundo\n").out
    first, second, third = re.findall(r"Pile: .*\nHand: .*", out)
    assert first == third != second and "Not now" in out and "Bot 1: " in out
    saved = load_snapshot(EIGHTS, Path("game.json").read_text("utf-8"))
    assert len(saved.data.hand) == 7 and replay(EIGHTS, "game.jsonl") == saved
    assert first in cli("play", "eights", "--resume", "game.json").out


def test_the_report_tells_whether_a_seat_is_favoured(cli):
    out = cli("play", "eights", "--simulate", 5, "--seats", 3, "--seed", 1).out
    assert "5 games of crazy eights" in out and "seat 2" in out


def test_a_save_of_version_6_carries_on(cli):
    out = cli("play", "eights", "--resume", ROOT / "tests/fixtures/v6-eights.json").out
    assert "Hand: 3C 6D 9D KD 4H 7S" in out
