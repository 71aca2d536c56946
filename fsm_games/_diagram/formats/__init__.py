"""The output formats, by file ending."""

from collections.abc import Callable

from ..picture import Picture
from .dot import to_dot
from .markdown import to_markdown
from .mermaid import to_mermaid
from .page import to_html
from .render import render, render_svg

FORMATS: dict[str, Callable[[Picture], str | bytes]] = {
    "dot": to_dot,
    "svg": lambda picture: render_svg(to_dot(picture)),
    "png": lambda picture: render(to_dot(picture), "png"),
    "pdf": lambda picture: render(to_dot(picture), "pdf"),
    "mmd": to_mermaid,
    "md": to_markdown,
    "html": to_html,
}
