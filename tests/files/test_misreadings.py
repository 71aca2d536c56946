"""Files that could be read as something that their author did not mean."""

import re
import zipfile
from collections import deque

import pytest

from fsm_games import Machine, Row, Table, TableError, diagram, dump_table, load_table
from fsm_games._cli.main import main
from fsm_games._files import table_files

openpyxl = pytest.importorskip("openpyxl")
odfdo = pytest.importorskip("odfdo")

HEADER = ["trigger", "source", "dest", "conditions"]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(name, text):
    with open(name, "w", encoding="utf-8", newline="") as file:
        file.write(text)
    return name


def xlsx(lines, change=lambda sheet: None, edit=lambda xml: xml):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    change(book.active)
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("t.xlsx", "w") as edited:
        for name in plain.namelist():
            edited.writestr(name, edit(plain.read(name).decode()))
    return "t.xlsx"


def ods(dest, hidden_twin=False):
    cells = [[f"<table:table-cell><text:p>{each}</text:p></table:table-cell>" for each in line]
             for line in (HEADER, ["go", "a"])]  # fmt: skip
    rows = "".join(f"<table:table-row>{''.join(line)}{end}</table:table-row>"
                   for line, end in zip(cells, ["", dest], strict=True))  # fmt: skip
    document = odfdo.Document("spreadsheet")
    document.body.clear()
    for name in ["shown", "old"][: 1 + hidden_twin]:
        table = f'<table:table table:name="{name}">{rows}</table:table>'
        document.body.append(odfdo.Element.from_tag(table))
    if hidden_twin:
        document.set_table_displayed("old", False)
    document.save("t.ods")
    return "t.ods"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("go;a;b;gold > 1,500", "comma in a number"),
        ("go;a;b;1,5 < hp and alive", "comma in a number"),
        ("go;a;b;cooldown(1,5)", "comma in a number"),
        ("timeout(1,5);a;b;", "comma in a number"),
        ("go;a;b;5", "only a number"),
        ("go;a;#REF!;", "under 'dest' is a spreadsheet's error"),
        ("#N/A;a;b;", "under 'trigger' is a spreadsheet's error"),
        ('go;"a\nb";b;', "under 'source' has a line break"),
    ],
)
def test_a_cell_that_cannot_be_meant_is_named(line, cause):
    with pytest.raises(TableError, match=f"t.csv:2.*{cause}"):
        load_table(written("t.csv", f"{';'.join(HEADER)}\n{line}\n"))


def test_commas_that_are_meant_still_read():
    table = load_table(written("t.csv", f"{';'.join(HEADER)}\ngo;1,2;3;n in (1,2), n > 1, 2 < n"))
    assert table.transitions[0].conditions == ("n in (1,2)", "n > 1", "2 < n")


def test_a_number_is_no_guard_in_yaml_either():
    text = "states: [a]\ntransitions:\n- {trigger: go, source: a, dest: a, conditions: [n > 1,500]}"
    with pytest.raises(TableError, match="'500' under conditions is only a number"):
        load_table(written("t.yaml", text))


def test_a_row_above_the_header_is_no_title():
    body = "trigger,source,dest\nback,b,a\n"
    assert len(load_table(written("t.csv", f"Quest,draft,2\n{body}")).transitions) == 1
    with pytest.raises(TableError, match="t.csv:1: this looks like a row"):
        load_table(written("t.csv", f"go,a,b\n{body}"))


def test_a_header_merged_over_two_rows_is_one_header():
    def merge(sheet):
        for column in "ABC":
            sheet.merge_cells(f"{column}1:{column}2")

    lines = [[*HEADER[:3], "Callbacks"], [None, None, None, "conditions"], ["go", "a", "b", "ok"]]
    assert load_table(xlsx(lines, merge)).transitions == (Row("go", "a", "b", conditions="ok"),)


@pytest.mark.parametrize("cell", ["><f>X1</f><v>0</v>", ' t="str"><f>X1</f>'])
def test_an_xlsx_formula_that_was_never_calculated_is_named(cell):
    def edit(xml):
        return re.sub(r'<c r="C2".*?</c>', f'<c r="C2"{cell}</c>', xml)

    with pytest.raises(TableError, match="cell C2: its formula has no saved result"):
        load_table(xlsx([HEADER, ["go", "a", "=X1"]], edit=edit))


def test_an_escaped_line_break_is_a_line_break():
    with pytest.raises(TableError, match="line break"):
        load_table(xlsx([HEADER, ["go", "a", "b_x000D_c"]]))


@pytest.mark.parametrize(
    ("value", "shape", "shown"), [(-7, "000", "-007"), (2.5, "0", "3"), (0.05, "00%", "05%")]
)
def test_plain_number_formats_are_applied(value, shape, shown):
    def change(sheet):
        sheet["C2"].number_format = shape

    assert load_table(xlsx([HEADER, ["go", "a", value]], change)).transitions[0].dest == shown


@pytest.mark.parametrize(
    ("cell", "dest"),
    [
        ('><text:p><text:a xlink:href="#S.A3">b</text:a></text:p>', "b"),
        (' office:value-type="float" office:value="10.0">', "10"),
        (' office:value-type="string" office:string-value="b">', "b"),
    ],
)
def test_an_ods_cell_reads_as_its_value(cell, dest):
    table = load_table(ods(f"<table:table-cell{cell}</table:table-cell>", hidden_twin=True))
    assert table.transitions[0].dest == dest


def test_an_ods_formula_with_no_result_is_named():
    with pytest.raises(TableError, match="cell C2: its formula has no saved result"):
        load_table(ods('<table:table-cell table:formula="of:=[.X1]"/>'))


