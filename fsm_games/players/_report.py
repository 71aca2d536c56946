"""What a match found."""

from __future__ import annotations

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from .._files.whole import write_whole
from .._table.names import Name, callback_name, key_of, printable
from .._table.table import Table
from ..analysis._playing import Estimate, estimate_of
from ._summary import Standing, Summary, margin_of, with_margin

_FEWEST_GAMES_IN_A_SEATING = 10
_NO_ROWS = Counter[int]()


class Played(NamedTuple):
    scores: list[float]
    shift: int  # how many seats further on each bot sat
    end: Name
    length: int
    rows: Counter[int]


@dataclass(frozen=True)
class Report:
    """The result of `Game.match`. It prints as a table.

    `by_seat` and `by_bot` are tuples of `Estimate`. `ends` counts the games by their final state,
    and `lengths` by their number of moves of any kind. `rows` tells how often each row fired,
    by its number.
    """

    by_seat: tuple[Estimate, ...]
    by_bot: tuple[Estimate, ...]
    ends: Counter[Name]
    lengths: Counter[int]
    rows: Counter[int]
    _summary: Summary = field(repr=False, compare=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write plots and the diagram to `path`, as an `.html` page or a `.png` picture.

        It needs matplotlib, which is the `plots` extra.
        """
        from ._plots import content_for  # matplotlib is optional, and slow to import

        write_whole(Path(path), content_for(self._summary, Path(path)))

    def __str__(self) -> str:
        return "\n".join(self._summary.lines())


def summary_of(report: Report) -> Summary:
    return report._summary  # noqa: SLF001


def _estimate(games: list[Played], of: Callable[[Played], float]) -> Estimate:
    """Estimate a mean. Its error is taken within each seating, or skill would count as noise."""
    seatings = defaultdict(list)
    for game in games:
        seatings[game.shift].append(of(game))
    overall = estimate_of(list(chain(*seatings.values())))
    if min(map(len, seatings.values())) < 2:
        return overall
    errors = (len(each) * estimate_of(each).stderr for each in seatings.values())
    return Estimate(overall.mean, math.hypot(*errors) / len(games))


def _standing(games: list[Played], places: list[int], moves_on: bool) -> Standing:
    """The results of a seat; or with `moves_on`, of the bots that began in these seats."""

    def scores(game: Played) -> list[float]:
        return [game.scores[(each + game.shift * moves_on) % len(game.scores)] for each in places]

    def won(game: Played) -> float:
        return scores(game).count(best := max(game.scores)) / game.scores.count(best)

    wins = statistics.fmean(map(won, games)) if len(games[0].scores) > 1 else None
    return Standing(_estimate(games, lambda game: statistics.fmean(scores(game))), wins)


def _verdict(games: list[Played], seats: int, has_one_bot: bool) -> str:
    if len(games) < _FEWEST_GAMES_IN_A_SEATING * seats:
        return "That is too few games to tell whether a seat is favoured."
    if not has_one_bot and not any(game.shift for game in games):
        return "The bots kept their seats, so a seat's advantage cannot be told from skill."
    even = games if has_one_bot else games[: len(games) - len(games) % seats]

    def lead_of(seat: int) -> Estimate:
        return _estimate(even, lambda game: game.scores[seat] - statistics.fmean(game.scores))

    leads = list(map(lead_of, range(seats)))
    # Among many seats one will stand out by chance, so each must stand out further.
    limit = statistics.NormalDist().inv_cdf(1 - 0.025 / (seats if seats > 2 else 1))
    clear = [n for n, each in enumerate(leads) if abs(each.mean) > limit * each.stderr + 1e-9]
    if not clear:
        most = max(abs(each.mean) + margin_of(each) for each in leads)
        return f"No seat is clearly favoured: each is within {most:.2g} of a fair score."
    seat = max(clear, key=lambda each: leads[each].mean)
    word, side = ("favoured", "above") if leads[seat].mean > 0 else ("handicapped", "below")
    lead = with_margin(abs(leads[seat].mean), margin_of(leads[seat]))
    return f"Seat {seat} is {word}: it scores {lead} {side} a fair score."


def report_of(table: Table, bots: Sequence[object], results: Iterable[Played]) -> Report:
    games, rows = [], Counter(dict.fromkeys(range(1, len(table.transitions) + 1), 0))
    for game in results:
        rows.update(game.rows)
        games.append(game._replace(rows=_NO_ROWS))
    ends, lengths = Counter(game.end for game in games), Counter(game.length for game in games)
    seats = {f"seat {seat}": _standing(games, [seat], False) for seat in range(len(bots))}
    by_seat = tuple(each.score for each in seats.values())
    by_bot = tuple(_standing(games, [first], True).score for first in range(len(bots)))
    scores, fair, verdict = {"Score": {"mean": seats["seat 0"]}}, None, ""
    if len(bots) > 1:
        pooled = {name: _standing(games, places, True) for name, places in _by_name(bots).items()}
        scores = {"Score by seat": seats} | ({"Score by bot": pooled} if len(pooled) > 1 else {})
        fair = statistics.fmean(each.mean for each in by_seat)
        verdict = _verdict(games, len(bots), len(pooled) == 1)
    named_ends = {printable(key_of(end)): count for end, count in ends.most_common()}
    summary = Summary(table, len(games), scores, fair, verdict, named_ends, lengths, rows)
    return Report(by_seat, by_bot, ends, lengths, rows, summary)


def _by_name(bots: Sequence[object]) -> dict[str, list[int]]:
    """The first seats of each bot. Different bots of one name are told apart by those seats."""
    places = {bots.index(bot): [n for n, each in enumerate(bots) if each == bot] for bot in bots}
    names = {first: printable(callback_name(bots[first])) for first in places}
    doubled = [name for name, count in Counter(names.values()).items() if count > 1]
    return {
        name + f" (from seat {first})" * (name in doubled): places[first]
        for first, name in names.items()
    }
