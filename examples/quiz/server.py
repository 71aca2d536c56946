"""Lines in, and news out. One world runs all the rooms."""

import asyncio
import logging
import re
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass

from fsm_games import Actor, Snapshot, Step, World

from .rules import QUESTIONS, QUIZ, Room
from .store import Store

HELP = "Type: join ROOM NAME, start, answer TEXT, status, or quit."
WORD = re.compile(r"\w{1,20}")
LONGEST_LINE, MOST_UNSENT = 1024, 65_536  # in bytes


class BadLine(Exception):
    """Its message tells the client why."""


@dataclass(eq=False)
class Client:
    writer: asyncio.StreamWriter
    room: Actor[Room] | None = None
    name: str = ""

    def tell(self, text: str) -> None:
        if self.writer.transport.get_write_buffer_size() > MOST_UNSENT:  # it has stopped reading
            self.writer.transport.abort()
        elif not self.writer.is_closing():
            self.writer.write(f"{text}\n".encode())


class Server:
    def __init__(self, store: Store, seconds: float) -> None:
        self.world, self.store, self.seconds = World(), store, seconds
        self.rooms: dict[str, Actor[Room]] = {}
        self.clients: dict[str, set[Client]] = defaultdict(set)
        for snapshot, downtime in store.rooms():
            room = self.world.resume(QUIZ, snapshot)
            if room.data.present:  # no connection outlives a process
                room.send("leave", *room.data.present)
            room.catch_up(downtime)
            store.put(room.snapshot())
            if not room.done:
                self.rooms[room.data.name] = room
        self.world.listen(self.after_step)

    def after_step(self, step: Step[Room]) -> None:
        if not step.rows:
            return
        room, name = step.snapshot, step.snapshot.data.name
        self.store.put(room)
        for client in self.clients[name] if step.entered else ():
            client.tell(status(room))
        if room.done:
            del self.rooms[name]
            self.clients.pop(name, None)

    def on_error(self, room: Actor[Room], error: Exception) -> None:
        logging.error("a fault in the room %r", room.data.name, exc_info=error)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = Client(writer)
        client.tell(HELP)
        with closing(writer), suppress(ConnectionError, asyncio.CancelledError):
            try:
                while (words := await next_line(reader, client)) != ["quit"]:
                    try:
                        self.obey(client, words)
                    except BadLine as reason:
                        client.tell(str(reason))
            finally:
                self.leave(client)

    def obey(self, client: Client, words: list[str]) -> None:
        room = client.room if client.room and not client.room.done else None
        match words:
            case ["join", where, name] if room is None:
                self.join(client, where, name)
            case ["join", _, _]:
                raise BadLine("You are in a room already.")
            case ["start" | "answer" | "status", *_] if room is None:
                raise BadLine("Join a room first: join ROOM NAME.")
            case ["start"] if room:
                send(room, "start")
            case ["answer", first, *rest] if room:
                answer = " ".join([first, *rest])
                send(room, "answer", client.name, answer, refusal="You have answered already.")
            case ["status"] if room:
                client.tell(status(room.snapshot()))
            case [_, *_]:
                raise BadLine(HELP)

    def join(self, client: Client, where: str, name: str) -> None:
        if not (WORD.fullmatch(where) and WORD.fullmatch(name)):
            raise BadLine("A room and a name are each one word, of up to 20 letters or digits.")
        if where not in self.rooms or self.rooms[where].done:
            self.rooms[where] = self.world.spawn(QUIZ, Room(where, self.seconds))
        room = self.rooms[where]
        send(room, "join", name, refusal=room.data.why_not_join(name))
        client.room, client.name = room, name
        self.clients[where].add(client)
        client.tell(status(room.snapshot()))

    def leave(self, client: Client) -> None:
        if client.room and not client.room.done:
            self.clients[client.room.data.name].discard(client)
            client.room.send("leave", client.name)


async def next_line(reader: asyncio.StreamReader, client: Client) -> list[str]:
    try:
        line = await reader.readline()
        first, *rest = line.decode().split() or [""]
    except ValueError:  # it is too long, or is not text
        client.tell(f"A line is UTF-8 text of up to {LONGEST_LINE} bytes.")
        return []
    return [first.casefold(), *rest] if first else [] if line else ["quit"]


def send(room: Actor[Room], trigger: str, *values: str, refusal: str | None = None) -> None:
    if trigger not in room.triggers:
        raise BadLine(f"Not now. {status(room.snapshot())}")
    if reason := room.why_not(trigger, *values):
        raise BadLine(refusal or reason)
    room.send(trigger, *values)


def status(room: Snapshot[Room]) -> str:
    data = room.data
    scores = ", ".join(f"{name} {data.points.count(name)}" for name in data.players)
    asked = f"Question {data.round + 1} of {len(QUESTIONS)}: {data.question}"
    return {
        "lobby": f"Waiting: {', '.join(sorted(data.present))}. Type start.",
        "asking": f"{asked} ({room.time_left('asking') or 0:.1f} s left)",
        "showing": f"It was {data.solution}. Scores: {scores}.",
        "finished": f"The quiz is over. Scores: {scores}.",
        "abandoned": "Nobody started, so the room is closed.",
    }[str(room.state)]
