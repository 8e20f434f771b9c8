"""Every reader that is built on `solver.tables`, on the same ordinary forms."""

import random
import unicodedata
from contextlib import suppress
from pathlib import PurePosixPath

import pytest

from evalsite.campaigns.studying.outside.uploads import read_upload
from evalsite.judgment_tables import read_judgments
from solver.candidates.labels import label_of
from solver.candidates.reading import Imported
from solver.candidates.tables import entries_from_table
from solver.datasets.texts import read_texts
from solver.errors import Ambiguous, InputError
from solver.preflight.production_file import read_production
from solver.threats.edits.word_list import WordList
from tests.support.tables import damaged, delimited, forms, workbook

CLASSES = ["cat", "dog", "émeu"]


def texts(content):
    dataset = read_texts(content)
    return list(zip(dataset.pixels.tolist(), dataset.labels.tolist(), strict=True))


def judgments(content):
    return read_judgments(content).triples()


def candidates(content):
    return [(entry.index, entry.file) for entry in entries_from_table(PurePosixPath("list.csv"), content)]


def scores(content):
    read = read_production(content, 2000, 3, CLASSES)
    return [(case, *row) for case, row in zip(read.cases.tolist(), read.scores.tolist(), strict=True)]


def answers(content, examples=2000):
    read = read_production(content, examples, 3, CLASSES)
    names = [[*CLASSES, "rejected"][answer] for answer in read.answers]
    return list(zip(read.cases.tolist(), names, strict=True))


def words(content):
    opened = WordList(file="words.csv").opened({"file": content})
    return [(word, other) for word in ("film", "café", "word") for other in opened.options(word, None)]


TABLES = {
    texts: [("text", "label"), ('Café, "no" less; 0,5', 1), ("NA", 0), ("null", 2)],
    judgments: [("item", "rater", "label"), ("a", "Zoë", "NA"), ("a", "Bo", "cat"), ("b", "Bo", "null")],
    candidates: [("case", "file"), (9, "café.png"), (1234, "b.png")],
    scores: [("case", *CLASSES), (0, 0.25, 1.125, -3.5), (1234, 1200.5, 0.5, 1e-05)],
    answers: [("case", "prediction"), (0, "émeu"), (7, "rejected"), (1234, "cat")],
    words: [("word", "replacement"), ("film", "movie"), ("café", "bar")],
}


@pytest.mark.parametrize("read", TABLES)
def test_every_form_reads_alike_and_damage_is_explained(read):
    saved, stream = forms(TABLES[read]), random.Random(0)
    assert {name: read(content) for name, content in saved.items()} == dict.fromkeys(saved, TABLES[read][1:])
    for name in "title", "decimal commas", "utf-16":
        for content in damaged(saved[name], stream, 20):
            with suppress(InputError):
                read(content)


@pytest.mark.parametrize(
    ("read", "content", "cause"),
    [
        (
            scores,
            'case,a,b,c\n0,"1,234",0.5,0.5',
            'Line 2 has "1,234", which may have a separator for thousands',
        ),
        (scores, "case;a;b;c\n0;1.234;0,5;0,5", 'Line 2 has "1.234"'),
        (scores, "case,a,b,c\n0,0,5,0,25,0,25", "Line 2 has 7 cells"),
        (answers, "case;prediction\n1.000;2", 'Line 2 has "1.000"'),
        (judgments, "item,rater,label\na,Bo,3\nb,Bo,#DIV/0!", 'Line 3 has "#DIV/0!"'),
        (candidates, "case,file\nx,a.png\n1,b.png\n2,", "Line 2 .* Line 4 names no file"),
        (texts, "ham\tSee you\nspam\tWin now\nham\tFine", "needs a header"),
    ],
)
def test_what_could_be_misread_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content.encode())


def test_outside_raters_may_send_a_workbook():
    upload = read_upload("answers.xlsx", workbook(Answers=TABLES[judgments]))
    assert [(row.task, row.rater, row.label) for row in upload.rows] == TABLES[judgments][1:]


def test_numbered_scores_follow_their_numbers():
    assert scores(b"p_2,case,p_0,p_1\n0.7,5,0.1,0.2") == [(5, 0.1, 0.2, 0.7)]


def test_a_first_answer_is_not_a_heading():
    assert answers(b"Rejected\n1\n0", 3) == [(0, "rejected"), (1, "dog"), (2, "cat")]


def test_accents_and_digits_may_be_stored_in_any_way():
    assert answers(unicodedata.normalize("NFD", "case,class\n\uff17,Émeu").encode()) == [(7, "émeu")]


@pytest.mark.parametrize(("typed", "index"), [("2", 1), ("2,0", 1), ("0.0", 0), (2.0, 2)])
def test_a_number_means_one_class_however_it_is_spelt(typed, index):
    assert label_of(Imported(0, "a", b"", {"human_label": typed}), ["1", "2", "3"]).answer == index


def test_unusual_headings_become_questions():
    content = b"Survey\n\nAvis,Note\nTerrible,0\nSuperbe,1"
    with pytest.raises(Ambiguous) as first:
        read_texts(content)
    assert first.value.place == "data.text_column" and "Terrible" in first.value.choices["avis"]
    with pytest.raises(Ambiguous) as second:
        read_texts(content, "avis")
    assert (second.value.place, list(second.value.choices)) == ("data.label_column", ["note"])
    assert read_texts(content, "avis", "note").labels.tolist() == [0, 1]


def test_the_length_of_a_text_is_limited(monkeypatch):
    monkeypatch.setenv("COUNTERPROOF_MAX_TEXT_LENGTH", "4")
    with pytest.raises(InputError, match=r"Line 3 has a text of 5 .*TEXT_LENGTH"):
        texts(delimited([("text", "label"), ("four", 0), ("three", 1)]).encode())
