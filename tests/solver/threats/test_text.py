import unicodedata

import pytest

from solver.encoding import as_text
from solver.errors import InputError
from solver.protocol import parse_protocol
from solver.threats.edits import EDITS
from solver.threats.words import words_of
from tests.support import text

SENTENCE = as_text('Acme\'s  "Great" film,\tsold as #A1234 - not good!')


def threat(files=None, **keys):
    return parse_protocol(text.document(keys)).threat.opened(files or {})


def options(spelling, **edit):
    return EDITS.parse(edit).options(spelling, words_of(spelling)[0])


def step(word, before, after, kind="swap"):
    return {"kind": kind, "word": word, "before": before, "after": after}


def failed(steps, changed=None, **keys):
    allowed = threat(**keys)
    changed = as_text(changed) if changed else allowed.render(SENTENCE, steps)
    return " ".join(check.name for check in allowed.checks(SENTENCE, changed, steps) if not check.passed)


GREAT, FILM, GOOD = step(1, "Great", "Graet"), step(2, "film", "flim"), step(7, "good", "godo")


def test_words_leave_out_the_punctuation_around_them():
    words = words_of("«Cafe\u0301» -- it's well-made… 3.5 \u2764\ufe0f ok\u2764\ufe0f")
    assert [word.spelling for word in words] == ["Cafe\u0301", "it's", "well-made", "3.5", "ok"]


def test_letter_edits_by_hand():
    assert options("good", kind="swap") == ["godo"]
    assert options("Abc", kind="swap", shortest=3, first_letter=True) == ["bAc", "Acb"]
    assert options("bad", kind="typo") == []
    assert set(options("aS", kind="typo", shortest=2)) == {"a", "aSS", *(f"a{key}" for key in "ADWEZX")}
    assert set(options("aq", kind="typo", shortest=2, layout="azerty")) == {
        "a",
        "aqq",
        "as",
        "aa",
        "az",
        "aw",
    }
    names = [unicodedata.name(option[1]) for option in options("to", kind="homoglyph")]
    assert names == ["CYRILLIC SMALL LETTER O", "GREEK SMALL LETTER OMICRON"]


def test_edits_leave_spacing_and_punctuation_alone():
    assert failed([GOOD, GREAT], 'Acme\'s  "Graet" film,\tsold as #A1234 - not godo!') == ""
    assert threat().distance(SENTENCE, SENTENCE, [GOOD, GREAT]) == 2 / 8


@pytest.mark.parametrize(
    ("steps", "keys", "check"),
    [
        ([GREAT], {"changed": 'Acme\'s "Graet" film,\tsold as #A1234 - not good!'}, "exactly this text"),
        ([step(2, "Great", "Graet")], {}, "exactly this text"),
        ([step(-1, "good", "godo")], {}, "exactly this text"),
        ([step(True, "Great", "Graet")], {}, "exactly this text"),
        ([{"degrees": 3}], {"changed": "Other"}, "exactly this text"),
        ([], {"changed": "Other"}, "exactly this text"),
        ([step(7, "good", "bad")], {}, "declares"),
        ([step(7, "good", "godo", "typo")], {}, "declares"),
        ([step(2, "film", "iflm")], {}, "declares"),
        ([GREAT], {"edits": [{"kind": "typo"}]}, "declares"),
        ([GREAT, FILM, GOOD], {}, "no more than 2 of the 8"),
        ([GREAT, FILM], {"share": 0.01}, "no more than 1 of the 8"),
        ([GREAT, step(1, "Graet", "Grate")], {}, "more edits than the 1"),
        ([step(0, "Acme's", "Amce's")], {"protected_words": ["ACME"]}, "protected"),
        ([GOOD], {"protected_words": ["not good"]}, "protected"),
        ([FILM], {"protected_words": ["flim"]}, "protected"),
        ([GREAT], {"protected_patterns": ['"[^"]*"']}, "protected"),
    ],
    ids=range(17),
)
def test_each_constraint_is_checked(steps, keys, check):
    assert check in failed(steps, **keys)


def test_what_the_constraints_leave_open():
    assert failed([GREAT, step(1, "Graet", "Grate")], edits_per_word=2, share=0.01) == ""
    assert failed([FILM], protected_words=["fil", "film noir"], protected_patterns=[r"#\w+", "x*"]) == ""


def test_patterns_count_characters_and_cannot_run_away():
    assert threat(protected_patterns=["b"]).protected("éééé a b c") == {2}
    assert threat(protected_patterns=["(a+)+$"]).protected("a" * 5000 + "!") == set()


