from dataclasses import dataclass, replace

from fsm_games import Machine

from .board import DIRECTIONS, Board
from .table import BRIDGE_TABLE

TOOL_POINTS = {"P": 1, "H": 2, "S": 3}
PLACE_POINTS = {1: 7, 2: 3, 3: 1}


class BadRoute(ValueError):
    pass


@dataclass(frozen=True)
class Player:
    name: str
    is_bot: bool = False
    position: int = 0
    bridge_cards: int = 0
    tools: str = ""
    place: int | None = None

    def __post_init__(self) -> None:
        if not self.name.isprintable():  # an edited save could hold anything
            raise ValueError(f"the name {self.name!r} cannot be printed")

    @property
    def score(self) -> int:
        return sum(TOOL_POINTS[tool] for tool in self.tools) + PLACE_POINTS.get(self.place or 0, 0)


@dataclass(frozen=True)
class Race:
    board: Board
    players: tuple[Player, ...]
    tools_in_passing: bool = False
    seed: int = 0  # with `rolls`, it gives a resumed save the same dice to come
    rolls: int = 0
    turn: int = 0
    steps: int = 0

    @property
    def player(self) -> Player:
        return self.players[self.turn]

    @property
    def finishers(self) -> int:
        return sum(player.place is not None for player in self.players)

    def winners(self) -> list[Player]:
        best = max(player.score for player in self.players)
        return [player for player in self.players if player.score == best]

    # Guards

    def one_is_left(self) -> bool:
        return self.finishers == len(self.players) - 1

    def may_walk(self, route: str) -> bool:
        return self.why_not_walk(route) is None

    def why_not_walk(self, route: str) -> str | None:
        try:
            self.walk(route)
        except BadRoute as fault:
            return str(fault)
        return None

    # Updates

    def rest(self) -> "Race":
        return self._with(replace(self.player, bridge_cards=max(0, self.player.bridge_cards - 1)))

    def roll(self, die: int) -> "Race":
        return replace(self, rolls=self.rolls + 1, steps=max(0, die - self.player.bridge_cards))

    def walk(self, route: str) -> "Race":
        route = route.upper()
        if not set(route) <= set(DIRECTIONS):
            raise BadRoute("A route is made of the letters U, D, L and R.")
        if len(route) != self.steps:
            raise BadRoute(f"That is {len(route)} steps, and the roll allows exactly {self.steps}.")
        player = self.player
        for number, letter in enumerate(route, 1):
            player = self._step(player, number, letter)
            if player.place:
                break  # spare steps are dropped
        return replace(self._with(player), steps=0)

    def next_player(self) -> "Race":
        seats = len(self.players)
        following = ((self.turn + offset) % seats for offset in range(1, seats))
        return replace(self, turn=next(seat for seat in following if not self.players[seat].place))

    def _step(self, player: Player, number: int, letter: str) -> Player:
        exits = self.board.exits(player.position)
        if letter not in exits:
            raise BadRoute(f"Step {number} cannot go {letter}; the ways on are {', '.join(exits)}.")
        target = exits[letter]
        if target < player.position and self.finishers:
            raise BadRoute(f"Step {number} goes backward, and someone has finished.")
        crosses = letter == "R" and player.position in self.board.bridges
        kind = self.board.cells[target].kind
        collects = kind in TOOL_POINTS and (self.tools_in_passing or number == self.steps)
        return replace(
            player,
            position=target,
            bridge_cards=player.bridge_cards + crosses,
            tools=player.tools + (kind if collects else ""),
            place=self.finishers + 1 if target == len(self.board.cells) - 1 else None,
        )

    def _with(self, player: Player) -> "Race":
        players = (*self.players[: self.turn], player, *self.players[self.turn + 1 :])
        return replace(self, players=players)


BRIDGE = Machine(BRIDGE_TABLE, Race)
