import csv
import gzip
import io
import json
import random
from types import SimpleNamespace

import pytest

from solver.aligning import aligned
from solver.datasets import load_dataset, pack_texts, unpack_texts
from solver.encoding import Encoding, content_hash
from solver.errors import InputError

TEXTS = ["NA", "null", ' A café, "naïve"; fun\t! ', "two\nlines", '"Quoted"', "3.0", "=1+1"]
LABELS = [0, 1, 2, 1, 0, 0, 1]
ROWS = list(zip(TEXTS, LABELS, strict=True))


def written(rows=ROWS, header=("text", "label"), **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows([header, *rows])
    return buffer.getvalue()


def model(*names):
    return SimpleNamespace(class_names=names or None, class_count=len(names) or 2)


FORMS = {
    "comma": written().encode(),
    "semicolon": written(delimiter=";").encode("cp1252"),
    "tab": written(delimiter="\t").encode("utf-16"),
    "all quoted": written(quoting=csv.QUOTE_ALL, delimiter="\t").encode("utf-8-sig"),
    "old line ends": written(lineterminator="\r", quoting=csv.QUOTE_NONNUMERIC).encode(),
    "title and gaps": f"Reviews, by text\n\n{written()},\n\n".encode(),
    "other headings": written([(f"{b}.0", 7, a) for a, b in ROWS], (" TARGET ", "", "Review")).encode(),
    "json lines": "\n".join(json.dumps({"Sentence": a, "label": b}) for a, b in ROWS).encode(),
    "exponents": written([(a, f"{b:e}") for a, b in ROWS]).encode(),
    "gzip": gzip.compress(written().encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cases(form):
    dataset = unpack_texts(pack_texts(load_dataset(FORMS[form])))
    assert (dataset.is_text, dataset.shape, dataset.class_names) == (True, (), None)
    assert [(case.original.item(), case.label) for case in dataset.cases(list(range(len(ROWS))))] == ROWS


def test_whatever_a_csv_writer_writes_is_read_back():
    stream = random.Random(0)
    for _ in range(300):
        # With tabs and line ends in one cell, a tab-separated file could equally be one with stray quotes.
        delimiter = stream.choice(",;\t")
        letters = 'ab ,;"é' + (stream.choice(["\t", "\r\n"]) if delimiter == "\t" else "\t\r\n")
        texts = ["".join(stream.choices(letters, k=stream.randint(0, 5))) for _ in range(3)]
        texts = [each if each.strip() else f"x{each}" for each in texts]
        content = written([(each, 1) for each in texts], delimiter=delimiter)
        assert load_dataset(content.encode()).pixels.tolist() == texts


@pytest.mark.parametrize("delimiter", ",\t")
def test_stray_quotes_stay_as_typed_and_swallow_no_rows(delimiter):
    texts = ['"so-called" fun', '"never closed', "plain", 'a 12" record', 'ends with one"']
    content = "\n".join([f"text{delimiter}label", *(f"{each}{delimiter}1" for each in texts)])
    assert load_dataset(content.encode()).pixels.tolist() == texts


def test_a_space_after_each_comma_is_not_part_of_the_text():
    assert load_dataset(b'label, text\n1, good\n0, "so, so"').pixels.tolist() == ["good", "so, so"]


def test_columns_can_be_named():
    content = written([(a, b, "other") for a, b in ROWS], ("Kunde sagt", "Note", "text")).encode()
    assert load_dataset(content, text_column="kunde sagt", label_column="NOTE").pixels.tolist() == TEXTS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\nfine,1", 'whether "a" or "b".*data.text_column'),
        (b"text,sentence,label\na,b,1", 'whether "text" or "sentence"'),
        (b"text,label,text\na,1,b", "twice"),
        (b"text,label\n", "no rows"),
        (b"text,label\nfine, really,1\nok,1\nso,so,0", "Line 2 has 3 cells.*Line 4 has 3"),
        (b'text,label\n"a\nb",1\n\n,1\nc\nd,1', "Line 5 has no text. Line 6 has no label"),
        (b"text,label\na,1\nb,0.5\nc,NA\nd,0", 'Line 3 has the label "0.5".*Line 4 has the label "NA"'),
        (b'{"text": "a", "label": 1}\n{"text": ', "Line 2 is not a JSON object"),
        (b'{"text": "\\ud83d", "label": 1}', "broken character"),
        ("text,label\ncafé,1\n".encode() + b"caf\xe9,1", "Line 3 is not readable"),
        (b"text,label\n" + b"a" * 200_000 + b",1", "the limit is"),
    ],
    ids=range(11),
)
def test_a_bad_table_is_refused_with_its_lines(content, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(content)


@pytest.mark.parametrize("form", ["comma", "tab", "json lines"])
def test_damage_ends_in_a_message_or_a_read(form):
    whole, stream = FORMS[form], random.Random(0)
    for at in range(len(whole)):
        for content in (whole[:at], whole[:at] + stream.randbytes(1) + whole[at + 1 :]):
            try:
                pack_texts(load_dataset(content))
            except InputError as error:
                assert error.place.startswith("data.")


def test_names_follow_the_models_order_in_any_case():
    dataset = unpack_texts(pack_texts(load_dataset(b"text,label\na,Ham\nb, spam\nc,HAM")))
    assert dataset.class_names == ("Ham", "spam")
    assert aligned(dataset, model("SPAM", "other", "HAM")).labels.tolist() == [2, 0, 2]
    assert aligned(dataset, model("LABEL_0", "LABEL_1"), ["spam", "ham"]).labels.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("names", "classes"), [((), None), (("LABEL_0", "LABEL_1"), None), (("spam", "ham"), ("ham", "spam"))]
)
def test_an_order_is_never_guessed(names, classes):
    with pytest.raises(InputError, match=r"data\.classes: .*order of the model's outputs"):
        aligned(load_dataset(b"text,label\na,ham\nb,spam"), model(*names), classes)


def test_a_text_keeps_its_exact_bytes_and_its_hash():
    dataset, content = load_dataset(FORMS["comma"]), "\ufeff a\r\ne\u0301 ".encode()
    assert Encoding.TEXT.to_bytes(Encoding.TEXT.from_bytes(content)) == content
    hashes = [content_hash(case.original) for case in dataset.cases([0, 1])]
    assert hashes == [content_hash(each) for each in dataset.images([0, 1])] and hashes[0] != hashes[1]


def test_sst2_is_read_as_a_plain_split_reads_it(reference_data):
    path = reference_data / "sst2/dev.tsv"
    expected = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
    dataset = load_dataset(path)
    assert [
        [each, str(label)] for each, label in zip(dataset.pixels, dataset.labels, strict=True)
    ] == expected
