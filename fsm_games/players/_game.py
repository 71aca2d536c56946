from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any, Generic

from .._core.callbacks.signatures import needs_two_arguments
from .._core.errors import add_note
from .._core.globals.dice import seeded
from .._core.keep.captured import Captured
from .._core.keep.content import rough_text
from .._core.keep.originals import with_originals
from .._core.step.run import Value
from .._runtime.actor import Actor, run_of
from .._runtime.machine import Machine
from .._runtime.snapshot import Snapshot, as_snapshot, value_of
from .._table.forms import TICK
from .._table.parts import Data
from ..analysis._exploring.explore import rows_fired_on_entry
from ..analysis._moves import Move, Moves, Number, Start
from ..analysis._playing import play_all
from ..analysis._progress import Progress
from ._messages import NotLegal, as_json, move_among, moves_as_json
from ._move_keys import keys_of
from ._referee import Bot, Referee, Rules, are_chance_moves
from ._report import Played, Report, report_of

if TYPE_CHECKING:
    from concurrent.futures import Executor

_GAMES_CHECKED, _GAMES_CHECKED_FOR_CHANGES = 50, 5


class Game(Generic[Data]):
    """A table as a game with seats, which count from 0.

    A bot is `bot(view, moves, rng) -> Move`, and gets nothing else.

    Args:
        machine: The rules.
        start: The snapshot at which each game begins; or a function that gives each its own.
        moves: As for `explore`. If several seats move at once, it is `moves(snapshot, seat)`.
        players: The number of seats.
        turn: `turn(snapshot)` gives the seat on turn, or several, which move in any order.
        scores: `scores(snapshot)` gives a number for each seat, at an end.
        view: `view(snapshot, seat)` gives all that the seat may know. By default, the snapshot.
        imagine: `imagine(view, rng)` gives a random whole snapshot that fits a seat's view.
    """

    def __init__(
        self,
        machine: Machine[Data],
        start: Start[Data],
        moves: Moves | Callable[[Snapshot[Data], Any], Iterable[Move]] | None,
        players: int = 2,
        *,
        turn: Callable[[Snapshot[Data]], int | Iterable[int]],
        scores: Callable[[Snapshot[Data]], Sequence[Number]],
        view: Callable[[Snapshot[Data], int], Any] | None = None,
        imagine: Callable[[Any, Random], Snapshot[Data]] | None = None,
    ) -> None:
        if not isinstance(players, int) or players < 1:
            raise ValueError(f"players is a number of seats, 1 or more, not {players!r}")
        by_seat = moves is not None and needs_two_arguments(moves)
        self._rules = Rules(machine, start, moves, players, turn, scores, view, imagine, by_seat)
        if not callable(start):
            Referee(self._rules).require_fair_dice()  # a start of another table is refused too

    def legal(self, snapshot: Snapshot[Data], seat: int | None = None) -> list[Move]:
        """The moves that the table takes in `snapshot`. Chance moves have their `chance`.

        With a `seat`, only that seat's, and so none if it is not on turn.
        """
        referee = Referee(self._rules)
        return referee.legal(referee.value_of(snapshot), seat if seat is None else self._seat(seat))

    def view(self, snapshot: Snapshot[Data], seat: int) -> Any:
        """What `seat` may know of `snapshot`."""
        referee = Referee(self._rules)
        return referee.view(referee.value_of(snapshot), self._seat(seat))

    def message(self, snapshot: Snapshot[Data], seat: int) -> dict[str, Any]:
        """All that a client needs, as JSON values: its `view`, its `moves`, and the `scores`.

        `scores` is None until the end. Your own classes become objects of their public attributes.

        Args:
            snapshot: The game as it stands.
            seat: Whose message it is. The game must have a `view`.
        """
        if self._rules.view is None:
            advice = "if nothing is secret, pass view=lambda now, seat: now"
            raise ValueError(f"this Game has no view, so a message would show every hand; {advice}")
        referee, seat = Referee(self._rules), self._seat(seat)
        value = referee.value_of(snapshot)
        by_seat = dict(referee.legal_by_seat(value))
        is_over = not by_seat and not referee.is_stuck(value)
        return {
            "view": as_json(referee.view(value, seat), "the view", value[0].program),
            "moves": moves_as_json(_for_a_client(by_seat.get(seat, ())), value[0].program),
            "scores": referee.scores(value) if is_over else None,
        }

    def submit(self, actor: Actor[Data], seat: int, move: object) -> None:
        """Make a move, if it is legal for a seat now.

        Any other is a `ValueError` that changes nothing, and whose text is safe to send to the
        seat. A fault in the game's own code is never a `ValueError`.

        Args:
            actor: The game that is being played.
            seat: Who makes the move.
            move: A `Move`, or one of the `moves` of a message.
        """
        seat, loop = self._seat(seat), run_of(actor).loop
        loop.require_outside_a_step("a move cannot be submitted")

        def vet_and_send() -> None:
            now = actor.snapshot()
            legal = _for_a_client(self.legal(now, seat))
            _send(actor, value_of(now), move_among(legal, move, run_of(actor).program))

        try:
            run_of(actor).refresh(actor)
            # As one call, so that no timer of the wall clock ends the turn between the two.
            run_of(actor).undo = ()  # a client's move is always atomic
            loop.do(actor, vet_and_send)
        except NotLegal:
            raise
        except ValueError as error:  # its text may quote what the seat must not see
            raise RuntimeError("the game's own code failed") from error
        finally:
            run_of(actor).choose_atomicity()

    def _seat(self, seat: int) -> int:
        if seat not in range(self._rules.players):
            raise ValueError(f"seats count from 0 to {self._rules.players - 1}, not {seat!r:.40}")
        return seat

    def play(self, bots: Sequence[Bot], *, seed: int | str) -> Snapshot[Data]:
        """Play one game by `seed`, with one of the `bots` in each seat, and return its end.

        An illegal move, or a game that is stuck short of a final state, is a `ValueError`.
        """
        referee, rng = Referee(self._rules), Random(f"{seed}")
        with referee.stepper.searching(referee.start), seeded(referee.dice(*bots), f"{seed}"):
            first = referee.stepper.own(referee.first(rng), for_users=True)
            end, _ = referee.play(first, _all_seated(bots), rng)
            return as_snapshot(referee.stepper.captured(end))

    def advance(self, actor: Actor[Data], bots: Sequence[Bot | None], rng: Random) -> None:
        """Play chance moves and bots, until the game is done or only people are on turn.

        Args:
            actor: The game that is being played.
            bots: One for each seat, with None for a person.
            rng: The source of chance moves, and of the bots' own generators.
        """
        run_of(actor).loop.require_outside_a_step("a game cannot be advanced")
        referee = Referee(self._rules)

        def make(value: Value, move: Move) -> Value:
            if move.trigger == TICK:
                actor.tick(move.payload)
            else:
                _send(actor, value, move)
            return referee.value_of(actor.snapshot())

        referee.play(referee.value_of(actor.snapshot()), bots, rng, make)

    def check(self) -> None:
        """Play at random, and raise `ValueError` with an example if the parts do not agree.

        What `imagine` gives must have the same view, seat on turn and legal moves. And `moves`,
        `turn`, `view` and `scores` must not change the data, since a search lends them its own.
        """
        referee, dreamer, dreams = Referee(self._rules), Referee(self._rules), Random(0)
        referee.require_fair_dice()

        def checked(value: Value | None) -> Any:
            if value and game < _GAMES_CHECKED_FOR_CHANGES:
                _check_nothing_changes(referee, value)
            return value

        def make(value: Value, move: Move) -> Any:
            for seat, _ in referee.legal_by_seat(value):
                if seat is not None:
                    _check_turn(referee, value, seat, dreamer, dreams)
            return checked(referee.after(value, move))

        bots = [lambda _view, moves, rng: rng.choice(moves)] * self._rules.players
        with referee.stepper.searching(referee.start), dreamer.stepper.searching(referee.start):
            for game in range(_GAMES_CHECKED):
                first = checked(referee.stepper.own(referee.first(rng := Random(game))))
                referee.scores(referee.play(first, bots, rng, make)[0])

    def match(
        self,
        bots: Sequence[Bot],
        *,
        games: int,
        seed: int | str,
        rotate: bool = True,
        executor: Executor | None = None,
        progress: Progress = True,
    ) -> Report:
        """Play many games, and return a `Report`. One that fails ends the match, with its error.

        Args:
            bots: One for each seat.
            games, seed, executor, progress: As for `simulate`.
            rotate: Whether each bot moves on by one seat after each game.
        """
        Referee(self._rules).require_fair_games()
        play = partial(_play_some, self._rules, _all_seated(bots), seed, rotate)
        return report_of(self._rules.machine.table, bots, play_all(play, games, executor, progress))


