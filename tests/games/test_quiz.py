"""The real command, on 127.0.0.1."""

import re
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import pytest


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start_server():
            command = [
                sys.executable,
                "-m",
                "fsm_games",
                "play",
                "quiz",
                "--port",
                "0",
                "--seconds",
                "500",
            ]
            server = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(server.kill)
            port = int(server.stdout.readline().split()[-1])

            def connect(room, name):
                link = stack.enter_context(socket.create_connection(("127.0.0.1", port), 60))
                lines = stack.enter_context(link.makefile("rb"))

                def say(line=None):
                    if line is not None:
                        link.sendall(line if isinstance(line, bytes) else f"{line}\n".encode())
                    return lines.readline().decode()

                say(), (first := say(f"join {room} {name}"))
                say.first, say.hang_up = first, lambda: link.shutdown(socket.SHUT_RDWR)
                return say

            return server, connect

        yield start_server


def test_after_sigkill_every_room_has_the_right_time_left(start, tmp_path):
    server, connect = start()
    windows = {}
    for room in ("red", "blue"):
        ann, bo = connect(room, "ann"), connect(room, "bo")
        before = time.time()
        assert "Question 1 of 5" in ann("start") == bo()
        windows[room] = before, time.time()
        time.sleep(0.3)
    bo("answer 42\nstatus"), connect("green", "cy")
    server.kill(), server.wait()
    with closing(sqlite3.connect(tmp_path / "quiz.db")) as db, db:  # as if it was down for longer
        db.execute("UPDATE rooms SET saved_at = saved_at - 100")
        db.execute("INSERT INTO rooms VALUES ('torn', '{', 0)")

    _, connect = start()
    for room, (earliest, latest) in windows.items():
        before = time.time()
        left = float(re.search(r"([\d.]+) s left", (ann := connect(room, "ann")).first)[1])
        assert 400 - (time.time() - earliest) - 0.1 < left < 400 - (before - latest) + 0.1
    assert ann("answer 7") == "It was 42. Scores: ann 0, bo 1.\n"
    assert connect("green", "cy").first == "Waiting: cy. Type start.\n"


def test_a_bad_line_gets_a_reason_and_one_who_hangs_up_is_not_waited_for(start):
    _, connect = start()
    ann, bo = connect("red", "ann"), connect("red", "bo")
    assert connect("red", "ann").first == "ann is here already.\n"
    assert "one word" in connect("red", "\x1b[2J").first
    assert "Not now" in ann("answer 42") and "Question 1" in ann("START")
    for line, reason in [(b"\xff\n", "UTF-8"), (b"x" * 2000 + b"\n", "1024"), ("dance", "Type:")]:
        assert reason in ann(line)
    assert ann("answer 42\nanswer 41") == "You have answered already.\n"
    bo.hang_up()
    assert ann() == "It was 42. Scores: ann 1, bo 0.\n"
