import io
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings

from fsm_games._cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    phases=[Phase.explicit, Phase.generate],  # most draw only a seed, which does not shrink
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=2000)
settings.load_profile("seeded")


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run the command in an empty folder, with `stdin` piped in."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as leaving:
            status = leaving.code
            if isinstance(status, str):
                print(status, file=sys.stderr)
                status = 1
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def low_limits(monkeypatch):
    """Random tables often run away; stop them sooner."""
    monkeypatch.setattr("fsm_games._core.step.run.MAX_ALWAYS_ROUNDS", 40)
