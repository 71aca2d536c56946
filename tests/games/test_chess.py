import sys
from pathlib import Path
from random import Random

import pytest

from fsm_games import InvalidTrigger

chess = pytest.importorskip("chess")

from fsm_games_examples.chess.rules import CHESS, Game, Rules  # noqa: E402

FOOLS_MATE = "f3, e5, g4, Qh4"
SHUFFLE = "Nf3, Nf6, Ng1, Ng8"


def after(moves, fen=chess.STARTING_FEN, rules=Rules.STANDARD):
    game = CHESS.start(Game(rules, fen))
    game.send("start")
    for move in filter(None, moves.split(", ")):
        assert game.send("move", move)
    return game


@pytest.mark.parametrize(
    ("moves", "fen", "state"),
    [
        ("b2 b3", chess.STARTING_FEN, "black_turn"),
        (FOOLS_MATE, chess.STARTING_FEN, "black_win"),
        ("Ra8", "6k1/5ppp/8/8/8/8/8/R3K3 w - - 149 99", "white_win"),
        ("Ra7", "6k1/5ppp/8/8/8/8/8/R3K3 w - - 149 99", "draw"),
        ("Qf7", "7k/8/8/8/8/8/5Q2/K7 w - - 0 1", "draw"),
        ("Kxg7", "7k/6Q1/8/8/8/8/8/K7 b - - 0 1", "draw"),
        (", ".join([SHUFFLE] * 3), chess.STARTING_FEN, "white_turn"),
        (", ".join([SHUFFLE] * 4), chess.STARTING_FEN, "draw"),
    ],
)
def test_how_a_standard_game_goes(moves, fen, state):
    assert after(moves, fen).state == state


def test_only_a_running_game_takes_moves():
    ended = after("")
    ended.send("end")
    for game in (CHESS.start(Game()), after(FOOLS_MATE), ended):
        with pytest.raises(InvalidTrigger):
            game.send("move", "a2 a3")


@pytest.mark.parametrize(
    ("move", "uci"),
    [
        ("b7 b8", "b7b8q"),
        ("b7 a8 knight", "b7a8n"),
        ("B7B8R", "b7b8r"),
        ("bxa8", "b7a8q"),
        ("b8=B", "b7b8b"),
        ("e1 g1", "e1g1"),
        ("O-O", "e1g1"),
    ],
)
def test_ways_to_write_a_move(move, uci):
    assert after(move, "r7/1P5p/8/k7/8/8/8/4K2R w K - 0 1").data.moves == (uci,)


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("a3 a4", "no piece on a3"),
        ("e8 d8", "not white's"),
        ("a1 b2", "rook on a1 cannot move"),
        ("e2 d3", "king in check"),
        ("a1 a2 queen", "Only a pawn"),
        ("Qd4", "not legal"),
        ("Rd4", "not legal"),
        ("Ra3", "More than one"),
        ("--", "cannot be passed"),
        ("hello", "Cannot read"),
    ],
)
def test_an_illegal_move_is_refused_with_its_reason_and_changes_nothing(move, reason):
    game = after("", "4k3/R3r3/8/8/8/8/4B3/R3K3 w - - 0 1")
    before = game.snapshot()
    assert not game.send("move", move) and game.snapshot() == before
    assert reason in game.data.why_illegal(move)


def test_under_king_capture_check_is_ignored_and_taking_the_king_wins():
    rules = Rules.KING_CAPTURE
    assert after(FOOLS_MATE, rules=rules).state == "white_turn"
    assert after(f"{FOOLS_MATE}, a3, Qxe1", rules=rules).state == "black_win"
    assert after("O-O", "4kr2/8/8/8/8/8/8/4K2R w K - 0 1", rules).state == "black_turn"
    assert after("Bd3, e7 e1", "4k3/4r3/8/8/8/8/4B3/4K3 w - - 0 1", rules).state == "black_win"


@pytest.mark.parametrize(
    ("fen", "scores"),
    [(chess.STARTING_FEN, [38, 38]), ("1kr5/p1pb4/1p2q3/8/5NQ1/5P1P/5PP1/4RK2", [19.5, 20])],
)
def test_scores(fen, scores):
    assert [Game(fen=fen).score(color) for color in chess.COLORS] == scores


