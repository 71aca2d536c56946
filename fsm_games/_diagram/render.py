"""Turn DOT into an image, with `dot` from PATH or else the Graphviz inside `pygraphviz`."""

import shutil
import subprocess

import graphviz

_PNG_DPI = 144

_HOW_TO_GET_GRAPHVIZ = (
    "SVG, PNG, PDF and HTML need Graphviz. Install it so that `dot` is on PATH "
    "(https://graphviz.org/download/), or install fsm-games with its `render` extra "
    "(or just: pip install 'pygraphviz>=2'). DOT, Mermaid and Markdown work without it."
)


class RenderError(RuntimeError):
    """Graphviz is missing, or could not draw the diagram."""


def render(dot: str, image_format: str) -> bytes:
    if image_format == "png":
        dot = dot.replace("{", f"{{\n\tdpi={_PNG_DPI}", 1)
    if shutil.which("dot") is None:
        return _render_in_process(dot, image_format)
    try:
        return bytes(graphviz.pipe("dot", image_format, dot.encode(), quiet=True))
    except subprocess.CalledProcessError as error:
        raise RenderError(f"dot failed: {error.stderr.decode(errors='replace').strip()}") from None


def _render_in_process(dot: str, image_format: str) -> bytes:
    try:
        import pygraphviz
    except ModuleNotFoundError:
        raise RenderError(_HOW_TO_GET_GRAPHVIZ) from None
    except ImportError as error:
        raise RenderError(
            f"pygraphviz is installed but does not load ({error}). On Debian or Ubuntu it needs: "
            "apt install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1"
        ) from None
    try:
        return bytes(pygraphviz.AGraph(string=dot).draw(format=image_format, prog="dot"))
    except ValueError as error:
        raise RenderError(f"pygraphviz failed: {error}") from None
