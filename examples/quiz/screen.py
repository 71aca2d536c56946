"""Start the quiz server."""

import argparse
import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

from fsm_games.aio import running

from .. import session
from .server import LONGEST_LINE, Server
from .store import Store

HOST = "127.0.0.1"


@session.leaving_quietly()
def main(argv: list[str]) -> None:
    about = "A quiz server whose rooms survive a crash."
    parser = session.parser_for("quiz", about, is_random=False, saves=False, records=False)
    parser.add_argument("--port", type=int, default=4242, help="0 for any (default: %(default)s)")
    parser.add_argument(
        "--db", type=Path, metavar="FILE", default=Path("quiz.db"), help="the rooms"
    )
    parser.add_argument("--seconds", type=float, default=20, help="for each question")
    options = parser.parse_args(argv)
    if not 0 < options.seconds <= 3600:
        parser.error("--seconds is above 0, and at most 3600")
    try:
        with closing(Store(options.db)) as store:
            asyncio.run(serve(Server(store, options.seconds), options))
    except sqlite3.Error as error:
        raise SystemExit(f"{options.db}: {error}") from None


async def serve(server: Server, options: argparse.Namespace) -> None:
    async with running(server.world, on_error=server.on_error):
        listener = await asyncio.start_server(server.serve, HOST, options.port, limit=LONGEST_LINE)
        port = listener.sockets[0].getsockname()[1]
        print(f"Serving {len(server.rooms)} rooms. To play, run: nc {HOST} {port}", flush=True)
        with closing(listener), session.watched(server.world, options):
            await asyncio.Future()  # until Ctrl-C
