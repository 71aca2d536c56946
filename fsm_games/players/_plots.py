"""A report as a page or a picture."""

from __future__ import annotations

import html
import io
import math
from pathlib import Path
from typing import Any

from .._diagram import RenderError
from .._diagram.formats.dot import to_dot
from .._diagram.formats.page import inline_svg
from .._diagram.formats.render import render
from .._diagram.picture import Picture
from .._diagram.themes import THEMES, css_for_both_themes
from .._diagram.views import picture_of
from .._table.chart import chart_of
from ._summary import Summary, margin_of

try:
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.image import imread
    from matplotlib.ticker import MaxNLocator
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        "to save a report needs matplotlib; install fsm-games with its `plots` extra "
        "(or just: pip install matplotlib). Printing a report works without it."
    ) from None

_INK, _BAR, _PANEL = THEMES["light"].ink, "#3d7cc9", (5.4, 2.9)
_MOST_BARS, _MOST_BINS, _LONGEST_LABEL = 12, 40, 28
# Names stay text: a `$` is no formula, and in SVG they can be searched for.
_SETTINGS: Any = {
    "text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "axes.titlesize": 11,
    "axes.spines.top": False, "axes.spines.right": False, "axes.titlelocation": "left",
    "axes.titleweight": "bold", "text.color": _INK, "axes.edgecolor": _INK, "axes.labelcolor": _INK,
    "xtick.color": _INK, "ytick.color": _INK,
}  # fmt: skip
_LEGEND = "Each arrow is as heavy as its row was used. A red row never fired."
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{themes}
body {{ font: 16px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 66rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere; }}
svg {{ max-width: 100%; height: auto; }}
#plots {{ display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); }}
pre {{ white-space: pre-wrap; background: var(--panel); padding: 1rem; }}
</style>
<h1>{title}</h1>
<p>{verdict}</p>
<div id="plots">{plots}</div>
<h2>The rows</h2>
<p>{legend}</p>
{diagram}
<h2>The figures</h2>
<pre>{figures}</pre>
"""


def require_known_ending(path: Path) -> str:
    if path.suffix.lower() not in (".html", ".png"):
        raise ValueError(f"{path}: the name of a report must end in .html or .png")
    return path.suffix.lower()


def content_for(summary: Summary, path: Path) -> bytes:
    ending = require_known_ending(path)
    picture = picture_of(chart_of(summary.table), counts=summary.rows)
    picture.title = ""
    with matplotlib.rc_context(_SETTINGS):
        return _page(summary, picture).encode() if ending == ".html" else _png(summary, picture)


def _page(summary: Summary, picture: Picture) -> str:
    figures = [Figure(_PANEL, layout="constrained") for _ in range(len(summary.scores) + 2)]
    _plot(summary, [figure.add_subplot() for figure in figures])
    plots = (
        _saved(figure, "svg").decode().replace(f": {_INK}", ": var(--ink)") for figure in figures
    )
    try:
        diagram = inline_svg(picture)
    except RenderError as error:
        diagram = f"<p>{html.escape(str(error))}</p>"
    return _PAGE.format(
        title=html.escape(summary.title),
        plots="".join(svg[svg.index("<svg") :] for svg in plots),
        themes=css_for_both_themes(),
        verdict=summary.verdict,
        legend=_LEGEND,
        diagram=diagram,
        figures=html.escape("\n".join(summary.lines())),
    )


def _png(summary: Summary, picture: Picture) -> bytes:
    count, width = len(summary.scores) + 2, 2 * _PANEL[0]
    try:
        image: Any = imread(io.BytesIO(render(to_dot(picture), "png")))
        height, legend = min(12, max(2, image.shape[0] / 160)), _LEGEND
    except RenderError:
        image, height = None, 0.5
        legend = f"The diagram needs Graphviz. Rows that never fired: {len(summary.idle_rows)}"
    heights = [_PANEL[1]] * math.ceil(count / 2) + [height]
    figure = Figure((width, sum(heights) + 0.9), dpi=130, layout="constrained")
    figure.suptitle(f"{summary.title}\n{summary.verdict}".strip(), fontsize=14, fontweight="bold")
    grid = figure.add_gridspec(len(heights), 2, height_ratios=heights)
    _plot(summary, [figure.add_subplot(grid[n // 2, n % 2]) for n in range(count)])
    below = figure.add_subplot(grid[-1, :])
    below.set_title(legend, loc="center")
    below.set_axis_off()
    if image is not None:
        below.imshow(image)
    return _saved(figure, "png")


def _plot(summary: Summary, panels: list[Any]) -> None:
    *for_scores, for_lengths, for_ends = panels
    for axes, (heading, scores) in zip(for_scores, summary.scores.items(), strict=True):
        means = [each.score.mean for each in scores.values()]
        errors = [margin_of(each.score) for each in scores.values()]
        _bars(axes, list(scores), means, xerr=errors, capsize=4, ecolor=_INK)
        axes.set(title=heading, xlabel="mean, with its 95% interval")
        if summary.fair_score is not None:
            axes.axvline(summary.fair_score, color=_INK, linestyle="dashed", label="a fair score")
            axes.legend(frameon=False, loc="best")

    shortest, longest = min(summary.lengths), max(summary.lengths)
    step = math.ceil((longest - shortest + 1) / _MOST_BINS)
    edges = [each - 0.5 for each in range(shortest, longest + step + 1, step)]
    for_lengths.hist(
        list(summary.lengths), edges, weights=list(summary.lengths.values()), color=_BAR, rwidth=0.9
    )
    for_lengths.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    for_lengths.set(title="Moves in a game", xlabel=summary.length, ylabel="games")

    ends = list(summary.ends.items())
    if rest := ends[_MOST_BARS:]:
        ends[_MOST_BARS:] = [(f"{len(rest)} others", sum(count for _, count in rest))]
    _bars(for_ends, [end for end, _ in ends], [100 * count / summary.games for _, count in ends])
    for_ends.set(title="Endings", xlabel="% of games")


def _bars(axes: Any, labels: list[str], lengths: list[float], **style: Any) -> None:
    short = [
        each if len(each) <= _LONGEST_LABEL else f"{each[:_LONGEST_LABEL]}…" for each in labels
    ]
    axes.barh(range(len(labels)), lengths, 0.6, tick_label=short, color=_BAR, **style)
    margin = max(0.5, (4 - len(labels)) / 2)  # a lone bar is no wider than one of three
    axes.set_ylim(len(labels) - 1 + margin, -margin)


def _saved(figure: Figure, format: str) -> bytes:
    file = io.BytesIO()
    is_svg = format == "svg"
    figure.savefig(
        file, format=format, transparent=is_svg, metadata={"Date": None} if is_svg else None
    )
    return file.getvalue()
