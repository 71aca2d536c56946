import html
import re
import shutil
import sys

import pytest
from markdown_it import MarkdownIt

from drawings import texts
from fsm_games import Machine, RenderError, Row, State, Table, diagram, save_diagram
from helpers import BUNDLED, ROOT, final, regions

ODD = [
    "a:b",
    'say "hi"',
    "<b>x</b>",
    "back\\N\\n\\",
    "&amp; &#65; &",
    "공격",
    "{a|b}",
    "*x* _y_ `z` [l](u)",
    "www.x.org",
    "%%; -->",
]
ODD_TABLE = Table(
    [State("<p>", children=ODD)],
    [Row(name, name, other) for name, other in zip(ODD, ODD[1:] + ODD[:1], strict=True)],
    name="<t> & \\G",
)
RICH = Table(
    [
        regions(x=[State("a", on_enter="wake", on_exit="yawn"), "b"], y=["c"]),
        State("menu", defer="hit"),
        final("z"),
    ],
    [
        Row("hit", "a", "b", conditions="weak", unless="safe", update="hurt"),
        Row("hit", "a", None, after=lambda data: None),
        Row("timeout(2)", "b", "deep_history(both)"),
        Row("reset", "both", "="),
        Row("skip", "x", "b"),
        Row("esc", "both", "push(menu)"),
        Row("esc", "menu", "pop()"),
        Row("back", "menu", "history(x)"),
        Row("quit", "*", "z"),
    ],
)


@pytest.fixture(params=["dot", "pygraphviz"])
def renderer(request, monkeypatch):
    if request.param == "pygraphviz":
        pytest.importorskip("pygraphviz")
        monkeypatch.setenv("PATH", "")
    elif not shutil.which("dot"):
        pytest.skip("dot is not on PATH")


def test_any_name_comes_out_as_typed(renderer):
    assert sorted(texts(ODD_TABLE)) == sorted([*ODD, *ODD, "<p>", "<t> & \\G"])


def test_a_row_between_two_regions_is_not_lost(renderer):
    states = [State("p", parallel=["a", State("x", children=["b", "c"]), "d"])]
    assert "across" in texts(Table(states, [["across", "a", "d"], ["go", "b", "c"]]))


def test_control_characters_are_spelt_out(renderer):
    assert texts(Table(["a\n\0\x1b"], [])) == ["a\\n\\x00\\x1b"]


def test_the_picture_shows_every_kind_of_row(renderer):
    assert set(texts(RICH)) >= {
        *("1. hit", "[weak and not safe]", "/ hurt", "2. hit / λ", "entry / wake", "exit / yawn"),
        *("defer / hit", "timeout(2)", "push", "pop", "H", "H*", "any state", "any in x", "reset"),
    }
    assert all(
        part in diagram(RICH)
        for part in (
            "lhead=cluster_s_both",
            "ltail=cluster_s_both",
            "dashed,filled",
            "peripheries=2",
        )
    )


@pytest.mark.parametrize(
    ("ending", "start"),
    [("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml"), ("html", b"<!doctype")],
)
def test_a_file_takes_its_format_from_its_ending(renderer, tmp_path, ending, start):
    save_diagram(RICH, tmp_path / f"x.{ending}")
    assert (tmp_path / f"x.{ending}").read_bytes().startswith(start)


def test_without_graphviz_text_formats_work_and_images_say_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert all("menu" in diagram(RICH, form) for form in ("dot", "mmd", "md"))
    assert "menu" in RICH._repr_mimebundle_()["text/markdown"]
    with pytest.raises(RenderError, match="`render` extra"):
        save_diagram(RICH, tmp_path / "x.png")
    assert not list(tmp_path.iterdir())


def test_markdown_keeps_names_as_text():
    page = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(diagram(ODD_TABLE, "md"))
    )
    assert {html.unescape(cell) for cell in re.findall(r"<td>([^<]*)</td>", page)} >= set(ODD)


def test_mermaid_keeps_names_as_text():
    labels = re.findall(
        r'^ *state "([^"<>{}`*%:]*)" as s_\w+$', diagram(ODD_TABLE, "mmd"), re.MULTILINE
    )
    assert [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels] == ODD


def test_mermaid_has_regions_marks_and_labels():
    lines = [line.strip() for line in diagram(RICH, "mmd").splitlines()]
    assert {
        "--",
        "[*] --> s_both",
        "s_z --> [*]",
        "s_both --> s_menu : esc (push)",
        "s_a : entry / wake",
    } <= set(lines)


def test_jupyter_shows_a_table_and_an_actor_with_its_active_states(renderer):
    machine = Machine(Table([regions(x=["a", "b"], y=["c"])], []))
    subjects = (machine.table, machine, machine.start(), machine.initial())
    lit = [subject._repr_mimebundle_()["image/svg+xml"].count("#ffd966") for subject in subjects]
    assert lit == [0, 0, 2, 2]


def test_an_unknown_format_or_subject_is_explained():
    with pytest.raises(ValueError, match="must end in"):
        save_diagram(RICH, "x.gif")
    with pytest.raises(TypeError, match="track"):
        diagram("monster")


@pytest.mark.parametrize("name", BUNDLED)
def test_the_diagrams_folder_is_not_stale(name):
    stored = (ROOT / "diagrams" / f"{name}.dot").read_text("utf-8")
    assert stored == diagram(BUNDLED[name].load()), "run: python diagrams/make.py"


def test_mermaid_gets_no_arrow_that_it_would_hide():
    table = Table(
        [State("p", children=["a", "b"])],
        [["x", "a", "="], ["y", "a", "="], ["in", "p", "b"], ["up", "b", "p"]],
    )
    arrows = [line.strip() for line in diagram(table, "mmd").splitlines() if " : " in line]
    assert arrows == ["s_a --> s_a : x<br>y", "s_p__any --> s_b : in", "s_b --> s_p__again : up"]
