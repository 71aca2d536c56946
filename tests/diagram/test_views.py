import re
from datetime import timedelta

import pytest

from crowded_tables import KNIGHT
from drawings import texts
from fsm_games import Row, State, Table, diagram, dump_table, save_diagram, timeout

OLD = Table(["a", "b", "attic"], [["go", "a", "b"], ["climb", "b", "attic"], ["back", "b", "a"]])
NEW = Table(
    ["a", "b", "cellar"],
    [["go", "a", "b"], ["dig", "b", "cellar"], Row("back", "b", "a", conditions="is_tired")],
)


def words(text):
    return set(re.findall(r"\w+", text))


@pytest.mark.parametrize("format", ["dot", "mmd", "md"])
def test_focus_shows_every_way_in_and_out_and_nothing_else(format):
    shown = words(diagram(KNIGHT, format, focus="roll"))
    assert {"dodge", "guard", "crouch", "slash", "no_floor", "flinch"} <= shown
    assert shown.isdisjoint({"swim", "parry", "glide", "splash"})


def test_depth_closes_boxes_and_joins_their_rows():
    shown = texts(KNIGHT, depth=1)
    assert "ground …" in shown and "sprint" not in words(" ".join(shown))


def test_since_marks_by_sign_as_well_as_by_colour():
    shown = set(texts(NEW, since=OLD))
    assert {"+ cellar", "+ dig", "− attic", "− climb", "go"} <= shown
    assert any(text.startswith("~ back") for text in shown)


def test_detail_direction_and_theme():
    assert "is_tired" not in diagram(NEW, detail="triggers")
    assert "rankdir=LR" in diagram(NEW, direction="right") and "rankdir" not in diagram(NEW)
    assert "#ffffff" not in diagram(NEW, "svg", theme="dark")


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ({"focus": "rol"}, "roll"),
        ({"depth": 0}, "from 1"),
        ({"direction": "left"}, "direction"),
        ({"format": "md", "theme": "dark"}, "theme"),
    ],
)
def test_a_bad_option_is_named(view, message):
    with pytest.raises(ValueError, match=message):
        diagram(KNIGHT, **view)


@pytest.mark.parametrize("format", ["dot", "mmd", "svg", "html"])
def test_a_colour_or_a_label_stays_text(format):
    meta = {"label": "<b>x</b>", "color": '"><evil/> ; click'}
    drawn = diagram(Table([State("a", meta=meta)], [Row("go", "a", "a", meta=meta)]), format)
    assert "<evil" not in drawn and "<b>x" not in drawn


def test_a_long_length_is_in_its_unit():
    assert "timeout(30 d)" in texts(Table(["a"], [Row(timeout(timedelta(days=30)), "a", "a")]))


def test_two_pictures_on_one_page_share_no_id():
    old, new = (set(re.findall(r' id="(.*?)"', diagram(each, "svg"))) for each in (OLD, NEW))
    assert old and old.isdisjoint(new)


@pytest.mark.parametrize("ending", ["mmd", "svg", "html"])
def test_check_tells_a_stale_file_and_writes_nothing(cli, tmp_path, ending):
    table, picture = tmp_path / "t.json", tmp_path / f"t.{ending}"
    command = ("diagram", str(table), "-o", str(picture))
    table.write_text(dump_table(OLD, "json"))
    assert cli(*command, "--check").status == 1 and not picture.exists()
    assert cli(*command).status == cli(*command, "--check").status == 0
    before = picture.read_bytes()
    table.write_text(dump_table(NEW, "json"))
    assert cli(*command, "--check").status == 1 and picture.read_bytes() == before


def test_check_passes_an_svg_that_another_graphviz_drew(cli, tmp_path, monkeypatch):
    pytest.importorskip("pygraphviz")
    command = ("diagram", "monster", "-o", str(tmp_path / "x.svg"))
    cli(*command)
    monkeypatch.setenv("PATH", "")
    assert cli(*command, "--check").status == 0
    assert "cannot tell" in cli("diagram", "monster", "-o", "x.png", "--check").err


def test_a_writable_file_is_written_in_a_folder_that_is_not(tmp_path, monkeypatch):
    (path := tmp_path / "a.mmd").write_text("old")
    monkeypatch.setattr("os.access", lambda *_: False)  # root may write in any folder
    monkeypatch.setattr("os.replace", None)
    save_diagram(Table(["a"], []), path)
    assert "s_a" in path.read_text()
