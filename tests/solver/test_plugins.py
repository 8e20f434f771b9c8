import sys

import numpy as np
import pytest
import torch

from solver.cost import Meter
from solver.datasets import Dataset
from solver.errors import InputError
from solver.evaluation.particulars import work_out
from solver.models import UnsupportedOperator, is_reference, load_model
from solver.preflight import preflight
from solver.protocol import parse_protocol
from solver.system import DETECTORS, STAGES
from solver.system.assembly import assemble
from solver.system.gradients import trace
from solver.system.surrogates import NONE, PREFERRED
from solver.threats.transforms import TRANSFORMS
from tests.support.linear import LinearProblem, document

PROBLEM = LinearProblem.random()
MODULE = """
from typing import Literal
from solver.system import Detector, Stage
from solver.threats.transforms.rotate import Rotate

class Threshold(Stage):
    kind: Literal["threshold"] = "threshold"
    level: float = 0.5

    def apply(self, images):
        return images > self.level

class Bright(Detector):
    kind: Literal["bright"] = "bright"

    def suspicion(self, view):
        return view.images.mean((1, 2, 3))

class Spin(Rotate):
    kind: Literal["spin"] = "spin"

class Unlisted(Threshold):
    kind: Literal["unlisted"] = "unlisted"

class Corners:
    input_shape = (1, 6, 6)
    class_names = ["nw", "ne", "sw", "se"]
    fingerprint = "first"

    def outputs(self, images):
        return images[:, 0, ::5, ::5].reshape(-1, 4)
"""
ENTRY_POINTS = """
[counterproof.stages]
threshold = acme_parts:Threshold
crashing = acme_missing:Stage
misnamed = acme_parts:Threshold
mistyped = acme_parts:Bright
jpeg = acme_parts:Threshold
[counterproof.detectors]
bright = acme_parts:Bright
[counterproof.transforms]
spin = acme_parts:Spin
[counterproof.models]
corners = acme_parts:Corners
shapeless = acme_parts:Threshold
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    info = tmp_path / "acme-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    (tmp_path / "acme_parts.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    for catalogue in (STAGES, DETECTORS, TRANSFORMS):
        fresh = type(catalogue)(catalogue.base, catalogue.package)
        monkeypatch.setattr(catalogue, "_parts", fresh._parts)
        monkeypatch.setattr(catalogue, "_faults", fresh._faults)
    yield
    sys.modules.pop("acme_parts")


def system_with(**spec):
    return assemble(parse_protocol(document(system=spec)).system, load_model(PROBLEM.onnx()))


def test_a_stage_with_only_apply_runs_and_gets_an_identity_surrogate_and_an_obstacle():
    system = system_with(stages=[{"kind": "threshold", "level": 0.3}])
    assert np.allclose(
        system.respond(PROBLEM.images).outputs, PROBLEM.scores(PROBLEM.images > 0.3), atol=1e-5
    )
    assert system.stages[0].obstacle
    for surrogate, expected in ((PREFERRED, PROBLEM.weights[2]), (NONE, 0)):
        image = torch.tensor(PROBLEM.images[:1], requires_grad=True)
        trace(system, image, (), surrogate, Meter()).logits[0, 2].backward()
        assert np.allclose(image.grad.ravel(), expected)


def test_every_catalogue_has_a_group():
    rejected = system_with(reject={"kind": "bright", "threshold": 0.5}).respond(PROBLEM.images).rejected
    assert np.array_equal(rejected, PROBLEM.images.mean(axis=(1, 2, 3)) > 0.5)
    assert {"spin", "rotate"} <= set(TRANSFORMS)


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("crashing", "No module named 'acme_missing'"),
        ("misnamed", "must default to"),
        ("mistyped", "not a subclass"),
    ],
)
def test_a_broken_plug_in_is_explained_to_whoever_asks_for_it(kind, cause):
    with pytest.raises(
        InputError, match=rf'system\.stages\.0: The plug-in "{kind}" from acme 1\.0 .*{cause}'
    ):
        system_with(stages=[{"kind": kind}])


def test_a_plug_in_neither_replaces_a_built_in_part_nor_adds_what_it_did_not_list():
    assert STAGES["jpeg"].__name__ == "Jpeg" and "unlisted" not in STAGES


def test_a_model_without_a_twin_is_rebuilt_from_its_content_and_gets_a_plan():
    model = load_model(load_model("plugin:corners").content, "plugin:corners")
    assert (model.class_count, model.class_names) == (4, ("nw", "ne", "sw", "se"))
    with pytest.raises(UnsupportedOperator):
        model.twin()
    labels = PROBLEM.images[:, 0, [0, 0, 5, 5], [0, 5, 0, 5]].argmax(axis=1)
    protocol, dataset, cases = parse_protocol(document()), Dataset(PROBLEM.levels, labels), list(range(40))
    particulars = work_out(protocol, model, None, dataset, cases)
    assert particulars.plan.attacks
    assert {
        seen.level for seen in preflight(protocol, particulars.system(protocol, model), dataset, cases)
    } == {"ok"}


def test_a_model_that_has_changed_since_it_was_stored_is_refused():
    content = load_model("plugin:corners").content
    sys.modules["acme_parts"].Corners.fingerprint = "retrained"
    with pytest.raises(InputError, match="has changed since it was stored"):
        load_model(content)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("corner", 'Did you mean "corners"'),
        ("shapeless", "input_shape"),
        ("acme_parts:Corners", "No model plug-in"),
    ],
)
def test_only_a_working_entry_point_can_be_named(name, message):
    with pytest.raises(InputError, match=message):
        load_model(f"plugin:{name}")


def test_references_are_told_from_paths():
    assert list(map(is_reference, ["plugin:a", "hf:a/b", "hf/a.onnx", "C:/a.onnx"])) == [
        True,
        True,
        False,
        False,
    ]
