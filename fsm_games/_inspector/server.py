"""The read-only server behind `watch`: the page, each table's diagram, and a stream of updates."""

import hmac
import json
import secrets
import socketserver
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from .._diagram.formats.page import live_page, table_model
from .._diagram.views import picture_of
from .._table.names import printable
from .live import Chosen, Live

MAX_BROWSERS = 8
_SECONDS_BETWEEN_UPDATES = 0.1
_UPDATES_BETWEEN_ROSTERS = 4
# A page that has gone holds its place until a write to it fails, an update or two later.
_SECONDS_TO_WAIT_FOR_A_PLACE = 2


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False
    timeout = 0.1

    def __init__(self, live: Live, port: int) -> None:
        # Elsewhere this lets a restarted game have its port again; on Windows it would share it.
        self.allow_reuse_address = hasattr(socketserver, "ForkingMixIn")
        super().__init__(("127.0.0.1", port), _Handler)
        self.live = live
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.token = secrets.token_urlsafe(16)
        self.caption = ""
        self.has_ended = threading.Event()
        self.streams: set[threading.Thread] = set()
        self.places = threading.Semaphore(MAX_BROWSERS)

    def serve_until_ended(self) -> None:
        with self:
            while not self.has_ended.is_set():
                self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10  # a browser that reads nothing for so long is let go

    def handle(self) -> None:
        with suppress(OSError):  # the browser has gone
            super().handle()

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        token, slash, name = address.path[1:].partition("/")
        query = dict(parse_qsl(address.query))
        is_ours = hmac.compare_digest(token.encode(), self.server.token.encode()) and slash
        if self.headers.get_all("Host") != [self.server.host] or not is_ours:
            self.send_error(HTTPStatus.FORBIDDEN)
        elif name == "":
            self._send("text/html", live_page(self.server.live.is_a_world))
        elif name != "updates":
            self.send_error(HTTPStatus.NOT_FOUND)
        elif not self.server.places.acquire(timeout=_SECONDS_TO_WAIT_FOR_A_PLACE):
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
        else:
            try:
                self._stream(query)
            finally:
                self.server.places.release()

    def _send(self, kind: str, text: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(text.encode())

    def _stream(self, query: dict[str, str]) -> None:
        live = self.server.live
        choice = live.choose(_number(query, "actor"))
        self.server.streams.add(threading.current_thread())
        try:
            self._send("text/event-stream", "retry: 1000\n\n")
            self._send_updates(live, choice, query)
        finally:
            self.server.streams.discard(threading.current_thread())
            if choice is not None:
                live.let_go(choice)

    def _send_updates(self, live: Live, choice: Chosen | None, query: dict[str, str]) -> None:
        latest, count, has_ended = 0, 0, False
        sent: set[int] = set()
        while not has_ended:
            has_ended = self.server.has_ended.wait(_SECONDS_BETWEEN_UPDATES if count else 0)
            if self.server.live is not live:
                self.wfile.write(b'data: {"renewed": true}\n\n')
                return
            update: dict[str, Any] = {"ended": has_ended, "caption": printable(self.server.caption)}
            update["pages"] = len(self.server.streams)
            if live.is_a_world and (has_ended or not count % _UPDATES_BETWEEN_ROSTERS):
                update["roster"] = live.roster(query.get("table"), query.get("state"))
            if choice is not None:
                update["moments"] = moments = live.moments(choice, latest)
                update["present"] = live.present(choice)
                latest = moments[-1]["number"] if moments else latest
                # In the stream, since a browser may have no connection left to ask for one.
                keys = {each["table"] for each in (*moments, update["present"])} - sent
                update["tables"] = [
                    (key, table_model(picture_of(program.chart), or_none=True))
                    for key in keys
                    if (program := live.programs.get(key))
                ]
                sent |= keys
            self.wfile.write(f"data: {json.dumps(update)}\n\n".encode())
            count += 1

    def log_message(self, format: str, *args: object) -> None:
        pass  # the terminal is the game's


def _number(query: dict[str, str], name: str) -> int | None:
    text = query.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 20 else None
