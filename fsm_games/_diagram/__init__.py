"""Table -> one neutral picture -> DOT, Mermaid, Markdown or HTML."""
