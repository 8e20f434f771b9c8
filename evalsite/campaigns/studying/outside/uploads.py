"""An uploaded file of answers, in whichever format it has."""

import hashlib

from adjudication.outside import annotations
from adjudication.outside.errors import Refused
from adjudication.outside.rows import Row, Upload
from evalsite.judgment_tables import JudgmentRow, read_judgments
from solver.errors import InputError
from solver.tables import decoded, is_workbook


def read_upload(name: str, content: bytes) -> Upload:
    if content.startswith(b"PK\x03\x04") and not is_workbook(content):
        raise Refused("It is a zip. Give Label Studio's JSON, or the sheet saved as CSV or xlsx.")
    try:
        return Upload(name[:200], hashlib.sha256(content).hexdigest(), *_rows(content))
    except InputError as error:
        raise Refused(str(error)) from None


def _rows(content: bytes) -> tuple[list[Row], int]:
    if not is_workbook(content) and annotations.is_export(text := decoded(content)):
        return annotations.read_rows(text), 0
    table = read_judgments(content)
    return [_row(row, table.columns["label"]) for row in table.rows], table.blank


def _row(row: JudgmentRow, label_column: str) -> Row:
    """The label stays as typed, since the study's own classes say which spellings are alike."""
    return Row(f"Line {row.line}", row.item, row.rater, row.cells[label_column], row.cells.get("comment", ""))
