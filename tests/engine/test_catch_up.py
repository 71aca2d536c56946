"""`Actor.catch_up`, for the time that a server was down."""

import pytest

from fsm_games import Machine, Row, State, Table, timeout


async def work(data): ...


pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
CHARGING = State("charging", task=work, children=["asking", "waiting"])
ORDER = Machine(
    Table(
        [
            State(
                "live",
                parallel=[
                    State("payment", children=["cart", CHARGING]),
                    State("stock", children=["reserved", "released"]),
                ],
            ),
            State("expired", final=True),
        ],
        [
            Row(timeout(100), "cart", "charging"),
            Row(timeout(30), "charging", "cart"),
            Row(timeout(5), "asking", "waiting"),
            Row(timeout(500), "reserved", "released"),
            Row(timeout(1000), "live", "expired"),
        ],
    )
)


def test_timers_around_and_beside_a_cut_off_task_run_on_and_its_own_start_afresh():
    actor = ORDER.resume(ORDER.at("charging"))
    actor.tick(3)
    assert actor.catch_up(597) == 0 and actor.states == ("asking", "released")
    assert [actor.time_left(state) for state in ("asking", "charging", "live")] == [5, 30, 400]
    assert actor.catch_up(1e6) == 0 and actor.state == "expired"


@pytest.mark.parametrize(("speed", "left"), [(1, 150), (0.5, 50), (0.1, 0), (0, 0)])
def test_it_stops_on_entering_a_task_and_returns_the_rest(speed, left):
    actor = ORDER.start()
    actor.speed = speed
    assert actor.catch_up(250) == left and actor.is_in("charging") == bool(left)
