import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import depositing
from tests.evalsite.pages.conftest import auditor, evaluator, outsider, reader  # noqa: F401
from tests.support import campaigns


@pytest.fixture(autouse=True)
def no_broker(monkeypatch):
    monkeypatch.setattr(lifecycle, "wake_workers", lambda: None)


@pytest.fixture
def lean(evaluator):  # noqa: F811
    """The model of bars, with a head start for "across"."""

    def model_file(head_start):
        model = onnx.load_from_string(campaigns.model_bytes())
        bias = numpy_helper.from_array(np.array([head_start, 0, -1], np.float32), "bias")
        model.graph.initializer[1].CopyFrom(bias)
        return depositing.add_model("leaning.onnx", model.SerializeToString(), evaluator.user)

    return model_file


@pytest.fixture
def finish(evaluator, lean):  # noqa: F811
    """Takes the arguments of `campaigns.make_draft`."""

    def run(*arguments, head_start=0, **options):
        draft = campaigns.make_draft(evaluator.user, *arguments, **options)
        if head_start:
            draft.model_file = lean(head_start)
            draft.save()
        return campaigns.finish(lifecycle.launch(draft, evaluator.user))

    return run


@pytest.fixture
def rotate(finish):
    """One bar, whose turns by 60 and 90 degrees fail."""

    def run(head_start=0, threat=campaigns.ROTATION_THREAT, classes=campaigns.CLASSES, search=(), **validity):
        validity = {"sampled_cases": 0, "controls": 0, **validity}
        cases = campaigns.ROTATION_CASES[:1]
        return finish(
            threat, cases, head_start=head_start, classes=classes, validity=validity, search=dict(search)
        )

    return run
