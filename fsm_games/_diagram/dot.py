"""A picture as DOT. Ids are generated, so users' text only ever stands in labels."""

import html
import re
from collections import defaultdict

import graphviz

from .._table.chart import Kind
from .picture import Arrow, Box, Label, Picture

# page.css restyles these by value, for its dark theme.
INK, SOFT, BORDER = "#1f2933", "#52606d", "#7b8794"
LEAF, PARENT, LIT_LEAF, LIT_PARENT, LIT_BORDER = (
    "#ffffff",
    "#f3f6f9",
    "#ffd966",
    "#fff7de",
    "#b7791f",
)
TIMED, STACKED = "#0b69a3", "#8038b8"

_FONT = "Helvetica"
_LONGEST_ONE_LINE_LABEL = 22
_HISTORY_MARKS = {Kind.HISTORY: "H", Kind.DEEP_HISTORY: "H*"}

_Attributes = dict[str, str]
UNUSED = "#d12f2f"


def to_dot(picture: Picture, *, linked: bool = False) -> str:
    """`linked` makes each row inside a state an element of its own, for the HTML page."""
    return _DotWriter(picture, linked).source()


def _escaped(text: str) -> str:
    # Graphviz reads backslash escapes, such as \N, even in HTML labels.
    return html.escape(text, quote=False).replace("\\", "\\\\")


def _colored(text: str, color: str) -> str:
    return f'<FONT COLOR="{color}">{_escaped(text)}</FONT>'


def _row_text(label: Label, separator: str) -> str:
    head, *rest = label.parts
    color = TIMED if label.timed else INK if label.row else SOFT
    color = UNUSED if label.use == 0 else color
    if separator == " ":  # Graphviz spaces neighbouring spans badly, so a line is one span
        return _colored(str(label), color)
    if len(label.guard) > _LONGEST_ONE_LINE_LABEL:
        rest[:1] = re.split(r" (?=and )", rest[0])
    return separator.join([_colored(head, color), *(_colored(part, SOFT) for part in rest)])


def _table(rows: list[str], padding: int) -> str:
    opening = f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="{padding}">'
    return f"<{opening}{''.join(rows)}</TABLE>>"


def _arrow_label(arrow: Arrow, note: str = "") -> str:
    fits = len(str(arrow.label)) <= _LONGEST_ONE_LINE_LABEL
    text = _row_text(arrow.label, " " if fits else "<BR/>")
    if note := "push" if arrow.kind is Kind.PUSH else note:
        text += f'<BR/><FONT COLOR="{STACKED}"><I>{note}</I></FONT>'
    # The empty cell keeps the text off the next border, which Graphviz lets labels overrun.
    return _table([f'<TR><TD>{text}</TD><TD WIDTH="8"></TD></TR>'], 3)


