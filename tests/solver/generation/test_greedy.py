import itertools
import random

import numpy as np
import pytest

from solver.aligning import aligned
from solver.datasets import Dataset, load_dataset
from solver.encoding import as_text
from solver.errors import InputError
from solver.evaluation import Evaluation
from solver.evidence import Case
from solver.fit import require_fit
from solver.models import load_model
from solver.preflight import preflight
from solver.protocol import parse_protocol
from solver.system.assembly import assemble
from tests.support import text


class Weights:
    """The tiny classifier's rule without its network. It remembers what it was asked."""

    class_count, class_names, input_shape, content = 2, text.CLASSES, (), b""

    def __init__(self):
        self.asked = []

    def outputs(self, texts):
        self.asked += texts.tolist()
        return np.array([[0, text.score(each)] for each in texts], np.float32)


def evaluation(threat=None, model=None, files=None, **sections):
    protocol = parse_protocol(text.document(threat, **sections))
    return Evaluation(protocol, assemble(protocol.system, model or Weights()), (), files=files or {})


def case_of(sentence):
    return Case(0, int(text.score(sentence) > 0), as_text(sentence))


def search(sentence, threat=None, **more):
    (attempt,) = evaluation(threat, **more).screen([case_of(sentence)])[0].attempts
    return attempt


def witnesses(attempt):
    return [each.content.decode() for each in attempt.candidates if each.is_witness]


