"""The colours of a diagram."""

import re
from typing import NamedTuple

from .picture import Change

# Of the named colours, those that need light text on them.
_DARK_NAMES = re.compile(
    r"black|navy\w*|maroon|purple|indigo|teal|olive|\w*brown|green|(medium|midnight|royal)?blue"
    r"|red|crimson|firebrick|sienna|forestgreen|dimgr[ae]y|dark(?!gr[ae]y|khaki|orange|salmon)\w+"
    r"|[a-z]+4|gr[ae]y[1-4]?\d"
)

# Graphviz also knows X11's colours. For those that a browser does not, this is the nearest.
_CSS_NAMES = {
    "navyblue": "navy", "lightgoldenrod": "khaki", "lightslateblue": "mediumslateblue",
    "violetred": "mediumvioletred", "invis": "transparent", "none": "transparent",
}  # fmt: skip


class Theme(NamedTuple):
    paper: str
    panel: str  # inside a state that holds others
    ink: str
    soft: str
    border: str
    timed: str
    stacked: str
    lit: str
    lit_parent: str
    lit_border: str
    unused: str
    added: str
    changed: str

    def of_change(self, change: Change) -> str:
        return {Change.ADDED: self.added, Change.CHANGED: self.changed}.get(change, self.unused)


THEMES = {
    "light": Theme(
        paper="#ffffff", panel="#f3f6f9", ink="#1f2933", soft="#52606d", border="#7b8794",
        timed="#0b69a3", stacked="#8038b8", lit="#ffd966", lit_parent="#fff7de",
        lit_border="#b7791f", unused="#d12f2f", added="#0a7d4f", changed="#b45309",
    ),
    "dark": Theme(
        paper="#14181f", panel="#1e252f", ink="#e6ebf1", soft="#a5b1bf", border="#77828f",
        timed="#6cbcf5", stacked="#c9a0ff", lit="#6b5310", lit_parent="#2c2a1e",
        lit_border="#f0c14b", unused="#ff8f7a", added="#4fdc9b", changed="#fbbf24",
    ),
}  # fmt: skip


def ink_on(color: str) -> str:
    """Choose the colour of text on a user's colour. It is in no theme, so the page keeps it."""
    if color.startswith("#"):
        red, green, blue = bytes.fromhex(color[1:])
        is_dark = 0.3 * red + 0.59 * green + 0.11 * blue < 128
    else:
        is_dark = _DARK_NAMES.fullmatch(color) is not None
    return "#fefefe" if is_dark else "#101010"


def as_css(color: str) -> str:
    if color.startswith("#"):
        return color
    if grey := re.fullmatch(r"gr[ae]y(\d+)", color):  # the number is a percentage
        return "#" + f"{round(min(int(grey[1]), 100) * 2.55):02x}" * 3
    name = re.sub(r"^web|\d+$", "", color)
    return _CSS_NAMES.get(name, name)


def css_for_both_themes(only: str | None = None) -> str:
    """Name each colour for a page, and let a light picture inside it follow the reader's theme."""
    colors = {name: theme._asdict() for name, theme in THEMES.items()}
    light, dark = (
        ":root {" + "".join(f" --{k.replace('_', '-')}: {v};" for k, v in each.items()) + " }"
        for each in colors.values()
    )
    restyled = [
        f'.diagram [{paint}="{value}"] {{ {paint}: var(--{name.replace("_", "-")}); }}'
        for name, value in colors["light"].items()
        for paint in ("fill", "stroke")
    ]
    when = {"dark": "all", "light": "not all", None: "(prefers-color-scheme: dark)"}[only]
    scheme = f":root {{ color-scheme: {only or 'light dark'}; }}"
    return "\n".join([scheme, light, f"@media {when} {{ {dark} }}", *restyled, ""])
