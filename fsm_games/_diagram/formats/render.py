"""Turn DOT into an image, with `dot` from PATH or else the Graphviz inside `pygraphviz`."""

import hashlib
import shutil
import subprocess
import sys
import warnings
from importlib import import_module
from types import ModuleType

from ..._table.names import printable
from .. import RenderError

MAX_LAYOUT_SECONDS = 20
_PNG_DPI = 144
_SHOW_LESS = "draw less at once, with focus or depth"

_HOW_TO_GET_GRAPHVIZ = (
    "SVG, PNG, PDF and HTML need Graphviz. Install it so that `dot` is on PATH "
    "(https://graphviz.org/download/), or install fsm-games with its `render` extra "
    "(or just: pip install 'pygraphviz>=2'). DOT, Mermaid and Markdown work without it."
)
# In a process of its own, like `dot`, since nothing else can stop a layout or hear its warnings.
_DRAW_WITH_PYGRAPHVIZ = """
import sys
sys.path[:] = sys.argv[2:]
import pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""


def render(dot: str, image_format: str) -> bytes:
    if image_format == "png":
        dot = dot.replace("{", f"{{\n\tdpi={_PNG_DPI}", 1)
    if program := shutil.which("dot"):
        return _run([program, f"-T{image_format}"], dot)
    pygraphviz = _import_pygraphviz()
    if getattr(sys, "frozen", False):  # there sys.executable is the game, and not Python
        return bytes(pygraphviz.AGraph(string=dot).draw(format=image_format, prog="dot"))
    return _run([sys.executable, "-c", _DRAW_WITH_PYGRAPHVIZ, image_format, *sys.path], dot)


def render_svg(dot: str) -> str:
    """Render SVG with a prefix on each id, so two pictures on one page do not clash."""
    svg = render(dot, "svg").decode()
    return svg.replace('<g id="', f'<g id="{fingerprint(dot)}-')


def fingerprint(dot: str) -> str:
    return "d" + hashlib.sha256(dot.encode()).hexdigest()[:10]


def _import_pygraphviz() -> ModuleType:
    try:
        return import_module("pygraphviz")
    except ModuleNotFoundError:
        raise RenderError(_HOW_TO_GET_GRAPHVIZ) from None
    except ImportError as error:
        raise RenderError(
            f"pygraphviz is installed but does not load ({error}). On Debian or Ubuntu it needs: "
            "apt install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1"
        ) from None


def _run(command: list[str], dot: str) -> bytes:
    try:
        done = subprocess.run(
            command, input=dot.encode(), capture_output=True, timeout=MAX_LAYOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        cause = f"Graphviz found no layout in {MAX_LAYOUT_SECONDS} seconds"
        raise RenderError(f"{cause}; {_SHOW_LESS}") from None
    lines = done.stderr.decode(errors="replace").splitlines()
    said = list(dict.fromkeys(printable(line.strip()) for line in lines if line.strip()))
    if done.returncode or not done.stdout:
        raise RenderError(f"Graphviz failed ({' '.join(said[-3:])}); {_SHOW_LESS}")
    for line in said:
        if line.startswith("Fontconfig"):  # about the machine's set-up, and not the picture
            continue
        advice = f"; write an SVG, or {_SHOW_LESS}" if "too large" in line else ""
        warnings.warn(f"Graphviz: {line.removeprefix('Warning: ')}{advice}", stacklevel=2)
    return done.stdout
