"""Start chess, if its optional package is there."""

from importlib.util import find_spec
from pathlib import Path

from .. import session

NEEDS_CHESS = (
    "Chess needs the `chess` package, which is under the GPL. Install fsm-games with its "
    "`chess` extra (or just: pip install chess)."
)


@session.leaving_quietly()
def main(argv: list[str]) -> int:
    parser = session.parser_for(
        "chess", "Chess for two at one keyboard.", is_random=False, saves=True
    )
    parser.add_argument("--rules", choices=["standard", "king-capture"], default="standard")
    parser.add_argument("--pgn", type=Path, metavar="FILE", help="replay the games in FILE instead")
    parser.add_argument(
        "--encoding", metavar="NAME", help="of the PGN file, such as latin-1 (default: UTF-8)"
    )
    options = parser.parse_args(argv)
    if find_spec("chess") is None:
        raise SystemExit(NEEDS_CHESS)
    from .match import play_match
    from .pgn import report_games
    from .rules import Rules

    if options.pgn is None:
        if options.encoding:
            parser.error("--encoding is that of the --pgn file")
        play_match(options)
        return 0
    if options.record or options.save or options.resume or options.watch:
        parser.error(
            "--pgn only reads games; it goes without --record, --save, --resume and --watch"
        )
    return report_games(options.pgn, Rules(options.rules), options.encoding)
