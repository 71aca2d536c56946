"""A machine whose table lives in a file, where a designer can change it."""

from dataclasses import dataclass
from pathlib import Path

from fsm_games import Machine, load_table


@dataclass(frozen=True)
class Sentry:
    noises_heard: int = 0

    def is_jumpy(self) -> bool:
        return self.noises_heard >= 2

    def grow_suspicious(self) -> "Sentry":
        return Sentry(self.noises_heard + 1)


SENTRY = Machine(load_table(Path(__file__).with_name("sentry.yaml")), Sentry)
