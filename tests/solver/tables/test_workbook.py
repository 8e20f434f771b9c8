import random
from contextlib import suppress
from datetime import datetime

import pytest

from solver.errors import InputError
from solver.tables import is_workbook, read_table
from tests.support.tables import damaged, edited, parts_of, workbook, zipped

ROWS = [["name", "value"], ["a", 1], ["b", 2]]
BOOK = workbook(Data=ROWS)
FORMULA = workbook(Data=[*ROWS, ["c", "=B2+B3"]])
NO_RESULT = rb"<v ?/>|<v></v>"
SHEET = "xl/worksheets/sheet1.xml"


def values(content):
    return [row.cells["value"] for row in read_table(content, lambda keys: "value" in keys).rows]


def test_cells_become_the_text_that_was_typed():
    typed = [3.0, 0.1, True, "007", "NA", datetime(2024, 2, 1), datetime(2024, 2, 1, 9, 30), "a_x000D_\nb"]
    assert values(workbook(Data=[["name", "value"], *(["x", each] for each in typed)])) == [
        "3", "0.1", "TRUE", "007", "NA", "2024-02-01", "2024-02-01T09:30:00", "a\r\nb",
    ]  # fmt: skip


def test_a_formula_gives_its_stored_result():
    assert values(edited(FORMULA, NO_RESULT, b"<v>3</v>")) == ["1", "2", "3"]


def test_rows_beyond_the_stated_size_are_read():
    assert values(edited(BOOK, b'ref="A1:B3"', b'ref="A1:B2"')) == ["1", "2"]


def test_a_hidden_sheet_is_left_out():
    content = workbook(lambda book: setattr(book["Old"], "sheet_state", "hidden"), New=ROWS[:2], Old=ROWS)
    assert values(content) == ["1"]


REFUSED = {
    "Cell B4 .* never been calculated": FORMULA,
    "B4 .* is a formula": edited(FORMULA, NO_RESULT, b"<v>0</v>"),
    '"Train" and "Test" both': workbook(Train=ROWS, Test=ROWS),
    r"old \.xls": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100),
    r"\.ods format.* save it as \.xlsx": zipped({"mimetype": "", "content.xml": ""}),
    "damaged": edited(BOOK, b"<worksheet", b'<!DOCTYPE a [<!ENTITY a "b">]><worksheet'),
    "is damaged": edited(BOOK, b'<row r="3"', b'<row r="3" r="4"'),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_gives_its_cause(cause):
    assert is_workbook(REFUSED[cause])
    with pytest.raises(InputError, match=cause):
        values(REFUSED[cause])


def test_other_zips_are_not_workbooks():
    assert not is_workbook(zipped({"labels.xlsx": BOOK, "x.npy": ""})) and not is_workbook(BOOK[:100])


def test_a_workbook_is_measured_before_it_is_unpacked(monkeypatch):
    monkeypatch.setenv("COUNTERPROOF_MAX_UNPACKED_BYTES", "100KB")
    with pytest.raises(InputError, match=r"unpacked size.*UNPACKED_BYTES"):
        values(zipped(parts_of(BOOK) | {SHEET: bytes(200_000)}))


def test_a_damaged_workbook_is_refused_or_read():
    stream, parts = random.Random(0), parts_of(BOOK)
    for content in damaged(BOOK, stream, 10):
        with suppress(InputError):
            assert values(content) == ["1", "2"]
    for name in SHEET, "xl/workbook.xml":
        for part in damaged(parts[name], stream, 8):
            with suppress(InputError):
                assert len(values(zipped(parts | {name: part}))) <= 2
