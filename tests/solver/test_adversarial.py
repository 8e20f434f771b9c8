import math

import numpy as np
import pytest

from benchmarks.closest import TINY_CONV
from solver import (
    BlurringPerturbationFamily,
    L1NormBoundedPerturbationFamily,
    L2NormBoundedPerturbationFamily,
    LInfNormBoundedPerturbationFamily,
    Objective,
    UnrestrictedPerturbationFamily,
    find_adversarial_example,
)
from solver.adversarial import finding
from solver.datasets import load_dataset
from solver.models import load_model
from solver.questions import Point
from tests.support.networks import dense_network

# The outputs are 0.5, the first pixel, and half the last.
CONTENT = dense_network([[[0, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0.5]]], [[0.5, 0, 0]], shape=(1, 2, 2))
MODEL = load_model(CONTENT)
IMAGE = np.float32([[[0.2, 0], [0, 0.4]]])


@pytest.mark.parametrize(("targets", "family", "norm", "distance"), TINY_CONV, ids=str)
def test_the_published_distances_of_tiny_conv(reference_data, targets, family, norm, distance):
    image = np.load(reference_data / "mipverify/tiny-conv-input.npy")
    found = find_adversarial_example(
        reference_data / "models/tiny-conv.onnx", image, targets, pp=family, norm_order=norm
    )
    assert found.solve_status == ("INFEASIBLE" if math.isnan(distance) else "OPTIMAL")
    assert found.objective_value == pytest.approx(distance, abs=1e-5, nan_ok=True)
    assert found.witness_verified != found.is_infeasible


@pytest.mark.parametrize(("case", "distance"), [(92, 0.036517), (492, 0.049309)])
def test_the_published_distances_of_wk17a(reference_data, case, distance):
    mnist = reference_data / "mnist"
    dataset = load_dataset(mnist / "t10k-images-idx3-ubyte.gz", mnist / "t10k-labels-idx1-ubyte.gz")
    found = find_adversarial_example(
        reference_data / "models/wk17a.onnx",
        dataset.pixels[case],
        dataset.labels[case],
        invert_target_selection=True,
        pp=LInfNormBoundedPerturbationFamily(0.1),
        norm_order=math.inf,
    )
    assert found.solve_status == "OPTIMAL" and found.objective_value == pytest.approx(distance, abs=2e-5)


@pytest.mark.parametrize(
    "image", [IMAGE, IMAGE[None], IMAGE[0], IMAGE.ravel(), IMAGE.tolist(), np.uint8(IMAGE * 255)]
)
def test_an_input_in_any_form(image):
    found = find_adversarial_example(MODEL, image, 1)
    assert found.objective_value == pytest.approx(0.3, abs=1e-6)
    assert found.perturbed_input.shape == found.perturbation.shape == np.shape(image)
    np.testing.assert_allclose(found.perturbation.ravel(), [0.3, 0, 0, 0], atol=1e-6)


def test_the_result_answers_to_mipverifys_names(tmp_path):
    (tmp_path / "net.onnx").write_bytes(CONTENT)
    found = find_adversarial_example(
        str(tmp_path / "net.onnx"), IMAGE, 0, invert_target_selection=True, margin=0.1
    )
    assert (found["PredictedIndex"], found["TargetIndexes"], found["SolveStatus"]) == (0, (1, 2), "OPTIMAL")
    assert found["WitnessVerified"] and not found["IsInfeasible"] and found.solved
    assert (found["ObjectiveValue"], found["WitnessMargin"]) == pytest.approx((0.4, 0.1), abs=1e-6)
    with pytest.raises(KeyError):
        found["Model"]


def test_a_tie_reaches_the_target():
    found = find_adversarial_example(MODEL, IMAGE, 2)
    assert found.witness_verified and found.objective_value == pytest.approx(0.6, abs=1e-6)


def test_the_worst_lead():
    family = L2NormBoundedPerturbationFamily(0.5)
    found = find_adversarial_example(
        MODEL, IMAGE, [1], pp=family, adversarial_example_objective=Objective.WORST
    )
    assert (
        found.objective_value == pytest.approx(0.2, abs=1e-6)
        and found.objective_bound >= found.objective_value
    )


