import numpy as np
import pytest

from adjudication.models import Unblinding
from evalsite.campaigns.inputs import depositing, drafts, library
from evalsite.campaigns.setup.clean_run import BATCH, CleanRun, run_clean
from evalsite.campaigns.setup.confusion import confusion_matrix
from solver.encoding import content_hash
from solver.system import System
from tests.evalsite.setup.pages import npz, url
from tests.support import campaigns
from tests.support.networks import dense_network


def counts(matrix):
    return np.array([[cell.count for cell in row.cells] for row in matrix.rows])


@pytest.mark.parametrize("class_count", [2, 10])
def test_accuracy_and_confusion_match_plain_arithmetic(client, evaluator, class_count):
    random = np.random.default_rng(1)
    weights, images = random.normal(size=(class_count, 16)), random.random((200, 4, 4), np.float32)
    labels = random.integers(class_count, size=200)
    expected = np.zeros((class_count, class_count), int)
    np.add.at(expected, (labels, ((images.reshape(200, 16) - 0.5) @ weights.T).argmax(axis=1)), 1)
    draft = drafts.create_draft(
        {"system": {"stages": [{"kind": "normalize", "mean": [0.5], "std": [1]}]}},
        depositing.add_model("m.onnx", dense_network([weights], [np.zeros(class_count)]), evaluator),
        depositing.add_data("d.npz", npz(images=images, labels=labels), "", None, evaluator),
        evaluator,
    )
    response = client.get(url("setup-understood", draft))
    assert (counts(response.context["matrix"]) == expected).all()
    assert f"{expected.trace() / 2:g}% clean accuracy" in response.text
    assert "little better than guessing" in response.text


def test_a_good_model_gets_no_warning_and_its_samples_unblind(client, draft, evaluator):
    text = client.get(url("setup-understood", draft)).text
    assert "right on 5 of 6 untouched" in text and "guessing" not in text and "labelled across" in text
    shown = {content_hash(image) for image in library.open_data(draft.data_file).images(list(range(6)))}
    assert set(Unblinding.objects.filter(user=evaluator).values_list("source", flat=True)) == shown


def test_the_run_is_bounded_in_size_and_time(evaluator):
    draft = campaigns.make_draft(evaluator, cases=campaigns.LINF_CASES * 10)
    system, dataset = System(library.open_model(draft.model_file)), library.open_data(draft.data_file)
    assert run_clean(system, dataset, most=20).count == 20
    assert run_clean(system, dataset, seconds=0).count == BATCH


def test_a_thousand_classes_show_the_most_confused():
    labels = np.r_[np.arange(1000), [700] * 5]
    run = CleanRun(labels, np.r_[np.arange(1000), [900] * 5], 1000)
    matrix = confusion_matrix(run, [str(index) for index in range(1000)])
    assert counts(matrix).shape == (12, 13)
    assert counts(matrix)[matrix.columns.index("700"), matrix.columns.index("900")] == 5
