"""The page lists a state's true ways in and out."""

import pytest

from fsm_games import Row, State, Table, pop, push, save_diagram

GUARD = Table(
    [State("alive", children=["patrol", "chase", "shielded"]), "stunned", "hurt", "dead"],
    [
        Row("see", "patrol", "chase", conditions="is_near"),
        Row("see", "patrol", "shielded"),
        Row("hit", "shielded", None),
        Row("hit", "alive", "hurt"),
        Row("heal", "hurt", "patrol"),
        Row("stun", "chase", push("stunned")),
        Row("wake", "stunned", pop()),
        Row("smite", "*", "dead"),
    ],
)


@pytest.fixture
def ways_of(open_page, tmp_path):
    def ways_of(state, **options):
        save_diagram(GUARD, tmp_path / "guard.html", **options)
        page = open_page(tmp_path / "guard.html")
        page.fill("#find", state)
        return [page.locator(f"#ways-{side} li").all_inner_texts() for side in ("in", "out")]

    return ways_of


def test_a_pop_is_a_way_out_of_one_state_and_into_the_one_that_it_resumes(ways_of):
    assert "wake → pop()" in ways_of("stunned")[1]
    assert "stunned wake resumes it, by pop()" in ways_of("chase")[0]


def test_being_initial_is_a_way_in(ways_of):
    assert "the start" in ways_of("alive")[0]
    assert "the initial state of alive" in ways_of("patrol")[0]


def test_rows_of_one_trigger_keep_their_order(ways_of):
    assert ways_of("patrol")[1][:2] == ["1. see [is_near] → chase", "2. see otherwise → shielded"]


def test_a_parents_row_that_the_child_always_overrides_is_no_way_out(ways_of):
    assert "hit → hurt from alive" in ways_of("patrol")[1]
    assert ways_of("shielded")[1] == ["smite → dead from any state"]


def test_a_row_from_anywhere_is_listed_once_and_as_that(ways_of):
    assert ways_of("dead")[0] == ["any state smite"]


def test_a_neighbour_in_a_focus_page_has_all_its_ways(ways_of):
    assert ways_of("chase", focus="stunned") == ways_of("chase")
