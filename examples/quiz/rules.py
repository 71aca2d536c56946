from dataclasses import dataclass, replace

from fsm_games import Machine

from .table import QUIZ_TABLE

MOST_PLAYERS = 20
QUESTIONS = (
    ("What is 6 times 7?", "42"),
    ("How many sides has a hexagon?", "6"),
    ("Which planet is nearest to the sun?", "mercury"),
    ("What is the chemical symbol for gold?", "au"),
    ("How many squares has a chessboard?", "64"),
)


@dataclass(frozen=True)
class Room:
    name: str = "room"
    seconds: float = 20  # for each question
    round: int = 0
    players: tuple[str, ...] = ()  # all who have joined; they keep their points if they drop out
    present: frozenset[str] = frozenset()
    answered: frozenset[str] = frozenset()  # in this round
    points: tuple[str, ...] = ()  # a name for each point

    @property
    def question(self) -> str:
        return QUESTIONS[self.round][0]

    @property
    def solution(self) -> str:
        return QUESTIONS[self.round][1]

    # Guards

    def may_join(self, name: str) -> bool:
        return self.why_not_join(name) is None

    def why_not_join(self, name: str) -> str | None:
        if name in self.present:
            return f"{name} is here already."
        is_full = name not in self.players and len(self.players) >= MOST_PLAYERS
        return "The room is full." if is_full else None

    def has_answered(self, name: str) -> bool:
        return name in self.answered

    def all_have_answered(self) -> bool:
        return bool(self.present) and self.present <= self.answered

    def has_more(self) -> bool:
        return self.round + 1 < len(QUESTIONS)

    # Updates

    def join(self, name: str) -> "Room":
        players = self.players if name in self.players else (*self.players, name)
        return replace(self, players=players, present=self.present | {name})

    def leave(self, *names: str) -> "Room":
        return replace(self, present=self.present.difference(names))

    def answer(self, name: str, text: str) -> "Room":
        point = (name,) if text.casefold() == self.solution else ()
        return replace(self, answered=self.answered | {name}, points=self.points + point)

    def next_round(self) -> "Room":
        return replace(self, round=self.round + 1, answered=frozenset())


QUIZ = Machine(QUIZ_TABLE, Room)
