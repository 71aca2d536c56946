"""Table -> one neutral picture -> DOT, Mermaid, Markdown or HTML."""


class RenderError(RuntimeError):
    """Graphviz is missing, or could not draw the diagram."""
