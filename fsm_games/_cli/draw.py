"""The `diagram` command."""

import argparse
import re
import sys
import warnings
from pathlib import Path

from .._diagram.formats import FORMATS
from .._diagram.views import CHOICES
from .._drawing import as_bytes, content, format_of, view_of
from .._files.whole import write_whole
from .._table.table import Table
from .output import UserError, complain

# Another Graphviz draws the same DOT otherwise, so a drawing is known by its first id alone.
_DRAWING = re.compile(r'(?:<\?xml.*?)?<svg\b[^>]*?(?:>\s*<g)? id="(d\w{10})-.*?</svg>', re.DOTALL)


def add_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-o", "--output", metavar="FILE", type=Path, help=f"ends in .{', .'.join(FORMATS)}")
    add("--format", choices=FORMATS, help="for standard output (default: dot)")
    add("--check", action="store_true", help="write nothing; exit 1 if FILE is out of date")
    add("--focus", metavar="STATE", action="append", help="only this state; may be repeated")
    add("--depth", metavar="N", type=int, help="only this many levels of nesting")
    add("--since", metavar="TARGET", help="mark what has changed from this older table")
    add("--direction", choices=CHOICES["direction"], help="by default, whichever fits")
    add("--detail", choices=CHOICES["detail"], default="all", help="default: %(default)s")
    add("--theme", choices=CHOICES["theme"], help="by default light, and a page follows the device")
    add("--recording", metavar="FILE", help="a recording for an .html page to play")


def draw(table: Table, since: Table | None, options: argparse.Namespace) -> int:
    format, output = _format(options), options.output
    view = view_of(
        options.focus, options.depth, since, options.direction, options.detail, options.theme
    )
    with warnings.catch_warnings(record=True, action="always") as caught:
        drawn = content(table, format, view, options.recording)
    for warning in caught:
        complain(f"fsm-games: warning: {warning.message}")
    if options.check:
        return _check(output, str(drawn))
    if output:
        write_whole(output, as_bytes(drawn))
    else:
        sys.stdout.buffer.write(as_bytes(drawn))
    return 0


def _format(options: argparse.Namespace) -> str:
    format = format_of(options.output) if options.output else options.format or "dot"
    if options.format not in (None, format):
        raise UserError(f"{options.output} does not end in .{options.format}; leave out --format")
    if options.recording and not options.output and format != "html":
        raise UserError("--recording needs a page to go in: -o FILE.html")
    if options.check and not options.output:
        raise UserError("--check needs a file to compare with: -o FILE")
    if options.check and format in ("png", "pdf"):
        cause = f"--check cannot tell a stale .{format} from one that another Graphviz drew"
        raise UserError(f"{cause}; keep an .svg, or check a .dot beside it")
    if format in ("png", "pdf") and not options.output and sys.stdout.isatty():
        raise UserError(f"a .{format} is no text for a terminal; use -o FILE.{format}")
    return format


def _check(path: Path, drawn: str) -> int:
    stored = path.read_text("utf-8", errors="replace") if path.exists() else ""
    if _DRAWING.sub(r"\1", stored).splitlines() == _DRAWING.sub(r"\1", drawn).splitlines():
        return 0
    complain(f"{path} is {'out of date' if stored else 'missing'}; run this without --check")
    return 1
