"""However the same images are saved, they give the same cases."""

from types import SimpleNamespace

import numpy as np
import pytest

from solver.aligning import aligned
from solver.datasets import load_dataset
from solver.encoding import content_hash
from solver.errors import Ambiguous, InputError
from solver.evaluation import Evaluation
from solver.evidence import Case
from solver.models import load_model
from solver.protocol import parse_protocol
from solver.system import System
from tests.support.datasets import FORMS, GREY, LABELS, NAMES, PIXELS, Saved, cifar, npy
from tests.support.linear import document
from tests.support.networks import dense_network, random_layers

MODEL = SimpleNamespace(class_names=NAMES, class_count=len(NAMES))
ALL = list(range(len(LABELS)))


pytestmark = pytest.mark.usefixtures("hdf5_in_process")


def saved(name):
    return FORMS[name].save(GREY if FORMS[name].is_grey else PIXELS, LABELS)


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_stored_array_and_cases(name, tmp_path, monkeypatch):
    monkeypatch.setattr("solver.datasets.readers.CHUNK_VALUES", 900)
    expected = GREY if FORMS[name].is_grey else PIXELS
    dataset = aligned(saved(name).load(into=tmp_path / "pixels"), MODEL)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [npy(expected)]
    assert [(case.label, content_hash(case.original)) for case in dataset.cases(ALL)] == [
        (label, content_hash(image.astype(np.float32) / 255))
        for label, image in zip(LABELS, expected, strict=True)
    ]


@pytest.mark.parametrize("name", [name for name in FORMS if saved(name).keys])
def test_each_key_is_asked_for_and_its_answer_is_among_the_choices(name):
    form, answers = saved(name), {}
    while answers != form.keys:
        with pytest.raises(Ambiguous) as raised:
            load_dataset(form.inputs, form.labels, **answers)
        key = raised.value.place.removeprefix("data.")
        assert form.keys[key] in raised.value.choices
        answers[key] = form.keys[key]


def test_the_stored_array_gives_the_outcomes_of_the_images_themselves():
    model = load_model(dense_network(*random_layers([90, 11], seed=0), shape=(3, 6, 5)))
    images = PIXELS[:6].astype(np.float32) / 255
    labels = model.outputs(images).argmax(axis=1)
    protocol = parse_protocol(document({"family": "linf", "epsilon": 0.02}, search={"methods": ["verify"]}))
    evaluation = Evaluation(protocol, System(model, ()), images.shape[1:])

    def outcomes(cases):
        return [[attempt.outcome for attempt in found.attempts] for found in evaluation.screen(cases)]

    direct = outcomes([Case(at, int(labels[at]), images[at]) for at in range(6)])
    assert outcomes(FORMS["float16"].save(PIXELS[:6], labels).load().cases(ALL[:6])) == direct
    assert any(direct)


CHECKSUMMED = ("idx gzipped", "npz", "mat", "csv gzipped")
UNGUARDED = (
    "idx",
    "named",
    "mat uncompressed",
    "mat structure",
    "mat with cells",
    "mat 7.3",
    "csv",
    "table of labels",
)


def damaged(content, stream):
    """Headers are at either end, so half of the damage is put there."""
    near_an_end = int(stream.integers(-60, 260)) % len(content)
    at = near_an_end if stream.random() < 0.5 else int(stream.integers(len(content)))
    return content[:at] if stream.random() < 0.25 else content[:at] + stream.bytes(1) + content[at + 1 :]


def read_or_refused(whole, tries, into):
    stream = np.random.default_rng(0)
    for turn in range(tries):
        is_labels = whole.labels and turn % 2
        inputs = whole.inputs if is_labels else damaged(whole.inputs, stream)
        try:
            yield Saved(
                inputs, damaged(whole.labels, stream) if is_labels else whole.labels, whole.keys
            ).load(into=into)
        except InputError as error:
            assert error.place.startswith("data.") and not into.exists()
            yield None


@pytest.mark.parametrize("name", [*CHECKSUMMED, *UNGUARDED, "cifar"])
def test_damage_ends_in_a_message_or_a_valid_read(name, tmp_path):
    whole = Saved(cifar(np.resize(PIXELS, (3, 3072)), LABELS[:3])) if name == "cifar" else saved(name)
    original, refused = whole.load(), 0
    for dataset in read_or_refused(whole, 40, tmp_path / "pixels"):
        refused += dataset is None
        if dataset is not None:
            assert len(dataset.pixels) == len(dataset.labels)
            assert 0 <= dataset.images([0]).min() <= dataset.images([0]).max() <= 1
        if dataset is not None and name in CHECKSUMMED:
            assert np.array_equal(dataset.pixels, original.pixels) and np.array_equal(
                dataset.labels, original.labels
            )
    assert refused
