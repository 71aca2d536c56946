"""Rooms in SQLite, so that they outlive the process."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from fsm_games import SaveError, Snapshot, dump_snapshot, load_snapshot

from .rules import QUIZ, Room


class Store:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, isolation_level=None)  # each statement commits
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("CREATE TABLE IF NOT EXISTS rooms (name PRIMARY KEY, save, saved_at)")

    def put(self, room: Snapshot[Room]) -> None:
        if room.done:
            self._db.execute("DELETE FROM rooms WHERE name = ?", [room.data.name])
        else:
            row = room.data.name, dump_snapshot(QUIZ, room), time.time()
            self._db.execute("REPLACE INTO rooms VALUES (?, ?, ?)", row)

    def rooms(self) -> Iterator[tuple[Snapshot[Room], float]]:
        """Each room, with the seconds since it was saved."""
        for name, save, saved_at in self._db.execute("SELECT * FROM rooms").fetchall():
            try:
                yield load_snapshot(QUIZ, save), max(0, time.time() - saved_at)
            except SaveError as error:
                logging.error("the room %r is left out: %s", name, error)

    def close(self) -> None:
        self._db.close()