def test_random_games_end_with_the_score_that_their_captures_leave():
    values = dict(zip("pnbrqk", (1, 2.5, 3, 5, 9, 0), strict=True))
    endings = set()
    for seed in range(400):
        luck = Random(seed)
        game = after("", rules=luck.choice(list(Rules)))
        board = game.data.board()
        # Most stop early, by the command; one in twenty is played out.
        for _ in range(luck.randint(0, 12) if seed % 20 else 10_000):
            if not game.done:
                board.push(luck.choice(list(board.legal_moves)))
                assert game.send("move", board.peek().uci())
        if game.data.rules is Rules.STANDARD:
            assert game.done == board.is_game_over()
        assert game.done or game.send("end")
        for color in chess.COLORS:
            own = {
                square: piece.symbol().lower()
                for square, piece in board.piece_map().items()
                if piece.color == color
            }
            files = [square % 8 for square, symbol in own.items() if symbol == "p"]
            assert (
                game.data.score(color)
                == sum(map(values.get, own.values())) - sum(files.count(f) > 1 for f in files) / 2
            )
        endings.add(game.state)
    assert endings == {"white_win", "black_win", "draw", "end"}


@pytest.mark.parametrize(
    ("typed", "ending"),
    [
        ("move Nf3,move e5,move Nxe5,end", "White wins on points: white 38, black 37."),
        ("move e4,move d5,move exd5,undo,END", "Draw on points: white 38, black 38."),
        (
            "move e4,move d5,move a3,move dxe4,move d3,move exd3,end",
            "Black wins on points: white 36, black 38.",
        ),
        ("move f3,move e5,move g4,move d8 h4", "Black wins by checkmate."),
    ],
)
def test_a_match_on_the_screen(cli, typed, ending):
    out = cli(
        "play", "chess", stdin="move e4\nstart\nundo\nstatus\n" + typed.replace(",", "\n")
    ).out
    assert all(
        part in out
        for part in ("Not now. Type start.", "no move to take back", " 1  R  N  B  Q  K")
    )
    assert out.splitlines()[-1] == ending


def test_a_pgn_file_is_replayed_game_by_game(cli):
    shuffle = SHUFFLE.replace(",", "") + " "
    games = [shuffle * 5, "e4 e5 Ke3", FOOLS_MATE.replace(",", ""), shuffle * 2]
    Path("games.pgn").write_text("".join(f'[White "w"]\n\n{moves} *\n\n' for moves in games))
    status, out, err = cli("play", "chess", "--pgn", "games.pgn")
    assert status == 1 and "game 2, after ply 2: illegal san" in err
    for part in (
        "draw at ply 16. Draw by fivefold",
        "goes on for 4 plies",
        "black_win at ply 4",
        "claimed by threefold",
    ):
        assert part in out


def test_without_the_extra_it_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "chess", None)
    status, _, err = cli("play", "chess")
    assert status == 1 and "`chess` extra" in err


def replayed(cli, text, *options):
    Path("game.pgn").write_bytes(text if isinstance(text, bytes) else text.encode())
    return cli("play", "chess", "--pgn", "game.pgn", *options)


@pytest.mark.parametrize(
    ("moves", "fault"),
    [("1. e4 e5 2. Sf3 Sc6", "after ply 2: 'Sf3'"), ("1. e4 e9 2. Zz9", "after ply 1: 'e9'"),
     ("1. Zz9", "after ply 0: 'Zz9'")],
)  # fmt: skip
def test_text_that_is_no_move_is_an_error_that_names_it(cli, moves, fault):
    status, _, err = replayed(cli, moves)
    assert status == 1 and f"{fault} is not a move" in err


def test_all_that_pgn_allows_between_moves_is_passed_over(cli):
    text = (
        '[White "x"]\n% note\n\n1.e4! {Sf3\nis (odd} 1... e5 $2 '
        "(1... c5 2. Nf3) ; Zz9\n2 Nf3 +- 1-0\n"
    )
    status, out, _ = replayed(cli, text)
    assert status == 0 and "3 plies" in out


def test_latin_1_needs_its_encoding_named_and_says_so(cli):
    text = '[White "Hübner"]\n\n1. e4 *'.encode("latin-1")
    status, _, err = replayed(cli, text)
    assert status == 0 and "--encoding" in err
    assert replayed(cli, text, "--encoding", "latin-1")[::2] == (0, "")
    assert "Hübner" in replayed(cli, text, "--encoding", "latin-1").out
    assert "no text encoding" in replayed(cli, text, "--encoding", "klingon").err


def test_king_capture_replays_a_capture_and_ordinary_notation(cli):
    rules = ("--rules", "king-capture")
    assert "white_win at ply 5" in replayed(cli, "1. e4 f5 2. Qh5+ a6 3. Qxe8", *rules).out
    assert replayed(cli, "1. d4 e6 2. Nc3 Bb4 3. e3 a6 4. Ne2", *rules).status == 0


def test_a_fifty_move_claim_on_the_coming_move_is_told(cli):
    text = '[FEN "4k3/8/8/8/8/8/8/R3K3 w - - 98 80"]\n\n80. Ra2 *'
    assert "fifty-move rule, with the next move" in replayed(cli, text).out