def test_a_blur_comes_with_its_kernel():
    found = find_adversarial_example(
        MODEL, np.float32([[0, 1], [0, 0]]), 1, pp=BlurringPerturbationFamily((1, 3))
    )
    np.testing.assert_allclose(found.blur_kernel, [[0, 0.5, 0.5]], atol=1e-6)


def test_an_original_in_target_class_0_needs_no_solve():
    found = find_adversarial_example(MODEL, IMAGE, 0, solve_if_predicted_in_targeted=False)
    assert (found.solved, found.witness_verified, found.objective_value, found.solve_time) == (
        False,
        True,
        0,
        0,
    )
    assert find_adversarial_example(MODEL, IMAGE, 0, margin=0.4, solve_if_predicted_in_targeted=False).solved


def test_no_time_gives_no_verdict():
    found = find_adversarial_example(MODEL, IMAGE, 1, "highs", {"time_limit": 0})
    assert (found.solve_status, found.witness_available, found.perturbed_input) == ("TIME_LIMIT", False, None)


def test_a_point_that_fails_a_check_is_reported_but_is_no_witness(monkeypatch):
    monkeypatch.setattr(finding, "TIE_TOLERANCE", -9)
    found = find_adversarial_example(MODEL, IMAGE, 1)
    assert (
        found.witness_available and found.witness_perturbation_verified and not found.witness_target_verified
    )
    assert not found.witness_verified and not found.is_infeasible and math.isnan(found.objective_value)


@pytest.mark.parametrize(
    ("family", "name", "outside"),
    [
        (UnrestrictedPerturbationFamily(), "unrestricted", 0.7),
        (LInfNormBoundedPerturbationFamily(0.1), "linf-norm-bounded-0.1", 0.11),
        (L1NormBoundedPerturbationFamily(1), "l1-norm-bounded-1", 0.26),
        (L2NormBoundedPerturbationFamily(1e-5), "l2-norm-bounded-1.0e-5", 6e-6),
        (BlurringPerturbationFamily((1, 1)), "blur-(1,1)", 1e-6),
    ],
)
def test_a_family_has_a_folder_name_and_knows_its_members(family, name, outside):
    original, kernel = np.float64(IMAGE), np.ones((1, 1))
    assert str(family) == name
    assert family.contains(original, Point(original, kernel))
    assert not family.contains(original, Point(original + outside, kernel))


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("nn", 3),
        ("nn", "missing.onnx"),
        ("input", IMAGE * 255),
        ("input", IMAGE * np.nan),
        ("input", np.zeros((2, 1, 2, 2))),
        ("input", np.zeros(5)),
        *(("target_selection", targets) for targets in (3, -1, 1.0, True, "1", None, [], [0, 1, 2])),
        ("optimizer", "gurobi"),
        *(
            ("main_solve_options", options)
            for options in ({"time_limt": 1}, {"time_limit": -1}, {"time_limit": "1"}, 5)
        ),
        ("main_solve_options", {"objective_bound": 0.0}),
        ("tightening_options", {"presolve": "perhaps"}),
        ("pp", 0.1),
        ("norm_order", 3),
        ("margin", math.nan),
        ("adversarial_example_objective", "nearest"),
        ("tightening_algorithm", "crown"),
    ],
)
def test_a_bad_argument_is_a_value_error(argument, value):
    with pytest.raises(ValueError):
        find_adversarial_example(**{"nn": MODEL, "input": IMAGE, "target_selection": 1, argument: value})


@pytest.mark.parametrize(
    ("family", "parameter"),
    [
        (LInfNormBoundedPerturbationFamily, -0.1),
        (L2NormBoundedPerturbationFamily, math.nan),
        (BlurringPerturbationFamily, 5),
    ],
)
def test_a_bad_family_is_a_value_error(family, parameter):
    with pytest.raises(ValueError):
        family(parameter)
