"""A game of chess as a frozen value. The board and its moves come from the `chess` package."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

import chess

from fsm_games import Machine

from .table import CHESS_TABLE

VALUES = {chess.QUEEN: 9, chess.ROOK: 5, chess.BISHOP: 3, chess.KNIGHT: 2.5}
PROMOTIONS = {
    word: piece for piece in VALUES for word in (chess.piece_name(piece), chess.piece_symbol(piece))
}
SQUARE_TO_SQUARE = re.compile(r"([a-h][1-8])[ -]*([a-h][1-8])[ =]*([a-z]*)")


class Rules(StrEnum):
    STANDARD = "standard"
    KING_CAPTURE = "king-capture"


class BadMove(ValueError):
    pass


class KingCaptureBoard(chess.Board):
    """Check means nothing here: a king may walk into it, and castle through it."""

    def attackers_mask(self, color: chess.Color, square: int, occupied: int | None = None) -> int:
        return chess.BB_EMPTY

    def is_into_check(self, move: chess.Move) -> bool:
        return False

    def generate_legal_moves(
        self, from_mask: int = chess.BB_ALL, to_mask: int = chess.BB_ALL
    ) -> Iterator[chess.Move]:
        return self.generate_pseudo_legal_moves(from_mask, to_mask)


@dataclass(frozen=True)
class Game:
    rules: Rules = Rules.STANDARD
    fen: str = chess.STARTING_FEN
    moves: tuple[str, ...] = ()
    repeatable: tuple[str, ...] = ()  # the earlier positions since a capture or a pawn's move

    def board(self) -> chess.Board:
        """A new board each time, since boards are mutable."""
        return (chess.Board if self.rules is Rules.STANDARD else KingCaptureBoard)(self.fen)

    def white_is_to_move(self) -> bool:
        return self.board().turn == chess.WHITE

    def is_legal(self, text: str) -> bool:
        return self.why_illegal(text) is None

    def why_illegal(self, text: str) -> str | None:
        try:
            read_move(self.board(), text)
        except BadMove as fault:
            return str(fault)
        return None

    def play(self, text: str) -> "Game":
        board = self.board()
        move = read_move(board, text)
        repeatable = () if board.is_zeroing(move) else (*self.repeatable, board.epd())
        board.push(move)
        return replace(
            self, fen=board.fen(), moves=(*self.moves, move.uci()), repeatable=repeatable
        )

    def is_lost(self) -> bool:
        """For the side that is to move."""
        board = self.board()
        return board.is_checkmate() or board.king(board.turn) is None

    def is_drawn(self) -> bool:
        return self.reason_for_draw() is not None

    def reason_for_draw(self) -> str | None:
        if self.rules is Rules.KING_CAPTURE:
            return None
        board = self.board()
        reasons = {
            "insufficient material": board.is_insufficient_material(),
            "stalemate": board.is_stalemate(),
            "the seventy-five-move rule": board.is_seventyfive_moves(),
            "fivefold repetition": self.repeatable.count(board.epd()) >= 4,
        }
        return next((reason for reason, holds in reasons.items() if holds), None)

    def score(self, color: chess.Color) -> float:
        board = self.board()
        files = [chess.square_file(square) for square in board.pieces(chess.PAWN, color)]
        pawns = sum(0.5 if files.count(file) > 1 else 1 for file in files)
        return pawns + sum(value * len(board.pieces(kind, color)) for kind, value in VALUES.items())


CHESS = Machine(CHESS_TABLE, Game)


def read_move(board: chess.Board, text: str) -> chess.Move:
    """Read `b2 b3`, `e7 e8 knight` or SAN, or raise `BadMove` with the reason."""
    squares = SQUARE_TO_SQUARE.fullmatch(text.casefold())
    if squares is None:
        return _read_san(board, text)
    origin, target = chess.parse_square(squares[1]), chess.parse_square(squares[2])
    piece, side = board.piece_at(origin), chess.COLOR_NAMES[board.turn]
    if piece is None:
        raise BadMove(f"There is no piece on {squares[1]}.")
    if piece.color != board.turn:
        raise BadMove(f"The piece on {squares[1]} is not {side}'s, and it is {side}'s turn.")
    promotes = piece.piece_type == chess.PAWN and chess.square_rank(target) in (0, 7)
    if squares[3] and not (promotes and squares[3] in PROMOTIONS):
        raise BadMove("Only a pawn on the last rank promotes, to a queen, rook, bishop or knight.")
    move = chess.Move(origin, target, PROMOTIONS[squares[3] or "q"] if promotes else None)
    if board.is_legal(move) and board.color_at(target) != board.turn:
        return move
    if board.is_pseudo_legal(move) and board.is_into_check(move):
        raise BadMove(f"That would leave the {side} king in check.")
    name = chess.piece_name(piece.piece_type)
    raise BadMove(f"The {name} on {squares[1]} cannot move to {squares[2]}.")


def _read_san(board: chess.Board, text: str) -> chess.Move:
    # A pawn that reaches the last rank becomes a queen unless the move says otherwise.
    san = re.sub(r"^([a-h](?:x[a-h])?[18])([+#]?)$", r"\1=Q\2", text)
    try:
        move = board.parse_san(san)
    except chess.AmbiguousMoveError:
        raise BadMove(f"More than one piece can play {text}; give both squares.") from None
    except chess.IllegalMoveError:
        check = ", who is in check" if board.is_check() else ""
        raise BadMove(f"{text} is not legal for {chess.COLOR_NAMES[board.turn]}{check}.") from None
    except chess.InvalidMoveError:
        raise BadMove(f"Cannot read {text!r:.40}. Try: move b2 b3, or move Nf3.") from None
    if not move:
        raise BadMove("A turn cannot be passed.")
    return move
