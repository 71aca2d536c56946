"""Show a running game in the browser."""

import atexit
import threading
import time
import webbrowser

from .._runtime.actor import Actor, Followed, actor_behind
from .._runtime.world.world import World
from .live import Live
from .server import Server

_SECONDS_FOR_A_LAST_WORD = 0.3


def watch(
    subject: Actor | World | Followed,
    *,
    port: int = 0,
    open_browser: bool = True,
    payloads: bool = False,
) -> "Watcher":
    """Serve a read-only page that shows a game as it runs. Call it on the game's thread.

    The result has the page's `url` and a `close()`, and is a context manager. Its
    `follow(subject, caption)` turns the page to another subject, and shows a word such as "Paused".

    Args:
        subject: An actor, a tracker or a world.
        port: On 127.0.0.1, where the page is served under a random token. 0 picks a free one.
        open_browser: False to leave the opening of `url` to you.
        payloads: Whether to show the arguments of a tracker's triggers, which may be passwords.
    """
    if not isinstance(subject := actor_behind(subject), Actor | World):
        raise TypeError(f"watch takes an Actor, a World or a tracker, not {type(subject).__name__}")
    watcher = Watcher(subject, port, payloads)
    if open_browser:  # some browsers keep their caller waiting
        threading.Thread(target=webbrowser.open, args=[watcher.url], daemon=True).start()
    return watcher


class Watcher:
    def __init__(self, subject: Actor | World, port: int, payloads: bool) -> None:
        self._subject, self._live, self._payloads = subject, Live(subject, payloads), payloads
        try:
            self._server = server = Server(self._live, port)
        except BaseException:
            self._live.stop()
            raise
        self.url = f"http://{server.host}/{server.token}/"
        self._thread = threading.Thread(target=server.serve_until_ended, daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def follow(self, subject: Actor | World | Followed, caption: str = "") -> None:
        """Show `subject` at the same address. With the same subject, only the caption changes."""
        subject = actor_behind(subject)
        if not isinstance(subject, World if self._live.is_a_world else Actor):
            kind = "a World" if self._live.is_a_world else "an Actor"
            raise TypeError(f"this page follows {kind}, not {type(subject).__name__}")
        self._server.caption = caption
        if subject is not self._subject and not self._server.has_ended.is_set():
            self._live.stop()
            self._subject = actor_behind(subject)
            self._live = self._server.live = Live(self._subject, self._payloads)

    def close(self) -> None:
        """Tell the page that the game has ended, and stop serving."""
        atexit.unregister(self.close)
        self._live.stop()
        self._server.has_ended.set()
        deadline = time.monotonic() + _SECONDS_FOR_A_LAST_WORD
        self._thread.join()
        for stream in list(self._server.streams):
            stream.join(max(0, deadline - time.monotonic()))

    def __enter__(self) -> "Watcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
