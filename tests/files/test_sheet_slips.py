"""Sheets as designers type them: no rule is dropped, and no slip is read to the letter."""

import pytest

from fsm_games import Machine, TableError, load_table


class Door:
    has_key, is_oiled, gold, job = False, True, 5, "smith"


@pytest.fixture
def door(tmp_path):
    def start(text, **options):
        (tmp_path / "door.csv").write_text(text, "utf-8")
        return Machine(load_table(tmp_path / "door.csv", **options), Door).start(Door())

    return start


@pytest.mark.parametrize(
    "headings", ["Requires,", "NEEDS,", "Needs,Only if", "Requires,conditions"]
)
def test_a_column_of_requirements_holds_guards(door, headings):
    other = "" if headings.endswith(",") else "is_oiled"
    assert not door(f"Event,From,NewState,{headings}\nopen,shut,ajar,has_key,{other}\n").send(
        "open"
    )


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Cost", "9"),
        ("GoldCost", "9"),
        ("Chance %", "0"),
        ("Enabled", "no"),
        ("Lock", "not has_key"),
    ],
)
def test_a_column_that_reads_as_a_rule_is_an_error_until_it_is_named(door, heading, cell):
    text = f"trigger,source,dest,{heading}\nopen,shut,ajar,{cell}\nclose,ajar,shut,\n"
    with pytest.raises(TableError, match=f"{heading}=meta.*columns="):
        door(text)
    assert door(text, columns={heading: "meta"}).send("open")


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("knock,shut,-,,", "leave the cell empty"),
        ("knock,shut,None,,", "leave the cell empty"),
        ("pay,shut,,,gold =- 5", "write 'gold -= 5'"),
        ("pay,shut,,,gold=+5", "write 'gold \\+= 5'"),
        ("ask,shut,,job == 'cook' or 'thief',", r"write job in \('cook', 'thief'\)"),
        ("ask,shut,,has_key and not (gold == 1 or 2 or 3),", r"write gold in \(1, 2"),
        ("Open,ajar,shut,,", "'Open' looks like the trigger 'open'"),
    ],
)
def test_a_slip_is_an_error_with_the_likely_spelling(door, row, says):
    with pytest.raises(TableError, match=rf"door\.csv:3: .*{says}"):
        door(f"trigger,source,dest,conditions,update\nopen,shut,ajar,,\n{row}\n")


def test_what_only_looks_like_a_slip_still_opens(door):
    rows = [
        "a,shut,none,(gold or 1) > 2,gold = -5,gold,",
        "A,none,shut,job == 'cook' or has_key,gold=-5,the smith,",
        "b,none,final(null),,,a guard,",
    ]
    actor = door("\n".join(["trigger,source,dest,conditions,update,Speaker,Cost", *rows]))
    assert actor.send("a") and (actor.state, actor.data.gold) == ("none", -5)


def test_a_file_of_sismic_is_named_as_that(tmp_path):
    (path := tmp_path / "lift.yaml").write_text(
        "statechart:\n  name: lift\n  root state: {name: a}"
    )
    with pytest.raises(TableError, match="sismic"):
        load_table(path)
