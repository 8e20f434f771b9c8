from collections.abc import Sequence
from typing import IO

from solver.errors import InputError
from solver.tables.delimited import sheets_of_text
from solver.tables.sheet import Sheet
from solver.tables.workbook import is_workbook, sheets_of_workbook


def sheets_in(file: IO[bytes]) -> Sequence[Sheet]:
    """Every way to find cells in the file. There is at least one, and none is empty."""
    sheets: Sequence[Sheet] = sheets_of_workbook(file) if is_workbook(file) else sheets_of_text(file)
    if filled := [sheet for sheet in sheets if sheet.top]:
        return filled
    raise InputError("The file is empty.")