def rules_of(game: Game) -> Rules:
    if not isinstance(game, Game):
        raise TypeError(f"expected a Game, not {type(game).__name__}")
    return game._rules  # noqa: SLF001


def _send(actor: Actor, now: Value, move: Move) -> None:
    """Make a move in the live game. A card that it took from a snapshot becomes the real one."""
    live = set(map(id, now[1].capture.values())) if type(now[1]) is Captured else ()
    actor.send(*with_originals(move[:2], live))


def _for_a_client(moves: Iterable[Move]) -> list[Move]:
    """Leave out the moves that pass time, which only the server may make."""
    return [move for move in moves if move.trigger != TICK]


def _all_seated(bots: Sequence[Bot]) -> list[Bot]:
    if not all(map(callable, bots)):
        raise TypeError("each seat needs a bot; to wait for a person, use advance")
    return list(bots)


def _check_nothing_changes(referee: Referee, value: Value) -> None:
    stepper = referee.stepper
    if not stepper.is_own(value):
        return
    before = stepper.captured(value)

    def call(name: str, function: Callable[[Value], Any]) -> Any:
        result = function(value)
        if stepper.captured(value) != before:
            cause = "it must only read the data, or change a copy of its own"
            raise ValueError(f"{name} changed the data in {as_snapshot(before)!r:.300}; {cause}")
        return result

    if not (moves := call("moves", referee.moves)):
        call("scores", referee.scores)
    elif not are_chance_moves(moves):
        for seat in call("turn", referee.seats):
            call("view", partial(referee.captured_view, seat=seat))


