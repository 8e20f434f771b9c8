import gzip
import io
import random

import pytest

from solver.errors import InputError
from solver.tables import number_in, numbers_in, open_grid, read_table, text, truth_in, whole_in
from tests.support.tables import delimited, workbook


def read(source):
    with open_grid(source) as grid:
        rows = [numbers_in(record.cells, grid.decimal_comma).tolist() for record in grid.records]
        return grid.header and grid.header.keys, rows


@pytest.mark.parametrize(
    ("content", "header", "rows"),
    [
        (b"1\n2\n3", None, [[1], [2], [3]]),
        (b"Digits\ny\n3,0\n4,0\n1,0", ["y"], [[3], [4], [1]]),
        (b"0,1\n1,5", None, [[0, 1], [1, 5]]),
        (b",0\n0,5\n1,0", ["", "0"], [[0, 5], [1, 0]]),
        (b"0,1,2,3\n9,9,9,9\n0,1,2,3", ["0", "1", "2", "3"], [[9, 9, 9, 9], [0, 1, 2, 3]]),
        (b"y,0,1\n7,0,255", ["y", "0", "1"], [[7, 0, 255]]),
        (b"Digits, June\n5,6,7,8\n9,9,9,9\n8,8,8,8", None, [[5, 6, 7, 8], [9] * 4, [8] * 4]),
        (b"Scores;\r\ra;b\r1,234;0,5", ["a", "b"], [[1.234, 0.5]]),
        (b"# a b\n1.5e+00 2.0\n3.0  4.0", ["a", "b"], [[1.5, 2], [3, 4]]),
        (
            workbook(Notes=[["June"]], Data=[[], [None, 5, 0.5], [None, 7, 1.234]]),
            None,
            [[5, 0.5], [7, 1.234]],
        ),
    ],
    ids=range(10),
)
def test_a_header_is_told_from_a_title_and_from_a_row(content, header, rows):
    assert read(content) == (header, rows)


def test_a_short_first_row_is_not_a_title():
    with pytest.raises(InputError, match=r"Line 1 has 1 cells.* Line 5 has 4"):
        read(b"7\n4,4,4\n5,5,5\n6,6,6\n7,7,7,7\n8,8,8")


def test_rows_come_before_the_file_has_been_read_through():
    file = io.BytesIO(b"\xef\xbb\xbf" + b"10,20,30\n" * 100_000)
    with open_grid(file) as grid:
        assert next(grid.records).cells == ["10", "20", "30"] and file.tell() <= text.CHUNK


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_any_cells_come_back_wherever_the_pieces_of_a_file_end(encoding, monkeypatch):
    stream = random.Random(0)
    for size in range(1, 12):
        monkeypatch.setattr(text, "CHUNK", size)
        rows = [["x" + "".join(stream.choices('a é,;\t"\r\n', k=5)) for _ in "ab"] for _ in range(6)]
        content = delimited([["a", "b"], *rows], stream.choice(",;\t"), lineterminator="\r\n").encode(
            encoding
        )
        table = read_table(gzip.open(io.BytesIO(gzip.compress(content))), lambda keys: keys == ["a", "b"])  # noqa: SIM115
        assert [list(row.cells.values()) for row in table.rows] == rows


def test_cells_are_read_only_where_they_can_mean_one_thing():
    wholes = {"3": 3, " 3.0": 3, "3,00": 3, "3.000000e+00": 3, "-1": -1, "0.000": 0}
    assert {cell: whole_in(cell) for cell in wholes} == wholes
    assert {whole_in(cell) for cell in ("3.000", "3,000", "3.5", "1_0", "nan", "1e9999", "", "²")} == {None}
    assert [number_in(cell) for cell in ("0,5", "1.234", "1,234", "1,234.5")] == [0.5, 1.234, None, None]
    assert [number_in(cell, decimal_comma=True) for cell in ("1.234", "1,234")] == [None, 1.234]
    assert list(map(truth_in, ["TRUE", "false ", "1.0", "WAHR", "2"])) == [True, False, True, True, None]
    with pytest.raises(ValueError, match="1_0"):
        numbers_in(["1", "1_0"])
