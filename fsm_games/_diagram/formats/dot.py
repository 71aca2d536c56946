"""A picture as DOT: which nodes, clusters and edges stand for its boxes and arrows."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import graphviz

from ..._table.chart import Kind
from ..layout import layout_of
from ..picture import HISTORY_MARKS, Arrow, Box, Label, Picture
from ..themes import THEMES
from ..wrapping import source_lines
from .dot_style import Attributes, Style

_FONT = "Helvetica"
_WIDE_FAN = 12  # edges from one state

# For the id of each element that shows rows, the numbers of those rows and of their sources.
Links = dict[str, list[tuple[int, int]]]


def to_dot(picture: Picture, links: Links | None = None) -> str:
    """Write DOT. With `links`, each arrow and row gets an id, which is entered there."""
    return _DotWriter(picture, links).source()


class _DotWriter:
    def __init__(self, picture: Picture, links: Links | None) -> None:
        self._picture = picture
        self._links = links
        self._theme = THEMES[picture.theme or "light"]
        self._style = Style(self._theme)
        self._layout = layout_of(picture)
        self._marks: dict[Box, dict[str, Attributes]] = defaultdict(dict)
        self._mark_counts: Counter[str] = Counter()
        self._fans = Counter(arrow.source for arrow in picture.arrows)
        self._edges: list[tuple[str, str, Attributes]] = []

    def source(self) -> str:
        picture, theme = self._picture, self._theme
        graph = graphviz.Digraph()
        graph.attr(compound="true", nodesep="0.4", ranksep="0.3", pad="0.2")
        graph.attr(fontname=_FONT, fontsize="12", fontcolor=theme.ink, bgcolor=theme.paper)
        if self._layout.direction == "right":
            graph.attr(rankdir="LR", nodesep="0.25")
        if picture.is_tidied:
            # Ranking each box by itself keeps it compact, and keeps edges out of its states.
            graph.attr(ranksep="0.25")
        else:
            graph.attr(newrank="true")
        graph.attr("node", fontname=_FONT, fontsize="12", fontcolor=theme.ink, color=theme.ink)
        graph.attr("edge", fontname=_FONT, fontsize="10", color=theme.soft, arrowsize="0.7")
        for box in (picture.root, *picture.boxes):
            self._add_initial(box)
        for arrow in picture.arrows:
            self._add_arrow(arrow)
        self._fill(graph, picture.root)
        for box in () if picture.is_tidied else picture.boxes:
            self._line_up_top(graph, box)
        for tail, head, attributes in self._edges:
            graph.edge(tail, head, **attributes)
        if picture.title or picture.is_a_comparison:
            title = self._style.title(picture.title, picture.is_a_comparison)
            graph.attr(label=title, labelloc="t", labeljust="l")
        return str(graph.source)

    def _fill(self, graph: graphviz.Digraph, box: Box) -> None:
        for mark, attributes in self._marks[box].items():
            graph.node(mark, **attributes)
        for child in box.children:
            label = self._style.box_label(child, self._link_of_line)
            if not child.children:
                graph.node(child.id, label, **self._style.leaf(child) | self._room(child))
                continue
            with graph.subgraph(name=_cluster(child)) as cluster:
                cluster.attr(label=label, **self._style.parent(child))
                self._fill(cluster, child)

    def _room(self, box: Box) -> Attributes:
        """Widen a state from which many edges start, so that they cross less."""
        fan = self._fans[box]
        if fan <= _WIDE_FAN or not self._picture.is_tidied:
            return {}
        return {"height" if self._layout.direction == "right" else "width": f"{fan * 0.55:.1f}"}

    def _link(self, labels: Iterable[Label]) -> Attributes:
        if self._links is None:
            return {}
        element = f"part{len(self._links)}"
        self._links[element] = [pair for label in labels for pair in label.covers]
        return {"id": element}

    def _link_of_line(self, line: Label) -> str:
        link = self._link([line]) if line.row else {}
        return f' HREF="#" ID="{link["id"]}"' if link else ""

    def _line_up_top(self, graph: graphviz.Digraph, box: Box) -> None:
        """Align the unconnected parts of a box, which would drift to different heights."""
        # Marks only: Graphviz can lose a labelled edge between two states that are on one rank.
        if box.parallel:
            tops = [f"{region.id}__initial" for region in box.children if region.initial]
        else:
            tops = [mark for mark in self._marks[box] if mark.endswith(("__initial", "__any"))]
        if len(tops) > 1:
            with graph.subgraph() as level:
                level.attr(rank="same")
                for node in tops:
                    level.node(node)

    def _add_mark(self, name: str, inside: Box | None, attributes: Attributes) -> Box:
        self._marks[inside or self._picture.root][name] = attributes
        return Box(name, "", inside)

    def _numbered(self, name: str) -> str:
        self._mark_counts[name] += 1
        return f"{name}{self._mark_counts[name]}"

    def _add_initial(self, box: Box) -> None:
        if box.initial:
            mark = self._add_mark(f"{box.id}__initial", box, {"shape": "point", "width": "0.13"})
            head, clip = _head(box.initial)
            # As long as an arrow that passes through its label, so that states line up.
            length = "2" if self._picture.is_tidied else "1"
            self._edges.append(
                (mark.id, head, {**clip, "color": self._theme.ink, "minlen": length})
            )

    def _add_arrow(self, arrow: Arrow) -> None:
        source, target, style = self._start_of(arrow), arrow.target, self._style
        edge = {**self._link(arrow.labels), "label": style.arrow_label(arrow), **style.arrow(arrow)}
        to_history = arrow.kind in HISTORY_MARKS and bool(target.children)
        if arrow.kind is Kind.POP:
            pill = style.pill(["pop"], self._theme.stacked)
            self._join(source, self._add_mark(f"{target.id}__pop", target.parent, pill), edge)
        elif to_history and source is not target:
            circle = style.history_mark(HISTORY_MARKS[arrow.kind])
            mark = self._add_mark(f"{target.id}__{arrow.kind.value}", target, circle)
            # Laid out backwards, or the box would stretch down below the source to hold the mark.
            self._join_upwards(source, mark, edge, {"minlen": "2"})
        elif target.children and target.holds(source):
            # No edge can come back to the border around it, so it turns at its label outside.
            label = style.arrow_label(
                arrow, f"to {HISTORY_MARKS[arrow.kind]}" if to_history else ""
            )
            turn = self._add_words(f"{target.id}__turn", target.parent, label, arrow)
            del edge["label"]
            self._join_upwards(source, turn, {**edge, "dir": "none"})
            self._join(turn, target, {**edge, **self._link(arrow.labels)})
        elif self._picture.is_tidied and source is not target:
            self._join_through_label(source, target, arrow, edge)
        elif self._runs_backwards(source, target):
            self._join_upwards(source, target, edge)
        else:
            self._join(source, target, edge)

    def _join_through_label(self, source: Box, target: Box, arrow: Arrow, edge: Attributes) -> None:
        """Draw an arrow's label as a node. In a crowded graph, edge labels would overlap."""
        around = next(box for box in reversed(target.path[:-1]) if box.holds(source))
        words = self._add_words(f"{target.id}__by", around, edge.pop("label"), arrow)
        first, last = {**edge, "dir": "none"}, {**edge, **self._link(arrow.labels)}
        if self._runs_backwards(source, target):
            self._join_upwards(source, words, first)
            self._join(target, words, {**last, "dir": "back"})
        else:
            self._join(source, words, first)
            self._join(words, target, last)

    def _add_words(self, name: str, inside: Box | None, label: str, arrow: Arrow) -> Box:
        text = {**self._link(arrow.labels), "label": label, "shape": "plain", "fontsize": "10"}
        return self._add_mark(self._numbered(name), inside, text)

    def _runs_backwards(self, source: Box, target: Box) -> bool:
        levels = self._layout.levels
        if source not in levels:
            return False
        return (levels[target], target.number) < (levels[source], source.number)

    def _start_of(self, arrow: Arrow) -> Box:
        """The arrow's source, or a mark that stands for its sources."""
        source, target, pill = arrow.source, arrow.target, self._style.pill
        if source is None and self._picture.is_tidied:
            mark = {**self._link(arrow.labels), **pill(source_lines(arrow))}
            return self._add_mark(self._numbered(f"{target.id}__from"), target.parent, mark)
        if source is None:
            return self._add_mark("top__any", None, pill(source_lines(arrow)))
        if source is not target and source.holds(target):
            # Graphviz cannot start an edge on the inside of a border, so a mark stands for it.
            return self._add_mark(f"{source.id}__any", source, pill([f"any in {source.title}"]))
        return source

    def _join_upwards(
        self, source: Box, target: Box, attributes: Attributes, spacing: Attributes | None = None
    ) -> None:
        """Draw an arrow upwards. An invisible edge ranks its target first."""
        self._join(target, source, {"style": "invis", **(spacing or {})})
        self._join(source, target, {**attributes, "constraint": "false"})

    def _join(self, source: Box, target: Box, attributes: Attributes) -> None:
        (tail, from_border), (head, to_border) = _tail(source), _head(target)
        self._edges.append((tail, head, {**attributes, **from_border, **to_border}))


def _cluster(box: Box) -> str:
    return f"cluster_{box.id}"


def _head(box: Box) -> tuple[str, Attributes]:
    """Choose an edge's head. It must be a node, so for a box it is cut at the border."""
    if not box.children:
        return box.id, {}
    top = f"{box.id}__initial" if box.initial else _head(box.children[0])[0]
    return top, {"lhead": _cluster(box), "minlen": "2"}


def _tail(box: Box) -> tuple[str, Attributes]:
    if not box.children:
        return box.id, {}
    bottom = box
    while bottom.children:
        bottom = bottom.children[-1]
    return bottom.id, {"ltail": _cluster(box), "minlen": "2"}
