"""How each part of a picture looks in DOT. Users' text only ever stands in labels."""

import html
from collections.abc import Callable

from ..._table.chart import Kind
from ..picture import Arrow, Box, Change, Label
from ..themes import Theme, ink_on
from ..wrapping import arrow_lines

Attributes = dict[str, str]

_CHANGE_STYLES = {Change.ADDED: "bold", Change.REMOVED: "dotted", Change.CHANGED: "dashed,bold"}


def escaped(text: str) -> str:
    # Graphviz reads backslash escapes, such as \N, even in HTML labels.
    text = html.escape(text, quote=False).replace("\\", "\\\\")
    # Its XML parser loses a text of nothing but closing brackets.
    return text if text.strip("]") else "&#93;" * len(text)


def _colored(text: str, color: str) -> str:
    return f'<FONT COLOR="{color}">{escaped(text)}</FONT>'


def _table(rows: list[str], padding: int) -> str:
    opening = f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="{padding}">'
    return f"<{opening}{''.join(rows)}</TABLE>>"


class Style:
    def __init__(self, theme: Theme) -> None:
        self.theme = theme

    def title(self, title: str, with_legend: bool) -> str:
        lines = [f'<FONT POINT-SIZE="16"><B>{escaped(title)}</B></FONT>'] if title else []
        legend = (_colored(f"{c.value} {c.name.lower()}", self.theme.of_change(c)) for c in Change)
        lines += legend if with_legend else ()
        return _table([f'<TR><TD ALIGN="LEFT">{line}</TD></TR>' for line in lines], 0)

    def _text_color(self, label: Label | None) -> str:
        theme = self.theme
        if label is None:
            return theme.soft
        if label.change:
            return theme.of_change(label.change)
        if label.use == 0:
            return theme.unused
        return label.color or (
            theme.timed if label.timed else theme.ink if label.row else theme.soft
        )

    def arrow_label(self, arrow: Arrow, note: str = "") -> str:
        lines = [_colored(text, self._text_color(label)) for text, label in arrow_lines(arrow)]
        if note := "push" if arrow.kind is Kind.PUSH else note:
            lines.append(f'<FONT COLOR="{self.theme.stacked}"><I>{note}</I></FONT>')
        # The empty cell keeps the text off the next border, which Graphviz lets labels overrun.
        return _table([f'<TR><TD>{"<BR/>".join(lines)}</TD><TD WIDTH="8"></TD></TR>'], 3)

    def arrow(self, arrow: Arrow) -> Attributes:
        label, theme = arrow.labels[0], self.theme
        changes = {each.change for each in arrow.labels}
        if change := label.change if len(changes) == 1 else Change.CHANGED:
            return {"color": theme.of_change(change), "style": _CHANGE_STYLES[change]}
        if label.use == 0:
            return {"color": theme.unused, "style": "dotted"}
        if label.use is not None:
            return {"penwidth": f"{0.6 + 4.4 * label.use**0.5:.2f}"}
        if arrow.kind in (Kind.PUSH, Kind.POP):
            return {"color": label.color or theme.stacked, "style": "dashed"}
        colors = {each.color or each.timed * theme.timed for each in arrow.labels}
        return {"color": colors.pop()} if len(colors) == 1 and all(colors) else {}

    def box_label(self, box: Box, link: Callable[[Label], str]) -> str:
        """Return a state's label. `link` gives the attributes of a line's cell."""
        ink = ink_on(box.color) if self._is_filled(box) else ""
        heading = _colored(box.heading, ink) if ink else escaped(box.heading)
        rows = [
            f'<TR><TD ALIGN="{"LEFT" if box.children else "CENTER"}"><B>{heading}</B></TD></TR>'
        ]
        if box.lines and not box.children:
            rows.append("<HR/>")
        for line in box.lines:
            # Graphviz spaces neighbouring spans badly, so a line is one span.
            text = _colored(str(line), ink or self._text_color(line))
            cell = f'<TD ALIGN="LEFT"{link(line)}><FONT POINT-SIZE="10">{text}</FONT></TD>'
            rows.append(f"<TR>{cell}</TR>")
        return _table(rows, 2)

    @staticmethod
    def _is_filled(box: Box) -> bool:
        """Tell whether a colour fills a box. One with children is only outlined."""
        return bool(box.color) and not (box.active or box.children)

    def leaf(self, box: Box) -> Attributes:
        theme = self.theme
        plain_fill = theme.lit if box.active else theme.panel if box.closed else theme.paper
        return self._with_border(box, {
            "id": box.id,
            "shape": "box",
            "style": "rounded,filled,dashed" if box.is_region else "rounded,filled",
            "fillcolor": box.color if self._is_filled(box) else plain_fill,
            "margin": "0.1,0.04",
            "height": "0.4",
            **({"peripheries": "2"} if box.final else {}),
            **({"color": theme.lit_border, "penwidth": "2"} if box.active else {}),
        })  # fmt: skip

    def parent(self, box: Box) -> Attributes:
        theme = self.theme
        return self._with_border(box, {
            "id": box.id,
            "style": "dashed,filled" if box.is_region else "rounded,filled",
            "fillcolor": theme.lit_parent if box.active else theme.panel,
            "color": theme.lit_border if box.active else box.color or theme.border,
            "penwidth": "2.5" if box.color else "1",  # stated, or a box inherits its parent's
            "fontcolor": theme.ink,
            "labeljust": "l",
            "margin": "12",
        })  # fmt: skip

    def _with_border(self, box: Box, attributes: Attributes) -> Attributes:
        if box.change:
            color, style = self.theme.of_change(box.change), _CHANGE_STYLES[box.change]
            attributes |= {"color": color, "fontcolor": color, "penwidth": "2"}
            attributes["style"] += f",{style}"
        return attributes | ({"penwidth": "3"} if box.focused else {})

    def pill(self, lines: list[str], color: str = "") -> Attributes:
        color = color or self.theme.soft
        text = "<BR/>".join(f"<I>{escaped(line)}</I>" for line in lines)
        return {
            "label": f"<{text}>", "shape": "box", "style": "dashed,rounded", "color": color,
            "fontcolor": color, "fontsize": "10", "width": "0", "height": "0",
            "margin": "0.08,0.05",
        }  # fmt: skip

    def history_mark(self, text: str) -> Attributes:
        return {
            "label": text, "shape": "circle", "style": "filled", "fillcolor": self.theme.paper,
            "fontsize": "10", "width": "0.3", "fixedsize": "true",
        }  # fmt: skip