class _DotWriter:
    def __init__(self, picture: Picture, linked: bool) -> None:
        self._picture = picture
        self._linked = linked
        self._marks: dict[Box, dict[str, _Attributes]] = defaultdict(dict)
        self._edges: list[tuple[str, str, _Attributes]] = []

    def source(self) -> str:
        picture = self._picture
        graph = graphviz.Digraph()
        graph.attr(compound="true", newrank="true", nodesep="0.4", ranksep="0.3", pad="0.2")
        graph.attr(fontname=_FONT, fontsize="12", fontcolor=INK)
        graph.attr("node", fontname=_FONT, fontsize="12", fontcolor=INK, color=INK)
        graph.attr("edge", fontname=_FONT, fontsize="10", color=SOFT, arrowsize="0.7")
        for box in (picture.root, *picture.root.descendants()):
            self._add_initial(box)
        for index, arrow in enumerate(picture.arrows):
            self._add_arrow(arrow, f"r{arrow.label.row}_{index}")
        self._fill(graph, picture.root)
        for box in picture.root.descendants():
            self._line_up_top(graph, box)
        for tail, head, attributes in self._edges:
            graph.edge(tail, head, **attributes)
        if picture.title:
            title = f'<<FONT POINT-SIZE="16"><B>{_escaped(picture.title)}</B></FONT>>'
            graph.attr(label=title, labelloc="t", labeljust="l")
        return str(graph.source)

    def _fill(self, graph: graphviz.Digraph, box: Box) -> None:
        for mark, attributes in self._marks[box].items():
            graph.node(mark, **attributes)
        for child in box.children:
            if not child.children:
                graph.node(child.id, self._box_label(child), **_leaf_style(child))
                continue
            with graph.subgraph(name=_cluster(child)) as cluster:
                cluster.attr(label=self._box_label(child), **_parent_style(child))
                self._fill(cluster, child)

    def _line_up_top(self, graph: graphviz.Digraph, box: Box) -> None:
        """Left alone, parts of a box that no edge joins drift to different heights."""
        # Marks only: Graphviz can lose a labelled edge between two states that are on one rank.
        if box.parallel:
            tops = [f"{region.id}_initial" for region in box.children if region.initial]
        else:
            tops = [mark for mark in self._marks[box] if mark.endswith(("_initial", "_any"))]
        if len(tops) > 1:
            with graph.subgraph() as level:
                level.attr(rank="same")
                for node in tops:
                    level.node(node)

    def _box_label(self, box: Box) -> str:
        align = "LEFT" if box.children else "CENTER"
        rows = [f'<TR><TD ALIGN="{align}"><B>{_escaped(box.name)}</B></TD></TR>']
        if box.lines and not box.children:
            rows.append("<HR/>")
        for line in box.lines:
            link = f' HREF="#" ID="r{line.row}_{box.id}"' if self._linked and line.row else ""
            text = f'<FONT POINT-SIZE="10">{_row_text(line, " ")}</FONT>'
            rows.append(f'<TR><TD ALIGN="LEFT"{link}>{text}</TD></TR>')
        return _table(rows, 2)

    def _add_initial(self, box: Box) -> None:
        if box.initial:
            self._marks[box][f"{box.id}_initial"] = {"shape": "point", "width": "0.13"}
            head, clip = _head(box.initial)
            self._edges.append((f"{box.id}_initial", head, {**clip, "color": INK, "minlen": "1"}))

    def _add_arrow(self, arrow: Arrow, element: str) -> None:
        source, target, root = arrow.source, arrow.target, self._picture.root
        edge = {"id": element, "label": _arrow_label(arrow), **_arrow_style(arrow)}
        to_history = arrow.kind in _HISTORY_MARKS and bool(target.children)
        if source is None or (source is not target and source.holds(target)):
            # Graphviz cannot start an edge on the inside of a border, so a mark stands for it.
            around = source or root
            text = f"any in {_escaped(around.name)}" if source else "any state"
            source = Box(f"{around.id}_any", "", around)
            self._marks[around][source.id] = _pill(text, SOFT)

        if arrow.kind is Kind.POP:
            mark = Box(f"{target.id}_pop", "", target.parent)
            self._marks[target.parent or root][mark.id] = _pill("pop", STACKED)
            self._join(source, mark, edge)
        elif to_history and source is not target:
            mark = Box(f"{target.id}_{arrow.kind.value}", "", target)
            self._marks[target][mark.id] = _history_mark(_HISTORY_MARKS[arrow.kind])
            # Laid out backwards, or the box would stretch down below the source to hold the mark.
            self._join(mark, source, {**edge, "dir": "back", "minlen": "2"})
        elif target.children and target.holds(source):
            # Nor can an edge come back to the border around it, so it turns at its label outside.
            turn = Box(element, "", target.parent)
            suffix = f"to {_HISTORY_MARKS[arrow.kind]}" if to_history else ""
            self._marks[target.parent or root][turn.id] = {
                "id": f"{element}_label", "label": _arrow_label(arrow, suffix),
                "shape": "plain", "fontsize": "10",
            }  # fmt: skip
            del edge["label"]
            self._join(turn, source, {**edge, "dir": "none"})
            self._join(turn, target, {**edge, "id": f"{element}_in"})
        else:
            self._join(source, target, edge)

    def _join(self, source: Box, target: Box, attributes: _Attributes) -> None:
        (tail, from_border), (head, to_border) = _tail(source), _head(target)
        self._edges.append((tail, head, {**attributes, **from_border, **to_border}))


def _cluster(box: Box) -> str:
    return f"cluster_{box.id}"


def _head(box: Box) -> tuple[str, _Attributes]:
    """An edge can only join nodes, so it aims at the top one in a box and is cut at the border."""
    if not box.children:
        return box.id, {}
    top = f"{box.id}_initial" if box.initial else _head(box.children[0])[0]
    return top, {"lhead": _cluster(box), "minlen": "2"}


def _tail(box: Box) -> tuple[str, _Attributes]:
    if not box.children:
        return box.id, {}
    bottom = box
    while bottom.children:
        bottom = bottom.children[-1]
    return bottom.id, {"ltail": _cluster(box), "minlen": "2"}


def _arrow_style(arrow: Arrow) -> _Attributes:
    if arrow.label.use == 0:
        return {"color": UNUSED, "style": "dotted"}
    if arrow.label.use is not None:
        return {"penwidth": f"{0.6 + 4.4 * arrow.label.use**0.5:.2f}"}
    if arrow.kind in (Kind.PUSH, Kind.POP):
        return {"color": STACKED, "style": "dashed"}
    return {"color": TIMED} if arrow.label.timed else {}


def _leaf_style(box: Box) -> _Attributes:
    return {
        "id": box.id,
        "shape": "box",
        "style": "rounded,filled,dashed" if box.is_region else "rounded,filled",
        "fillcolor": LIT_LEAF if box.active else LEAF,
        "margin": "0.1,0.04",
        "height": "0.4",
        **({"peripheries": "2"} if box.final else {}),
        **({"color": LIT_BORDER, "penwidth": "2"} if box.active else {}),
    }


def _parent_style(box: Box) -> _Attributes:
    return {
        "id": box.id,
        "style": "dashed,filled" if box.is_region else "rounded,filled",
        "fillcolor": LIT_PARENT if box.active else PARENT,
        "color": LIT_BORDER if box.active else BORDER,
        "labeljust": "l",
        "margin": "12",
    }


def _pill(text: str, color: str) -> _Attributes:
    return {
        "label": f"<<I>{text}</I>>", "shape": "ellipse", "style": "dashed", "color": color,
        "fontcolor": color, "fontsize": "10", "width": "0", "height": "0", "margin": "0.04",
    }  # fmt: skip


def _history_mark(text: str) -> _Attributes:
    return {
        "label": text, "shape": "circle", "style": "filled", "fillcolor": LEAF,
        "fontsize": "10", "width": "0.3", "fixedsize": "true",
    }  # fmt: skip
