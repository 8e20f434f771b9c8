"""Tables as people save them. Cells stay text, exactly as typed: what they mean is for the caller to say."""

from solver.tables.grid import Grid, open_grid, open_lines
from solver.tables.headed import NoHeader, Row, Table, read_table
from solver.tables.sheet import MOST_LISTED, IsHeader, Record, key_of, refuse_rows
from solver.tables.text import Source, decoded
from solver.tables.values import looks_numeric, name_in, number_in, numbers_in, truth_in, whole_in
from solver.tables.workbook import is_workbook

__all__ = [
    "MOST_LISTED",
    "Grid",
    "IsHeader",
    "NoHeader",
    "Record",
    "Row",
    "Source",
    "Table",
    "decoded",
    "is_workbook",
    "key_of",
    "looks_numeric",
    "name_in",
    "number_in",
    "numbers_in",
    "open_grid",
    "open_lines",
    "read_table",
    "refuse_rows",
    "truth_in",
    "whole_in",
]