def fewest_edits(words):
    """By brute force. Misspelling a word of four letters or more takes its weight away."""
    label, long = text.score(" ".join(words)) > 0, [at for at, word in enumerate(words) if len(word) > 3]
    for size in range(1, max(1, len(words) // 4) + 1):
        for lost in itertools.combinations(long, size):
            if (text.score(" ".join(word for at, word in enumerate(words) if at not in lost)) > 0) != label:
                return size
    return None


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    pytest.importorskip("transformers")
    return load_model(text.save_classifier(tmp_path_factory.mktemp("classifier")))


@pytest.mark.parametrize("access", ["scores", "labels"])
def test_it_breaks_exactly_the_cases_that_brute_force_does(access):
    stream, broken = random.Random(0), 0
    for _ in range(30):
        words = stream.choices([*text.WEIGHTS, "the", "film", "plot", "was"], k=stream.randint(1, 12))
        attempt = search(" ".join(words), {"access": access, "edits": [{"kind": "swap"}]})
        sizes = [sum(map(str.__ne__, words, each.split())) for each in witnesses(attempt)]
        assert bool(sizes) == bool(fewest_edits(words)) and attempt.feasible == attempt.generated
        assert all(each.feasible for each in attempt.candidates)
        assert access == "labels" or min(sizes, default=None) == fewest_edits(words)
        broken += bool(sizes)
    assert 5 < broken < 25


def test_the_default_campaign_on_a_real_tokenizer(classifier):
    dataset = aligned(load_dataset(text.table(names=True)), classifier)
    run = evaluation(model=classifier, search={"methods": ["greedy"]})
    indexes = require_fit(run.protocol, run.referee.system, dataset)
    assert {each.level for each in preflight(run.protocol, run.referee.system, dataset, indexes)} == {"ok"}
    found = {
        each.index: witnesses(each.attempts[0])
        for each in run.screen(dataset.cases(indexes))
        if each.attempts
    }
    assert [index for index, texts in found.items() if texts] == [0, 1, 5, 6, 7]
    assert all((text.score(each) > 0) != text.ROWS[index][1] for index in found for each in found[index])


def test_truncated_texts_are_flagged_before_and_after(classifier):
    long = "good " + "the " * text.MOST_TOKENS
    run, dataset = evaluation(model=classifier), load_dataset(text.table([(long, 1)]))
    assert "truncates 1 of the 1" in preflight(run.protocol, run.referee.system, dataset, [0])[0].message
    assert all("truncates" in each.flags[-1] for each in search(long, model=classifier).candidates)


@pytest.mark.parametrize(
    ("threat", "sections"),
    [({"queries": 25}, {}), ({}, {"search": {"max_passes": 25}}), ({"queries": 2}, {})],
)
def test_probes_are_charged_but_are_never_candidates(threat, sections):
    model, sentence = Weights(), "awful " * 20
    attempt = search(sentence, threat, model=model, **sections)
    asked = model.asked[1 : len(model.asked) - len(attempt.candidates)]
    assert len(set(asked)) == len(asked) == attempt.cost.forward == threat.get("queries", 25)
    assert attempt.generated == sum(len(each.split()) == 20 and each != sentence for each in asked) > 0


def test_a_long_text_is_probed_in_groups():
    assert witnesses(search("plot " * 400 + "good " + "film " * 400, {"queries": 300}))


def test_failures_differ_in_their_words_and_repeat_exactly():
    sentence = "good film fine plot poor film"
    first, again = search(sentence), search(sentence)
    assert {each.parameters[0]["word"] for each in first.candidates if each.is_witness} == {0, 2}
    assert first.candidates == again.candidates
    assert witnesses(first) != witnesses(search(sentence, seed=1))


def test_regeneration_stores_what_was_counted_and_then_goes_further():
    model, case = Weights(), case_of("great film and good plot with fine cast, if a poor end")
    run = evaluation(model=model, search={"keep": 1, "sample": 0}, threat={"access": "labels"})
    (first,) = run.screen([case])[0].attempts
    counted = {each for each in model.asked if text.score(each) < 0 and len(each.split()) == 12}
    stored = list(first.candidates)
    while len(stored) < first.failing + 2:
        stored += [run.regenerate(case, [each.parameters for each in stored], []).attempts[0].candidates[0]]
    texts = [each.content.decode() for each in stored if each.is_witness]
    assert set(texts[: first.failing]) == counted and len(set(texts)) == len(stored)


def test_protected_words_and_texts_with_nothing_to_edit():
    assert not witnesses(search("a good film", {"protected_words": ["Good"]}))
    assert search("I !!!").generated == search("?").generated == 0


def test_a_word_can_take_several_edits():
    threat = {"edits": [{"kind": "word_list", "file": "words"}], "edits_per_word": 2}
    attempt = search("Wonderful!", threat, files={"threat.edits.0.file": b"wonderful,great\ngreat,grand"})
    assert witnesses(attempt) == ["Grand!"]
    assert [step["after"] for step in attempt.candidates[0].parameters] == ["Great", "Grand"]


@pytest.mark.parametrize(("rejection", "fails"), [("safe", False), ("failure", True)])
def test_rejection_of_low_confidence(rejection, fails):
    system = {"model": "classifier", "reject": {"kind": "confidence", "threshold": 0.7}}
    assert bool(witnesses(search("a great film", system=system, failure={"rejection": rejection}))) is fails


def test_the_referee_refuses_bytes_that_are_not_text():
    assert not evaluation().referee.check(case_of("good"), b"go\xffd", []).feasible


SQUEEZE = {"kind": "squeeze", "stage": {"kind": "median"}, "threshold": 0.1}


@pytest.mark.parametrize(
    ("threat", "system", "place"),
    [
        ({"family": "linf", "epsilon": 0.1}, {}, "threat.family"),
        ({}, {"stages": [{"kind": "noise", "sigma": 0.1}]}, "system.stages.0"),
        ({}, {"reject": SQUEEZE}, "system.reject"),
    ],
)
def test_parts_for_images_are_refused(threat, system, place):
    protocol = parse_protocol(text.document(threat, system={"model": "classifier", **system}))
    with pytest.raises(InputError) as raised:
        require_fit(protocol, assemble(protocol.system, Weights()), load_dataset(text.table()))
    assert raised.value.place == place


def test_images_are_refused_by_a_text_model_and_by_a_text_threat():
    protocol, model = parse_protocol(text.document()), Weights()
    images = Dataset(np.zeros((2, 1, 4, 4), np.uint8), np.arange(2))
    with pytest.raises(InputError, match="model reads text"):
        require_fit(protocol, assemble(protocol.system, model), images)
    model.input_shape = images.shape
    with pytest.raises(InputError, match="text threat cannot change images"):
        require_fit(protocol, assemble(protocol.system, model), images)
