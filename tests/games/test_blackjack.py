from fractions import Fraction
from random import Random

import pytest

from fsm_games import InvalidTrigger
from fsm_games.analysis import Move, simulate, solve
from fsm_games_examples.blackjack import odds
from fsm_games_examples.blackjack.cards import NEW_DECK, Card, shuffled, stacked
from fsm_games_examples.blackjack.hand import HAND, Dealer, Hand, payout
from fsm_games_examples.blackjack.rules import ROUND, Round
from fsm_games_examples.blackjack.screen import money


def hand(ranks):
    snapshot = HAND.initial(Hand())
    for rank in ranks.split():
        snapshot = HAND.step(snapshot, "draw", Card(rank))
    return snapshot


@pytest.mark.parametrize(
    ("ranks", "state", "total"),
    [
        ("", "first_turn", 0),
        ("A", "first_turn", 11),
        ("A K", "blackjack", 21),
        ("J Q", "hit", 20),
        ("A A", "hit", 12),
        ("7 7 7", "hit", 21),
        ("A 9 5", "hit", 15),
        ("K Q 2", "bust", 22),
    ],
)
def test_a_hand(ranks, state, total):
    snapshot = hand(ranks)
    assert (snapshot.state, snapshot.data.total, snapshot.is_in("started")) == (
        state,
        total,
        not snapshot.done,
    )


def test_finished_hands_refuse_everything_and_the_first_turn_refuses_stay():
    finished = [hand("A K"), hand("K Q 2"), HAND.step(hand("2 3"), "stay")]
    for snapshot, trigger in [
        (hand("2"), "stay"),
        *((each, t) for each in finished for t in ("draw", "stay")),
    ]:
        with pytest.raises(InvalidTrigger):
            HAND.step(snapshot, trigger, Card("2"))


def test_the_deck():
    assert len(set(NEW_DECK)) == 52 and NEW_DECK[0] == Card("A", "♠")
    assert shuffled(1) == shuffled(1) != shuffled(2) and set(shuffled(1)) == set(NEW_DECK)
    assert stacked(Card("K"))[0] == Card("K") and len(stacked(Card("K"))) == 52
    with pytest.raises(AttributeError):
        NEW_DECK[0].rank = "2"


@pytest.mark.parametrize(
    ("player", "dealer", "profit"),
    [
        ("K Q 2", "K 6 K", -1),
        ("A K", "7 7 7", 1.5),
        ("A K", "A Q", 0),
        ("7 7 7", "A K", -1),
        ("2 3", "K 6 K", 1),
        ("K 8", "9 9", 0),
        ("K 9", "9 9", 1),
        ("K 7", "9 9", -1),
    ],
)
def test_payouts(player, dealer, profit):
    assert payout(hand(player), hand(dealer)) == profit


@pytest.mark.parametrize(
    ("ranks", "to_17", "one_card"),
    [("K 6", True, True), ("A 6", False, False), ("2 3 4", True, False)],
)
def test_when_the_dealer_draws(ranks, to_17, one_card):
    assert [rule.must_draw(hand(ranks).data) for rule in Dealer] == [to_17, one_card]


def test_a_round_on_the_screen(cli, monkeypatch):
    deck = stacked(*map(Card, "2738K9A"), Card("8", "♥"))
    monkeypatch.setattr("fsm_games_examples.blackjack.screen.shuffled", lambda seed: deck)
    typed = "a,A\n,\none, [red]two\n0\n1.5\n10000\n20,000\nmaybe\ny\nN\nn\n"
    status, out, _ = cli("play", "blackjack", stdin=typed)
    assert status == 0 and out.split()[-6:] == [
        "Dealer",
        "+10000",
        "one",
        "+10000",
        "[red]two",
        "-20000",
    ]
    assert "9♠" not in out[: out.index("Another card")] and "3♠" in out[: out.index("Another card")]
    assert (out.count("Who is playing"), out.count("does one bet"), out.count("one has 10")) == (
        3,
        3,
        2,
    )


def test_money_is_exact():
    assert [money(Fraction(n, 2)) for n in (3, -1, 0, 2 * 10**17 + 1)] == [
        "+1.5",
        "-0.5",
        "0",
        f"+{10**17}.5",
    ]


def test_a_thousand_random_rounds_add_up():
    for seed in range(1000):
        luck, deck = Random(seed), iter(shuffled(seed))
        game = ROUND.start(Round(seed, luck.choice(list(Dealer))))
        game.send("seat", tuple("abcdefg"[: luck.randint(1, 7)]))
        while not game.done:
            trigger = luck.choice(game.triggers)
            assert game.send(trigger, next(deck) if trigger == "card" else luck.randint(1, 99))
        dealer, *profits = game.data.profits().values()
        assert dealer == -sum(profits) and game.data.cards_out == 52 - len(list(deck))
        for seat, profit in zip(game.data.seats, profits, strict=True):
            assert seat.hand.done and profit / seat.bet in (
                (-1,) if seat.hand.data.total > 21 else (-1, 0, 1, 1.5)
            )


def standing(snapshot):
    return [Move("stay")] if snapshot.is_in("deciding") else odds.DRAWS


def hitting_to_17(snapshot):
    if snapshot.is_in("deciding"):
        return [Move("hit" if snapshot.data.player.data.total < 17 else "stay")]
    return odds.DRAWS


@pytest.mark.parametrize(
    ("rule", "figures"),
    [
        (Dealer.TO_17, ["-0.024208122", "-0.056746302", "+0.281592847"]),
        (Dealer.ONE_CARD, ["+0.055538270", "+0.017635765", "+0.172963132"]),
    ],
)
def test_the_exact_odds(cli, rule, figures):
    first = odds.DUEL.initial(odds.Duel(rule))
    values = [
        odds.solved(rule).value,
        solve(odds.DUEL, first, hitting_to_17, odds.reward).value,
        solve(odds.DUEL, first, standing, lambda end: int(end.data.dealer.is_in("bust"))).value,
    ]
    assert [f"{float(value):+.9f}" for value in values] == figures and isinstance(
        values[0], Fraction
    )
    assert figures[0] in cli("play", "blackjack", "--odds", "--dealer", rule).out


def test_the_chart(cli):
    hits_up_to = {"hard": [12, 12, 11, 11, 11, 16, 16, 16, 16, 16], "soft": [17] * 7 + [18] * 3}
    lines = [line.split() for line in cli("play", "blackjack", "--odds").out.splitlines()]
    chart = [line for line in lines if line and line[0] in hits_up_to]
    assert len(chart) == 28
    for kind, total, *marks in chart:
        assert marks == ["H" if int(total) <= most else "S" for most in hits_up_to[kind]]


def test_simulating_the_solved_policy_agrees_with_its_value():
    solution = odds.solved(Dealer.TO_17)
    estimate = simulate(
        odds.DUEL,
        odds.DUEL.initial(odds.Duel()),
        odds.moves,
        odds.reward,
        games=20_000,
        seed=1,
        policy=lambda snapshot, _: solution.best(snapshot),
    )
    assert abs(estimate.mean - solution.value) < 3 * estimate.stderr < 0.025


def test_hints(cli):
    assert (
        "Hint: hit, worth -0.340"
        in cli("play", "blackjack", "--seed", 3, "--hints", stdin="a,b\n1\n1\n").out
    )
