"""What a match found."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from .._table.chart import chart_of
from .._table.names import Name, callback_name, key_of, printable
from .._table.table import Table
from ..analysis._playing import Estimate, estimate_of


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
    and `lengths` by their number of moves, luck's included. `rows` tells how often each row fired,
    by its number.
    """

    by_seat: tuple[Estimate, ...]
    by_bot: tuple[Estimate, ...]
    ends: Counter[Name]
    lengths: Counter[int]
    rows: Counter[int]
    _table: Table[Any] = field(repr=False, compare=False)
    _bots: tuple[str, ...] = field(repr=False, compare=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write an `.html` page or a `.png` picture, with plots and the diagram.

        It needs matplotlib, which is the `plots` extra.
        """
        from ._plots import content_for  # matplotlib is optional, and slow to import

        Path(path).write_bytes(content_for(summary_of(self), Path(path)))

    def __str__(self) -> str:
        return "\n".join(summary_of(self).lines())


class Summary(NamedTuple):
    """A report with its labels, for printing and drawing."""

    table: Table[Any]
    games: int
    scores: dict[str, dict[str, Estimate]]  # under each heading, by label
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
            heading: {k: spelt(v) for k, v in each.items()} for heading, each in self.scores.items()
        }
        sections["Endings"] = {
            end: f"{count / self.games:.1%} ({count:,})" for end, count in self.ends.items()
        }
        width = max(len(label) for each in sections.values() for label in each)
        lines = [self.title + " (± is the standard error of a mean)" * bool(self.scores)]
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


def summary_of(report: Report) -> Summary:
    names, table = report._bots, report._table  # noqa: SLF001
    seats = {f"seat {seat}": each for seat, each in enumerate(report.by_seat)}
    bots = {f"{n + 1}. {printable(name)}": report.by_bot[n] for n, name in enumerate(names)}
    scores = (
        {"Score by seat": seats, "Score by bot": bots}
        if len(seats) > 1
        else {"Score": {"mean": report.by_seat[0]}}
    )
    ends = {printable(key_of(end)): count for end, count in report.ends.most_common()}
    return Summary(table, report.ends.total(), scores, ends, report.lengths, report.rows)


def spelt(estimate: Estimate) -> str:
    """To the second digit of the error, since the rest is noise."""
    if not estimate.stderr > 0:
        return f"{estimate.mean:,.6g} ± {estimate.stderr:g}"
    digits = max(0, 1 - math.floor(math.log10(estimate.stderr)))
    return f"{estimate.mean:,.{digits}f} ± {estimate.stderr:,.{digits}f}"


def report_of(table: Table[Any], bots: Sequence[object], results: Iterable[Played]) -> Report:
    seats = range(len(bots))
    by_seat: list[list[float]] = [[] for _ in seats]
    by_bot: list[list[float]] = [[] for _ in seats]
    ends, lengths = Counter[Name](), Counter[int]()
    rows = Counter(dict.fromkeys(range(1, len(table.transitions) + 1), 0))
    for played in results:
        for seat in seats:
            by_seat[seat].append(played.scores[seat])
            by_bot[seat].append(played.scores[(seat + played.shift) % len(bots)])
        ends[played.end] += 1
        lengths[played.length] += 1
        rows.update(played.rows)
    estimates = tuple(map(estimate_of, by_seat)), tuple(map(estimate_of, by_bot))
    return Report(*estimates, ends, lengths, rows, table, tuple(map(callback_name, bots)))