@pytest.mark.parametrize(
    ("document", "place"),
    [
        (text.document({"protected_patterns": ["("]}), "threat.protected_patterns.0"),
        (text.document({"protected_patterns": ["((a{999}){999}){999}"]}), "threat.protected_patterns.0"),
        (text.document({"protected_words": ["!"]}), "threat.protected_words.0"),
        (text.document({"edits": [{"kind": "masked_model", "model": "folder"}]}), "threat.edits.0.model"),
        (text.document(validity={"oracle": "assumed"}), "validity.oracle"),
        (text.document({"family": "linf", "epsilon": 0.1, "encoding": "text"}), "threat.encoding"),
        (
            text.document({"family": "semantic", "transforms": [{"kind": "rotate"}], "encoding": "text"}),
            "threat.encoding",
        ),
    ],
    ids=range(7),
)
def test_a_bad_declaration_names_its_place(document, place):
    with pytest.raises(InputError) as raised:
        parse_protocol(document)
    assert raised.value.place == place


@pytest.mark.parametrize(
    ("before", "after", "touched"),
    [
        ("Never", "Nevre", "a negation"),
        ("note", "not", "a negation"),
        ("isn\u2019t", "ins\u2019t", "a negation"),
        ("three-hour", "three-huor", "a number"),
        ("1990s", "1990", "a number"),
        ("here", "her", "a pronoun"),
        ("notable", "notbale", None),
    ],
)
def test_flags(before, after, touched):
    expected = [f'The edit from "{before}" to "{after}" touches {touched}.'] if touched else []
    assert threat().flags(SENTENCE, SENTENCE, [step(0, before, after)]) == expected


def test_every_example_is_in_the_set():
    allowed = threat(protected_words=["great"])
    examples = allowed.extremes(SENTENCE)
    assert len(examples) == 3
    for _, changed in examples:
        differing = [
            a for a, b in zip(SENTENCE.item().split(), changed.item().split(), strict=True) if a != b
        ]
        assert len(differing) == 2 and '"Great"' not in differing


def listed(content):
    return threat({"edits.0.file": content}, edits=[{"kind": "word_list", "file": "words.csv"}]).edits[0]


@pytest.mark.parametrize(
    "content",
    [
        b"great,fine,first rate\nfilm,movie",
        "My list\r\nWord;Replacement\r\nGREAT;fine\r\n\r\ngreat;first rate;;\r\n".encode("utf-16"),
        b'# praise\ngreat\t"fine, first rate, great"',
        b"great: fine, first rate",
    ],
    ids=range(4),
)
def test_a_word_list_keeps_the_case_of_the_word(content):
    assert listed(content).options("Great", words_of("Great")[0]) == ["Fine", "First rate"]


def test_bad_lines_of_a_word_list_are_named():
    with pytest.raises(InputError, match=r"threat\.edits\.0\.file: Line 2 offers no.*Line 3 does not start"):
        listed(b"film,movie\ngreat\nvery good,great")


def test_a_masked_model_offers_what_transformers_ranks_first(tmp_path, monkeypatch):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    folder, vocabulary = text.save_classifier(tmp_path / "c0ffee"), [*text.VOCABULARY, "##ing", "!"]
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    torch.manual_seed(0)
    sizes = {"dim": 8, "hidden_dim": 8, "n_heads": 1, "n_layers": 1, "max_position_embeddings": 16}
    config = transformers.DistilBertConfig(**sizes, vocab_size=len(vocabulary), initializer_range=1.0)
    transformers.DistilBertForMaskedLM(config).save_pretrained(folder)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: folder)
    ranked = transformers.pipeline("fill-mask", str(folder))("the [MASK] was good", top_k=len(vocabulary))
    words = [
        each["token_str"] for each in ranked if each["token_str"].isalpha() and each["token_str"] != "film"
    ]

    allowed = threat(edits=[{"kind": "masked_model", "model": "hf:acme/tiny-masked", "suggestions": 4}])
    original = as_text("the Film was good")
    steps = allowed.steps(allowed.edits[0], original.item(), 1, "Film")
    assert [(each["after"], each["revision"]) for each in steps] == [(w.title(), "c0ffee") for w in words[:4]]
    for change, passes in ({}, True), ({"revision": "other"}, False), ({"after": words[-1].title()}, False):
        made = [steps[3] | change]
        assert (
            all(each.passed for each in allowed.checks(original, allowed.render(original, made), made))
            is passes
        )
    assert len(allowed.steps(allowed.edits[0], "[MASK] the " * 40 + "film " + "was " * 50, 80, "film")) == 4
