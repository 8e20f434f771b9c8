"""One table, saved in the ways that people and spreadsheets save it."""

import csv
import io
import re
import zipfile

import openpyxl


def delimited(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def workbook(prepare=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    prepare(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def parts_of(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def edited(content, old, new):
    return zipped({name: re.sub(old, new, part) for name, part in parts_of(content).items()})


def forms(rows):
    """`rows` start with a header, and hold text and numbers."""
    header, *body = rows
    clean = delimited(rows)
    with_commas = [
        [str(cell).replace(".", ",") if type(cell) is float else cell for cell in row] for row in rows
    ]
    texts = {
        "tabs": delimited(rows, "\t"),
        "decimal commas": delimited(with_commas, ";"),
        "decimal commas between tabs": delimited(with_commas, "\t"),
        "declared separator": "sep=;\n" + delimited(rows, ";"),
        "all quoted": delimited(rows, quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
        "lone CR": delimited(rows, lineterminator="\r"),
        "padded capitals": delimited([[f" {cell.upper()} " for cell in header], *body]),
        "reordered": delimited([row[::-1] for row in rows]),
        "title": "Results, June\n\n" + clean,
        "empty rows": delimited([each for row in rows for each in (row, [], [""] * len(row))]),
        "remarks": delimited([[*header, "Remarks"], *([*row, "checked"] for row in body)]),
        "trailing separator": delimited([[*row, ""] for row in rows]),
        "whole numbers as floats": delimited(
            [[cell * 1.0 if type(cell) is int else cell for cell in row] for row in rows]
        ),
        "joined": "\ufeff" + delimited(rows[:2]) + "\ufeff" + delimited([header, *body[1:]]),
    }
    encoded = {
        encoding: clean.encode(encoding)
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")
    }
    books = {
        "workbook": workbook(Data=rows),
        "later sheet, offset under a merged title": workbook(
            lambda book: book["Data"].merge_cells("B1:D1"),
            Notes=[["Made in June"]],
            Data=[[None, "Results"], [], *([None, *row] for row in rows)],
        ),
    }
    return {name: text.encode() for name, text in texts.items()} | encoded | books


def damaged(content, stream, count):
    """Cut short, or with a few bytes changed."""
    for _ in range(count):
        changed = bytearray(content)
        for _ in range(stream.randint(1, 3)):
            changed[stream.randrange(len(changed))] = stream.choice(b",;\t\"'\\\n\r =[{<.-0a\x00\x81\xff")
        yield bytes(changed)
        yield content[: stream.randrange(len(content))]
