"""Replay the games in a PGN file through the table."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import chess
import chess.pgn

from fsm_games import Snapshot

from ..terminal import console
from .match import verdict
from .rules import CHESS, Game, Rules


class Replay(NamedTuple):
    title: str
    plies: int  # in the file, which may go on after the table has ended the game
    end: Snapshot[Game]
    last_board: chess.Board
    fault: str | None


class _QuietBuilder(chess.pgn.GameBuilder[chess.pgn.Game]):
    def handle_error(self, error: Exception) -> None:
        self.game.errors.append(error)  # the stock builder also logs a traceback


def replay_games(text: str, rules: Rules) -> Iterator[Replay]:
    file = io.StringIO(text)
    while (record := chess.pgn.read_game(file, Visitor=_QuietBuilder)) is not None:
        moves = list(record.mainline_moves())
        if moves or record.errors or record.headers["White"] != "?":  # else it is stray text
            yield _replay(record, moves, rules)


def _replay(record: chess.pgn.Game, moves: list[chess.Move], rules: Rules) -> Replay:
    title = f"{record.headers['White']} - {record.headers['Black']}"
    fault = f"after ply {len(moves)}: {record.errors[0]}" if record.errors else None
    try:
        board = record.board()
        if board.chess960 or type(board) is not chess.Board:
            raise ValueError("only standard chess can be replayed")
    except ValueError as error:
        board, moves, fault = chess.Board(), [], str(error)
    snapshot = CHESS.step(CHESS.initial(Game(rules, board.fen())), "start")
    for ply, move in enumerate(moves, 1):
        if not snapshot.done:
            if reason := snapshot.data.fault_in_move(move.uci()):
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
    }
    return next((claim for claim, holds in claims.items() if holds), None)


def report_games(path: Path, rules: Rules) -> int:
    # PGN's moves are ASCII, and old files spell names in Latin-1; a name is not worth refusing for.
    games = list(replay_games(path.read_text("utf-8-sig", errors="replace"), rules))
    if not games:
        raise SystemExit(f"{path}: found no game. It must be PGN, saved as UTF-8.")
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
