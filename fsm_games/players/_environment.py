"""A game as PettingZoo knows one."""

import copy
from collections.abc import Callable
from random import Random
from typing import Any

import numpy
from gymnasium import spaces
from pettingzoo import AECEnv

from .._core.step.run import Value
from .._runtime.snapshot import as_snapshot
from ..analysis._moves import Move, index_of
from ._referee import Referee, Rules


class Environment(AECEnv):  # type: ignore[misc]
    def __init__(
        self, rules: Rules, actions: list[Move], observe: Callable[[Any], Any], space: Any
    ) -> None:
        super().__init__()
        self._referee, self._actions, self._observe = Referee(rules), actions, observe
        self._rng = Random()
        self._value = self._referee.start
        self._legal: list[Any] = []
        name = rules.machine.table.name or "game"
        self.metadata = {"name": name, "render_modes": ["ansi"], "is_parallelizable": False}
        self.render_mode = "ansi"
        self.possible_agents = [f"player_{seat}" for seat in range(rules.players)]
        both = spaces.Dict(
            observation=space, action_mask=spaces.Box(0, 1, (len(actions),), numpy.int8)
        )
        self.observation_spaces = {agent: copy.deepcopy(both) for agent in self.possible_agents}
        self.action_spaces: dict[str, Any] = {
            agent: spaces.Discrete(len(actions)) for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: object = None) -> None:
        if seed is not None:
            self._rng = Random(int(seed))
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, Any] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[0]
        self._go_on_from(self._referee.first(self._rng))

    def step(self, action: Any) -> None:
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if action not in self._legal:
            raise ValueError(
                f"the action {action!r} is not legal now; the mask allows {self._legal}"
            )
        self._go_on_from(self._referee.after(self._value, self._actions[action]) or self._value)

    def _go_on_from(self, value: Value) -> None:
        referee = self._referee
        self._value = value = referee.play(value, [None] * referee.rules.players, self._rng)[0]
        seat, legal = next(referee.legal_by_seat(value), (None, []))
        self._legal = [index_of(move, self._actions) for move in legal]
        if None in self._legal:
            move = legal[self._legal.index(None)]
            raise ValueError(f"{move!r} is legal in {as_snapshot(value)!r}, but not in actions")
        if seat is not None:
            self.agent_selection = self.possible_agents[seat]
        else:
            self.rewards = dict(zip(self.possible_agents, referee.scores(value), strict=True))
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()

    def observe(self, agent: str) -> dict[str, Any]:
        mask = numpy.zeros(len(self._actions), numpy.int8)
        if agent == self.agent_selection:
            mask[self._legal] = 1
        view = self._referee.view(self._value, self.possible_agents.index(agent))
        return {"observation": self._observe(view), "action_mask": mask}

    def render(self) -> str:
        return repr(as_snapshot(self._value))

    def close(self) -> None:
        """It holds nothing that needs closing."""
