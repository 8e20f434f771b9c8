import pytest

from evalsite.judgment_tables import read_judgments
from solver.errors import InputError

TRIPLES = [("1", "Zoë", "3"), ("1", "bo", "3"), ("2", "Zoë", "4")]


@pytest.mark.parametrize(
    "content",
    [
        "item,rater,label\n1,Zoë,3\n1,bo,3\n2,Zoë,4\n".encode(),
        "Round one\r\nAnswer;Worker ID;Note;Task\r\n3,0;Zoë;;1\r\n 3 ;bo;x;1\r\n;;;\r\n4;ZOË;;2\r\n".encode(
            "cp1252"
        ),
        "unit\tcoder\trating\n1.0\tZoë\t3.0\n\uff11\tbo\t03\n2\tZoë\t4.00\n2\tbo\tNA\n".encode("utf-16"),
        "id,item_id,user,annotator,label\n7,1,x,Zoë,3\n8,1,x,bo,3\n9,2,x,Zoë,4\n10,2,x,bo,\n".encode(
            "utf-8-sig"
        ),
        b'{"item": 1, "rater": "Zo\\u00eb", "label": 3}\n{"item": 1, "rater": "bo", "label": 3.0}\n'
        b'{"item": 2, "rater": "Zoe\\u0308", "label": "4"}',
    ],
    ids=["plain", "spreadsheet", "floats", "more columns", "JSON Lines"],
)
def test_a_table_reads_alike_however_it_is_saved(content):
    assert read_judgments(content).triples() == TRIPLES


def test_names_are_text_and_merged_labels_are_reported():
    table = read_judgments(b'item,rater,label\n007,a,Cat\n7,a,cat\n1.10,a,"1,000"\n1.1,a,1\n')
    assert table.triples() == [
        ("007", "a", "Cat"),
        ("7", "a", "Cat"),
        ("1.10", "a", "1,000"),
        ("1.1", "a", "1"),
    ]
    assert table.respelt == {"cat": "Cat"}


def test_among_words_na_is_a_label_unless_declared_missing():
    content = b"item,rater,label\n1,a,EU\n1,b,NA\n"
    assert [row.label for row in read_judgments(content).rows] == ["EU", "NA"]
    assert read_judgments(content, missing=["na"]).blank == 1


def test_readings_are_put_in_order():
    table = read_judgments(b"item,rater,label,reading\n1,a,later,10\n1,a,first,2\n")
    assert [label for _, _, label in table.triples()] == ["first", "later"]


def test_a_named_column_wins():
    table = read_judgments(
        b"scan,rater,label,answer\ns,a,cat,dog\n", {"item": "Scan", "label": "answer", "gold": "label"}
    )
    assert (table.triples(), table.rows[0].gold) == ([("s", "a", "dog")], "cat")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"item,ann,bo\n1,2,2\n", 'needs a header with the columns "item", "rater", "label"'),
        (b"item,rater,label\n", "a header but no labels"),
        (
            b"item,rater,label\n1,a,x\n2,,x\n,a,x\n",
            "Line 3 has a label but no rater. Line 4 has a label but no item",
        ),
        (b"item,rater,label\n#REF!,a,x\n", 'Line 2 has "#REF!" in place of its item'),
        (b"item,worker,coder,label\n1,a,b,x\n", 'whether "worker" or "coder" holds the rater'),
        (b'{"item": 1, "rater": "a", "label": "\\ud800"}', "Line 1 has a broken character"),
    ],
)
def test_a_bad_table_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_judgments(content)
