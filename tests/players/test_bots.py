from itertools import count
from random import Random

import pytest

from fsm_games import Machine, Row, State, Table, weight
from fsm_games.analysis import Move, explore, solve
from fsm_games.players import Game, random_bot, search_bot
from helpers import final
from seated_games import NOUGHTS, Grid, marks, noughts, noughts_scores, pig


@pytest.fixture(scope="module")
def positions():
    return [each for each in explore(NOUGHTS, NOUGHTS.initial(Grid()), marks) if not each.done]


def test_it_gives_away_value_in_under_two_percent_of_noughts_and_crosses(positions):
    solution = solve(
        NOUGHTS,
        positions[0],
        marks,
        lambda end: noughts_scores(end)[0],
        minimize=lambda now: now.data.turn,
    )
    game, rng = noughts(), Random(1)
    bot, sample = search_bot(game), [*positions[:10], *rng.sample(positions, 140)]
    after = [NOUGHTS.step(now, *bot(now, game.legal(now), rng)[:2]) for now in sample]
    assert (
        sum(
            solution.value_at(a) != solution.value_at(b) for a, b in zip(sample, after, strict=True)
        )
        < 3
    )


def test_it_takes_a_win_in_one(positions):
    game, rng = noughts(), Random(2)
    bot, wins = search_bot(game, simulations=200), 0
    for now in rng.sample(positions, 200):
        winning = [m for m in game.legal(now) if NOUGHTS.step(now, *m[:2]).is_in("won")]
        wins += bool(winning)
        assert not winning or bot(now, game.legal(now), rng) in winning
    assert wins > 50


def test_it_wins_most_games_of_pig_for_three_at_any_scale_of_scores():
    def share(scale, games):
        bots = [search_bot(pig(scale), simulations=60), random_bot, random_bot]
        return pig(scale).match(bots, games=games, seed=1).by_bot[0].mean / scale

    assert share(1, 45) > 0.7 and share(2**20, 6) == pytest.approx(share(1, 6))


def test_with_seconds_it_stops_when_the_clock_says_so_even_in_an_endless_playout(monkeypatch):
    machine = Machine(Table(["a"], [["x", "a", None], ["y", "a", None]]))
    game = Game(machine, machine.initial(), None, 1, turn=lambda _: 0, scores=lambda _: [0])
    readings = count()
    monkeypatch.setattr("time.monotonic", lambda: next(readings))
    bot = search_bot(game, simulations=None, seconds=5)
    assert bot(machine.initial(), game.legal(machine.initial()), Random(1)).trigger in "xy"
    assert next(readings) < 9


def test_it_cannot_see_the_luck_of_a_table_with_weights():
    rows = [Row("bet", "a", dest, conditions=weight(1)) for dest in ("won", "lost")]
    machine = Machine(
        Table(["a", *map(final, ("won", "lost", "safe"))], [*rows, ["keep", "a", "safe"]])
    )
    scores = {"won": [10], "lost": [0], "safe": [7]}
    game = Game(
        machine, machine.initial(), None, 1, turn=lambda _: 0, scores=lambda end: scores[end.state]
    )
    assert game.view(machine.initial(seed=1), 0) == game.view(machine.initial(seed=2), 0)
    assert game.match([search_bot(game, simulations=200)], games=20, seed=1).ends == {"safe": 20}
    ends = game.match([lambda *_: Move("bet")], games=200, seed=1).ends
    assert 70 < ends["won"] < 130


def test_evaluate_stands_in_for_the_playouts():
    bot = search_bot(noughts(), simulations=30, evaluate=lambda now: [now.data.cells[1] == "X", 0])
    start = NOUGHTS.initial(Grid())
    assert bot(start, noughts().legal(start), Random(1)) == Move("mark", 1)


@pytest.mark.parametrize("limits", [{"simulations": 0}, {"simulations": None}, {"seconds": -1}])
def test_a_search_with_no_limit_or_no_room_is_refused(limits):
    with pytest.raises(ValueError, match="above 0"):
        search_bot(noughts(), **limits)


def test_it_does_not_lend_its_secret_to_the_seat_that_must_guess_it():
    rows = [["pass", "choosing", "safe"], ["dare", "choosing", "guessing"]]
    rows.append(Row("guess", "guessing", "shown", update="guess = payload"))
    states = ["choosing", "guessing", State("safe", final=True), State("shown", final=True)]
    dare = Machine(Table(states, rows, data={"card": 0, "guess": -1}))
    choices = [Move("pass"), Move("dare")]

    def scores(end):
        won = end.is_in("shown") * (-1 if end.data.card == end.data.guess else 1)
        return won, -won

    game = Game(
        dare,
        dare.initial(),
        lambda now: choices if now.is_in("choosing") else [Move("guess", n) for n in range(10)],
        turn=lambda now: int(now.is_in("guessing")),
        scores=scores,
        view=lambda now, seat: (now.state, None if seat else now.data.card),
        imagine=lambda seen, rng: dare.at(seen[0], {"card": seen[1] or rng.randrange(10)}),
    )
    bot = search_bot(game, simulations=300)
    assert {bot(("choosing", card), choices, Random(card)) for card in range(1, 10)} == {choices[1]}
