"""A match at the keyboard: commands in, boards out."""

import argparse

import chess
from rich.text import Text

from fsm_games import Actor, Snapshot

from .. import session
from ..terminal import BadEntry, ask, console, send, showable
from .rules import CHESS, Game, Rules

HELP = "Commands: start, move b2 b3 (or move Nf3, or move e7 e8 knight), status, undo, end"
PROMPTS = {"ready": "ready>", "white_turn": "white>", "black_turn": "black>"}
SQUARE_COLORS = ("on #b58863", "on #f0d9b5")


def play_match(options: argparse.Namespace) -> None:
    game = session.begin(CHESS, options, lambda: Game(Rules(options.rules)))
    match = Match(game)
    console.rule(Text(f"Chess, {game.data.rules} rules", "bold"))
    console.print(HELP, style="dim")
    if game.data.moves:
        show_board(game.data)
    session.play(CHESS, game, dict.fromkeys(PROMPTS, match.take_command), options)
    console.print(verdict(game.snapshot()), style="bold")


class Match:
    def __init__(self, game: Actor[Game]) -> None:
        self.game = game
        # Undo is a list of snapshots. For a resumed game, its moves give them back.
        self.earlier: list[Snapshot[Game]] = []
        snapshot = CHESS.step(CHESS.initial(Game(game.data.rules)), "start")
        for move in game.data.moves:
            self.earlier.append(snapshot)
            snapshot = CHESS.step(snapshot, "move", move)

    def take_command(self) -> None:
        ask(PROMPTS[str(self.game.state)], self.obey)

    def obey(self, line: str) -> None:
        game = self.game
        word, _, move = " ".join(line.split()).partition(" ")
        match word.casefold(), move:
            case "status", "":
                console.print(scores(game.data))
                return
            case "undo", "" if not self.earlier:
                raise BadEntry("There is no move to take back.")
            case "undo", "":
                game.restore(self.earlier.pop())
            case ("start" | "end") as trigger, "":
                send(game, trigger)
            case "move", _:
                before = game.snapshot()
                send(game, "move", move, game.data.why_illegal)
                self.earlier.append(before)
            case _:
                raise BadEntry(HELP)
        show_board(game.data)


def show_board(game: Game) -> None:
    board = game.board()
    console.print()
    for rank in reversed(range(8)):
        squares = [square_text(board, chess.square(file, rank)) for file in range(8)]
        console.print(Text.assemble(f" {rank + 1} ", *squares, f" {rank + 1}"))
    console.print("    " + "  ".join(chess.FILE_NAMES))
    console.print("Check!" if board.is_check() and not game.is_lost() else "", style="bold red")


def square_text(board: chess.Board, square: chess.Square) -> Text:
    piece = board.piece_at(square)
    if console.color_system is None or not showable(
        "♞", ""
    ):  # letters are clearer in a pipe; white's are capitals
        return Text(f" {piece.symbol() if piece else '.'} ")
    shade = SQUARE_COLORS[(chess.square_file(square) + chess.square_rank(square)) % 2]
    return Text(f" {piece.unicode_symbol() if piece else ' '} ", f"#000000 {shade}")


def scores(game: Game) -> str:
    return f"white {game.score(chess.WHITE):g}, black {game.score(chess.BLACK):g}"


def verdict(snapshot: Snapshot[Game]) -> str:
    game = snapshot.data
    how = "checkmate" if game.rules is Rules.STANDARD else "taking the king"
    lead = game.score(chess.WHITE) - game.score(chess.BLACK)
    on_points = "White wins" if lead > 0 else "Black wins" if lead < 0 else "Draw"
    verdicts = {
        "white_win": f"White wins by {how}.",
        "black_win": f"Black wins by {how}.",
        "draw": f"Draw by {game.reason_for_draw()}.",
        "end": f"{on_points} on points: {scores(game)}.",
        "white_turn": "White is to move.",
        "black_turn": "Black is to move.",
    }
    return verdicts[str(snapshot.state)]
