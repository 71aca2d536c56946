"""A report with its labels, as it is printed and drawn."""

import math
from collections import Counter
from typing import NamedTuple

from .._table.chart import chart_of
from .._table.names import printable
from .._table.table import Table
from ..analysis._playing import Estimate


class Standing(NamedTuple):
    score: Estimate
    wins: float | None  # the share of the games; a tie is split


class Summary(NamedTuple):
    table: Table
    games: int
    scores: dict[str, dict[str, Standing]]  # under each heading, by label
    fair_score: float | None  # what each seat would get if none were favoured
    verdict: str
    ends: dict[str, int]
    lengths: Counter[int]
    rows: Counter[int]

    @property
    def title(self) -> str:
        games = f"{self.games:,} game{'s' * (self.games != 1)}"
        return f"{games} of {printable(self.table.name)}" if self.table.name else games

    @property
    def length(self) -> str:
        mean = sum(length * count for length, count in self.lengths.items()) / self.games
        return f"{mean:,.1f} on average, from {min(self.lengths):,} to {max(self.lengths):,}"

    @property
    def idle_rows(self) -> list[str]:
        return [printable(place) for n, _, place in chart_of(self.table).rows if not self.rows[n]]

    def lines(self) -> list[str]:
        sections = {
            heading: {label: _as_text(standing) for label, standing in each.items()}
            for heading, each in self.scores.items()
        }
        sections["Endings"] = {
            end: f"{count / self.games:.1%} ({count:,})" for end, count in self.ends.items()
        }
        width = max(len(label) for each in sections.values() for label in each)
        lines = [self.title + " (± gives a 95% interval)" * bool(self.scores and self.games > 1)]
        lines += filter(None, [self.verdict])
        for heading, each in sections.items():
            lines += [
                f"{heading}:",
                *(f"  {label:<{width}}  {text}" for label, text in each.items()),
            ]
        lines.append(f"Moves in a game: {self.length}")
        return [
            *lines,
            f"Rows that never fired: {len(self.idle_rows)}",
            *(f"  {each}" for each in self.idle_rows),
        ]


def margin_of(estimate: Estimate) -> float:
    """Half of its 95% interval."""
    return 1.96 * estimate.stderr


def with_margin(mean: float, margin: float) -> str:
    """Format a mean to the second digit of its margin, since the rest is noise."""
    if not margin > 0:
        return f"{mean:,.6g}" + " ± 0" * (margin == 0)
    digits = max(0, 1 - math.floor(math.log10(margin)))
    return f"{mean:,.{digits}f} ± {margin:,.{digits}f}"


def _as_text(standing: Standing) -> str:
    wins = "" if standing.wins is None else f", winning {standing.wins:.1%}"
    return with_margin(standing.score.mean, margin_of(standing.score)) + wins
