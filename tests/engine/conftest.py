import pytest
import transitions

from fsm_games import Machine


@pytest.fixture(autouse=True, params=[transitions.Machine, "compiled"], ids=["stock", "compiled"])
def runner(request, monkeypatch):
    """Every test in this folder runs on both runners, in worlds too."""
    monkeypatch.setitem(Machine.__init__.__kwdefaults__, "runner", request.param)
    for name, value in vars(request.module).copy().items():
        if isinstance(value, Machine):
            monkeypatch.setattr(request.module, name, Machine(value.table, value.data_type))
    return request.param