def test_too_many_rows_are_refused_before_they_are_read(monkeypatch):
    monkeypatch.setattr(table_files, "MAX_ROWS", 2)
    assert load_table(xlsx([["Title"], HEADER, *[["go", "a", "b"]] * 2]))
    with pytest.raises(TableError, match=r"\]: a table holds at most 2 rows"):
        load_table(xlsx([HEADER, *[["go", "a", "#REF!"]] * 3]))


def test_files_that_double_each_other_are_refused_before_any_is_built(monkeypatch):
    written("0.yaml", "states: [a]\ntransitions: []")
    for n in range(1, 25):
        states = [f"{{name: {name}, table: {n - 1}.yaml}}" for name in "ab"]
        written(f"{n}.yaml", f"states: [{', '.join(states)}]\ntransitions: []")
    monkeypatch.setattr(table_files, "Table", None)
    with pytest.raises(TableError, match="at most 100,000 states"):
        load_table("24.yaml")


@pytest.mark.parametrize("value", [{"a": 1}, "text", [1]])
def test_the_meta_key_that_yaml_merges_by_is_kept(value):
    table = Table(["a"], [Row("go", "a", None, meta={"<<": value})])
    assert list(load_table(written("t.yaml", dump_table(table))).transitions[0].meta) == ["<<"]


@pytest.mark.parametrize("kind", [list, tuple, set, deque])
def test_a_written_list_fits_the_collection_that_the_data_has(kind):
    class Hero:
        def __init__(self):
            self.bag = kind([1])

    rows = [
        Row("drop", "a", None, conditions="bag == [1]", after="bag = []"),
        Row("rest", "a", None, conditions="bag == []", unless="bag != []"),
    ]
    hero = Machine(Table(["a"], rows), Hero).start(Hero())
    assert not hero.send("rest") and hero.send("drop") and hero.send("rest")
    assert type(hero.data.bag) is kind


def test_explore_does_not_take_a_runaway_for_its_own_limit(capsys):
    text = "data: {n: 0}\nstates: [a, b]\ntransitions:\n- [go, a, b]\n"
    written("t.yaml", text + "- {trigger: always(), source: b, dest: b, conditions: n == 0}")
    assert main(["explore", "t.yaml"]) == 1
    assert "always() rows fired" in capsys.readouterr().err


def test_a_mermaid_title_is_not_markdown():
    title = diagram(Table(["a"], [], name=r"_x_ a_b \n"), format="mmd").splitlines()[1]
    assert title == 'title: "&#95;x&#95; a_b &#92;n"'


DOOR = Table(["shut", "ajar"], [Row("open", "shut", "ajar", conditions="gold > 1")])


def read_sheet(tmp_path, text, **options):
    (file := tmp_path / "t.csv").write_text(text, "utf-8")
    return load_table(file, **options)


@pytest.mark.parametrize(
    "text",
    [
        "Event,From,To,Guard\nopen,shut,ajar,gold > 1",
        "trigger,source,dest,Only if\nopen,shut,ajar,gold > 1",
        "Current state,Event,Next_state,Condition\n# Doors, and gates\nshut,open,ajar,gold > 1",
        "trigger,source,dest,conditions,Event\n#shut,ajar,shut\nopen,shut,ajar,gold > 1,Easter",
        "id,trigger,source,dest,conditions\n#1,open,shut,ajar,gold > 1",
        "trigger,source,dest,conditions\n# Doors\nTrigger,Source,Dest\nopen,shut,ajar,gold > 1",
        "trigger,source,dest\n# Doors\nFrom,To,Event,If\nshut,ajar,open,gold > 1",
    ],
)
def test_the_usual_headings_comments_and_a_second_header_are_understood(tmp_path, text):
    assert read_sheet(tmp_path, text) == DOOR


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("trigger,source,dest,Price\nbuy,a,b,gold >= 10", "'Price' holds rules"),
        ("trigger,source,dest,Then\nbuy,a,b,gold -= 10", "'Then' holds rules"),
        ("trigger,source,dest,Action\nbuy,a,b,ring", "'Action' may hold"),
        ("trigger,source,dest,conditions,Only if\nbuy,a,b,,is_rich", "did you mean 'conditions'"),
        ("Event,From,State,To\nbuy,a,a,b", "doubled: 'From', 'State'"),
        ("trigger,source,dest\nTimeout 2s,a,b", r"write timeout\(2\)"),
        ("trigger,source,dest\nAlways,a,b", r"write always\(\)"),
        ("trigger,source,dest\nDOORS\ngo,a,b", "start it with #"),
    ],
)
def test_a_sheet_that_may_mean_more_is_refused(tmp_path, text, cause):
    with pytest.raises(TableError, match=cause):
        read_sheet(tmp_path, text)


def test_a_cell_may_list_triggers_and_a_named_column_may_hold_anything(tmp_path):
    text = 'trigger,source,dest,Action,Text\n"open, push",a,b,x = 1,<b>Go</b> in -> out'
    rows = read_sheet(tmp_path, text, columns={"Action": "meta"}).transitions
    assert [(row.trigger, row.meta["Action"]) for row in rows] == [
        ("open", "x = 1"),
        ("push", "x = 1"),
    ]


def test_yaml_never_drops_an_exclamation_mark(tmp_path):
    text = "states: [a]\ntransitions:\n- trigger: go\n  source: a\n  dest: a\n  conditions: ! armed"
    (file := tmp_path / "t.yaml").write_text(text)
    with pytest.raises(TableError, match="t.yaml:6.*write not"):
        load_table(file)
