import sys
import zipfile

import pytest

from fsm_games import Row, Table, load_table
from helpers import errors_of, final

openpyxl = pytest.importorskip("openpyxl")
odfdo = pytest.importorskip("odfdo")

HEADER = [None, " Trigger", "SOURCE", "dest", "conditions"]
LINES = [
    ["Lift"],
    [],
    HEADER,
    [None, "up", 10, 11.5, "is_on"],
    [],
    [None, "stop", 11.5, "final(off)"],
]
LIFT = Table(
    ["10", "11.5", final("off")],
    [Row("up", "10", "11.5", conditions="is_on"), ["stop", "11.5", "off"]],
)


def write_xlsx(path, sheets, merge=None, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    if merge:
        sheet.merge_cells(merge)
    change(sheet)
    book.save(path)


def write_ods(path, sheets, merge=None):
    document = odfdo.Document("spreadsheet")
    document.body.clear()
    for name, lines in sheets.items():
        table = odfdo.Table(name)
        table.set_values([line or [None] for line in lines])
        if merge:
            table.set_span(merge)
        document.body.append(table)
    document.save(path)


@pytest.fixture(params=["xlsx", "ods"])
def workbook(request, tmp_path):
    def write(sheets, **options):
        path = tmp_path / f"book.{request.param}"
        {"xlsx": write_xlsx, "ods": write_ods}[request.param](path, sheets, **options)
        return path

    return write


def test_a_title_gaps_any_case_and_numbers_read_as_they_are_shown(workbook):
    assert load_table(workbook({"Notes": [["a source of doubt"]], "Lift": LINES})) == LIFT


def test_an_error_names_the_sheet_and_the_row(workbook):
    [error] = errors_of(load_table, workbook({"Lift": [*LINES, [None, "go"]]}))
    assert error.count("[Lift]:7: the source must be filled in")


def test_two_tables_in_a_workbook_need_a_choice(workbook):
    path = workbook({"Draft": [HEADER, [None, "x", "y"]], "Lift": LINES})
    assert "'Draft', 'Lift' each hold a table" in errors_of(load_table, path)[0]
    assert (
        load_table(path, sheet="Lift") == LIFT
        and "no sheet 'x'" in errors_of(load_table, path, sheet="x")[0]
    )


def test_a_guard_merged_over_rows_stands_in_each(workbook):
    lines = [HEADER, [None, "a", "s", None, "is_on"], [None, "b", "s"], [None, "c", "s"]]
    table = load_table(workbook({"T": lines}, merge="E2:E3"))
    assert [row.conditions for row in table.transitions] == [("is_on",), ("is_on",), ()]


def test_a_workbook_that_unpacks_too_large_or_has_too_many_cells_is_refused(workbook, monkeypatch):
    path = workbook({"Lift": LINES})
    with monkeypatch.context() as patch:
        patch.setattr("fsm_games._files.workbooks.MAX_VALUES", 8)
        assert "more than 8 cells" in errors_of(load_table, path)[0]
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("padding", bytes(65 * 2**20))
    assert "unpacked, it is larger" in errors_of(load_table, path)[0]


def test_without_the_extra_it_says_how_to_install_it(workbook, monkeypatch):
    path = workbook({"Lift": LINES})
    for name in ("openpyxl.reader.excel", "odfdo"):
        monkeypatch.setitem(sys.modules, name, None)
    assert "`sheets` extra" in errors_of(load_table, path)[0]


def test_number_formats_count_and_a_formula_with_no_result_is_no_empty_cell(tmp_path):
    def pad(sheet):
        sheet["C2"].number_format, sheet["D2"].number_format = "000", "0.00"

    path = tmp_path / "book.xlsx"
    write_xlsx(path, {"T": [HEADER, [None, True, 7, 1.1]]}, change=pad)
    assert load_table(path).transitions == (Row("TRUE", "007", "1.10"),)
    write_xlsx(path, {"T": [HEADER, [None, "go", "a", "a", "=A1"]]})
    assert "[T]:2: cell E2: its formula has no saved result" in errors_of(load_table, path)[0]


def test_an_escape_is_undone_once(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["trigger", "source", "dest"])
    book.active.append(["go", "a_x005F_x0041_", "b_x0041_"])
    book.save(file := tmp_path / "t.xlsx")
    assert [state.name for state in load_table(file).states] == ["a_x0041_", "bA"]