def _check_turn(referee: Referee, value: Value, seat: int, dreamer: Referee, rng: Random) -> None:
    """Compare a real position with an imagined one. The `dreamer` holds the latter."""
    view = referee.captured_view(value, seat)
    if referee.rules.imagine is None:
        return
    dream = dreamer.stepper.own(dreamer.imagined(view, rng))
    parts: dict[str, Callable[[Referee, Value], object]] = {
        "seat on turn": lambda judge, now: seat if seat in judge.seats(now) else judge.seat(now),
        "view": lambda judge, now: judge.captured_view(now, seat),
        "set of legal moves": lambda judge, now: sorted(
            map(rough_text, keys_of(judge.legal(now, seat)))
        ),
    }
    for name, part in parts.items():
        if (imagined := part(dreamer, dream)) != (real := part(referee, value)):
            raise ValueError(
                f"for the view {view!r:.300}, imagine gave {as_snapshot(dream)!r}, whose {name} is "
                f"{imagined!r:.300}; in {as_snapshot(value)!r} it is {real!r:.300}"
            )


def _play_some(
    rules: Rules, bots: list[Bot], seed: int | str, rotate: bool, numbers: range
) -> list[Played]:
    referee = Referee(rules)
    at_the_start = rows_fired_on_entry(referee.stepper, referee.start)
    rows = Counter[int]()

    def make(value: Value, move: Move) -> Value | None:
        with referee.stepper.noting_rows() as fired:
            after = referee.after(value, move)
        rows.update(fired)
        return after

    def play_one(number: int) -> Played:
        nonlocal rows
        rng, shift = Random(f"{seed}/{number}"), number % len(bots) if rotate else 0
        with referee.stepper.noting_rows() as fired:
            first = referee.stepper.own(referee.first(rng), for_users=True)
        rows = Counter(fired or at_the_start)  # with a draw, each game makes its own start
        end, made = referee.play(first, bots[-shift:] + bots[:-shift], rng, make)
        return Played(referee.scores(end), shift, as_snapshot(end).state, len(made), rows)

    modules, played = referee.dice(*bots), []
    with referee.stepper.searching(referee.start):
        for number in numbers:
            try:
                with seeded(modules, f"{seed}/{number}"):
                    played.append(play_one(number))
            except Exception as error:
                add_note(error, f"In game {number + 1:,} of the match with the seed {seed!r}")
                raise
    return played
