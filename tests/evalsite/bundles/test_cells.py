import csv
import io
import json
import random
import re
from decimal import Decimal

import pytest

from evalsite.bundle_format import canonical, cells, layout
from evalsite.bundle_format.records import JobRecord
from solver.errors import InputError

PIECES = [*"=+-@\t\r\n\"',;\\ |%a1é\x00\u2028\ud800", "😀", "\\u003b", "cmd"]


def job(text):
    return JobRecord(1, text, None, "done", 2, 0.1, text, [3])


def read(table, content):
    return list(cells.read_table(table, io.BytesIO(content)))


def test_any_text_is_recovered_and_none_is_a_formula():
    generator = random.Random(0)
    texts = ["".join(generator.choices(PIECES, k=generator.randrange(6))) for _ in range(500)]
    content = b"".join(cells.table_bytes(layout.JOBS, map(job, texts)))
    assert read(layout.JOBS, content) == list(map(job, texts))
    for delimiter in ",;\t":
        seen = [
            cell for row in csv.reader(io.StringIO(content.decode()), delimiter=delimiter) for cell in row
        ]
        assert [cell for cell in seen if re.match(r"\s*[=+\-@]", cell)] == []


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        (b"0.1", b"soon", "jobs.csv, line 2, column seconds: 'soon' is not"),
        (b"0.1", b"nan", "jobs.csv, line 2, column seconds"),
        (b"[3]", b"[true]", "jobs.csv, line 2, column cases"),
        (b"status", b"state", "jobs.csv, line 1, column status: it is missing"),
        (b"done", b"done,", "jobs.csv, line 2: there are 9 cells for 8 columns"),
        (b"done", b"\xff", "jobs.csv, line 2: it is not UTF-8"),
    ],
)
def test_a_malformed_cell_is_named(old, new, place):
    content = b"".join(cells.table_bytes(layout.JOBS, [job("screen")])).replace(old, new)
    with pytest.raises(InputError, match=re.escape(place)):
        read(layout.JOBS, content)


def test_a_hash_survives_postgresql_respelling_numbers_but_not_a_change_in_the_last_bit():
    numbers = [1e20, 1e23, 1.5e300, -0.0, 2.0, 1e-7, 0.1, 2**53 + 2]
    as_numeric = ", ".join(format(Decimal(repr(number)) + 0, "f") for number in numbers)
    assert canonical.digest({"b": numbers, "a": 1}) == canonical.digest(
        json.loads(f'{{"a": 1, "b": [{as_numeric}]}}')
    )
    assert len({canonical.digest(each) for each in (0.1, 0.10000000000000002, 1, True, "1", None)}) == 6
