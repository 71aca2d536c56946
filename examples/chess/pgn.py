"""Replay the games in a PGN file through the table."""

import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import chess
import chess.pgn

from fsm_games import Snapshot

from ..terminal import console
from .match import verdict
from .rules import CHESS, Game, KingCaptureBoard, Rules

# The `chess` package passes over what it does not know, and so reads `Sf3` as the pawn's move f3.
NOT_MOVETEXT = re.compile(r"\{[^}]*\}?|;.*|^\s*[\[%].*", re.MULTILINE)
WORD = re.compile(r"[()]|\$\d+|\d+\s*(?:\.+|…)|[^\s()$]+")
MOVE = re.compile(
    r"([NBKRQ]?[a-h]?[1-8]?[-x]?[a-h][1-8](=?[nbrqkNBRQK])?|[O0]-[O0](-[O0])?|--|Z0)"
    r"(e\.p\.)?[-+#!?=/]*,?"
)
REMARK = re.compile(r"\d+\s*(\.*|…)|\$\d+|[-+#!?=/.…±∓∞*]+|e\.p\.|1-0|0-1|1/2-1/2|½-½")


class Replay(NamedTuple):
    title: str
    plies: int  # in the file, which may go on after the table has ended the game
    end: Snapshot[Game]
    last_board: chess.Board
    fault: str | None


class _QuietBuilder(chess.pgn.GameBuilder[chess.pgn.Game]):
    def handle_error(self, error: Exception) -> None:
        self.game.errors.append(error)  # the stock builder also logs a traceback


class _KingCaptureReader(KingCaptureBoard):
    def parse_san(self, san: str) -> chess.Move:
        try:
            return super().parse_san(san)
        except chess.AmbiguousMoveError:  # ordinary notation leaves out a piece that is pinned
            return chess.Board(self.fen()).parse_san(san)


class _KingCaptureHeaders(chess.pgn.Headers):
    def variant(self) -> type[chess.Board]:
        named = super().variant()
        return _KingCaptureReader if named is chess.Board else named


class _KingCaptureBuilder(_QuietBuilder):
    def begin_game(self) -> None:
        super().begin_game()
        self.game.headers = _KingCaptureHeaders()


def replay_games(text: str, rules: Rules) -> Iterator[Replay]:
    file, start = io.StringIO(text), 0
    builder = _QuietBuilder if rules is Rules.STANDARD else _KingCaptureBuilder
    while (record := chess.pgn.read_game(file, Visitor=builder)) is not None:
        words, start = WORD.findall(NOT_MOVETEXT.sub(" ", text[start : file.tell()])), file.tell()
        moves = list(record.mainline_moves())
        is_numbered = words and re.fullmatch(r"\d+\s*\.+", words[0])
        if moves or record.errors or is_numbered or record.headers["White"] != "?":  # or stray text
            fault = f"after ply {len(moves)}: {record.errors[0]}" if record.errors else None
            plies, stranger = _first_stranger(words)
            if stranger is not None and plies <= len(moves):
                moves, fault = moves[:plies], f"after ply {plies}: {stranger!r:.40} is not a move"
                fault += "; PGN has the English piece letters, K Q R B N"
            yield _replay(record, moves, fault, rules)


def _first_stranger(words: list[str]) -> tuple[int, str | None]:
    """The first word of the main line that is no move, and how many moves came before it."""
    plies = depth = 0
    for word in words:
        if word in "()":
            depth = max(0, depth + (1 if word == "(" else -1))
        elif not depth and MOVE.fullmatch(word):
            plies += 1
        elif not depth and not REMARK.fullmatch(word):
            return plies, word
    return plies, None


def _replay(
    record: chess.pgn.Game, moves: list[chess.Move], fault: str | None, rules: Rules
) -> Replay:
    title = f"{record.headers['White']} - {record.headers['Black']}"
    try:
        board = record.board()
        if board.chess960 or type(board) not in (chess.Board, _KingCaptureReader):
            raise ValueError("only standard chess can be replayed")
    except ValueError as error:
        board, moves, fault = chess.Board(), [], str(error)
    snapshot = CHESS.step(CHESS.initial(Game(rules, board.fen())), "start")
    for ply, move in enumerate(moves, 1):
        if not snapshot.done:
            if reason := snapshot.data.why_illegal(move.uci()):
                fault = f"at ply {ply}: {reason}"
                break
            snapshot = CHESS.step(snapshot, "move", move.uci())
        board.push(move)
    return Replay(title, len(moves), snapshot, board, fault)


def claimable_draw(board: chess.Board) -> str | None:
    """A draw that a player may claim. Unlike an automatic one, it does not end the game."""
    claims = {
        "threefold repetition, on the board": board.is_repetition(3),
        "the fifty-move rule": board.is_fifty_moves(),
        "threefold repetition, with the next move": board.can_claim_threefold_repetition(),
        "the fifty-move rule, with the next move": board.can_claim_fifty_moves(),
    }
    return next((claim for claim, holds in claims.items() if holds), None)


def read_text(path: Path, encoding: str | None) -> str:
    try:
        return path.read_text(encoding or "utf-8-sig")
    except LookupError:
        raise SystemExit(f"--encoding: there is no text encoding {encoding!r}") from None
    except UnicodeError:
        if encoding:
            raise SystemExit(f"{path} is not {encoding}; give another --encoding") from None
    # PGN's moves are ASCII, and a name is not worth refusing a game for.
    advice = "if names look wrong, give its encoding, as in --encoding latin-1"
    print(f"note: {path} is not UTF-8; {advice}", file=sys.stderr)
    return path.read_text("utf-8-sig", errors="replace")


def report_games(path: Path, rules: Rules, encoding: str | None = None) -> int:
    games = list(replay_games(read_text(path, encoding), rules))
    if not games:
        raise SystemExit(f"{path}: found no game. It must be PGN, in UTF-8 or its --encoding.")
    for number, game in enumerate(games, 1):
        title = game.title if game.title.isprintable() else ascii(game.title)
        played = len(game.end.data.moves)
        console.print(f"Game {number}: {title}, {game.plies} plies", style="bold")
        console.print(f"  {game.end.state} at ply {played}. {verdict(game.end)}")
        if game.end.done and played < game.plies:
            console.print(f"  The record goes on for {game.plies - played} plies after that.")
        elif not game.end.done and (claim := claimable_draw(game.last_board)):
            console.print(f"  A draw can be claimed by {claim}.")
        console.print(f"  Last position: {game.last_board.fen()}")
        if game.fault:
            print(f"{path}: game {number}, {ascii(game.fault)[1:-1]}", file=sys.stderr)
    return 1 if any(game.fault for game in games) else 0
