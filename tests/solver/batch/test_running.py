import copy
import csv
import inspect
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat

from solver import (
    BlurringPerturbationFamily,
    LInfNormBoundedPerturbationFamily,
    SolveRerunOption,
    batch_find_targeted_attack,
    batch_find_untargeted_attack,
    find_adversarial_example,
)
from solver.batch import running
from solver.batch.folder import BatchFolder
from solver.batch.rows import Row
from solver.datasets import as_dataset, load_dataset
from solver.models import load_model
from tests.support.networks import dense_network

# The model's scores are its inputs, so the closest change is half the gap between two of them.
INPUTS = np.array([[0.9, 0.1, 0.2], [0.5, 0.4, 0.1], [0.2, 0.7, 0.1]])
LABELS = np.array([0, 0, 2])
ROBUST, FRAGILE, WRONG = range(3)
THREAT = {"pp": LInfNormBoundedPerturbationFamily(0.1), "norm_order": math.inf}


def copying_model(scale=1.0):
    return load_model(dense_network([np.eye(3), scale * np.eye(3)], [np.zeros(3)] * 2), "copy.onnx")


MODEL = copying_model()


@pytest.fixture
def folder(tmp_path):
    return BatchFolder(tmp_path / "copy__linf-norm-bounded-0.1__Inf")


@pytest.fixture
def batch(tmp_path):
    def run(indexes=range(3), nn=MODEL, dataset=(INPUTS, LABELS), **options):
        function = batch_find_targeted_attack if "target_labels" in options else batch_find_untargeted_attack
        return function(nn, dataset, indexes, **{"save_path": tmp_path} | THREAT | options)

    return run


@pytest.fixture
def intercept(monkeypatch):
    """Passes each solve's result through a function."""

    def install(change):
        def find(*given, **options):
            return change(find_adversarial_example(*given, **options))

        monkeypatch.setattr(running, "find_adversarial_example", find)

    return install


def table(folder):
    return list(csv.DictReader((folder.path / "summary.csv").read_text().splitlines()))


def stored(folder, row):
    return loadmat(folder.path / row.result_relative_path, squeeze_me=True)


def samples(run):
    return [row.sample_number for row in run.added]


def pairs(run):
    return [(row.sample_number, *row.target_indexes) for row in run.added]


def test_an_untargeted_batch_writes_a_row_and_a_file_for_each_sample(batch, folder):
    run = batch()
    assert (run.folder, list(run.added)) == (folder.path, folder.rows)
    shown = (
        "SampleNumber",
        "PredictedIndex",
        "TargetIndexes",
        "SolveStatus",
        "IsInfeasible",
        "WitnessVerified",
    )
    assert [[line[heading] for heading in shown] for line in table(folder)] == [
        ["1", "1", "[2, 3]", "INFEASIBLE", "true", "false"],
        ["2", "1", "[2, 3]", "OPTIMAL", "false", "true"],
        ["3", "2", "[1, 2]", "OPTIMAL", "false", "true"],
    ]
    assert [row.objective_value for row in run.added[1:]] == pytest.approx([0.05, 0], abs=1e-5)
    assert len(list((folder.path / "run_results").iterdir())) == 3


def test_a_witness_is_stored_with_its_measurements(batch, folder):
    (row,) = batch([FRAGILE]).added
    result = stored(folder, row)
    assert result["PerturbedInputValue"][:2] == pytest.approx([0.45, 0.45], abs=1e-5)
    assert result["PerturbationValue"] == pytest.approx(result["PerturbedInputValue"] - INPUTS[1], abs=1e-6)
    assert result["WitnessOutput"] == pytest.approx(result["PerturbedInputValue"], abs=1e-6)
    assert result["WitnessDistance"] == pytest.approx(0.05, abs=1e-5)
    assert (result["SolveStatus"], result["WitnessMargin"]) == ("OPTIMAL", row.witness_margin)


def test_saving_leaves_the_result_as_it_was(batch, intercept):
    seen = []
    intercept(lambda result: seen.append((result, copy.deepcopy(result))) or result)
    batch([FRAGILE])
    ((saved, before),) = seen
    np.testing.assert_equal(vars(saved), vars(before))


def test_numbers_that_a_solve_did_not_give_are_nan(batch, folder):
    result = stored(folder, *batch([ROBUST]).added)
    assert np.isnan([result["ObjectiveValue"], result["ObjectiveBound"]]).all()
    assert "PerturbedInputValue" not in result
    assert [table(folder)[0][heading] for heading in ("ObjectiveValue", "WitnessMargin")] == ["NaN", "NaN"]


def test_a_candidate_that_fails_its_checks_is_kept_and_stays_ambiguous(batch, folder, intercept):
    intercept(lambda result: replace(result, witness_target_verified=False, witness_margin=-0.5))
    (row,) = batch([FRAGILE]).added
    assert (row.witness_available, row.witness_verified, row.witness_margin) == (True, False, -0.5)
    assert folder.witness(row).shape == (1, 1, 3)
    assert samples(batch([FRAGILE], solve_rerun_option="resolve_ambiguous_cases")) == [FRAGILE]


def test_the_original_input_gets_a_row_but_no_file(batch, folder):
    (row,) = batch([WRONG], solve_if_predicted_in_targeted=False).added
    assert (row.result_relative_path, row.solve_status, row.tightening_approach) == (None, "OPTIMAL", "NA")
    assert (row.solve_time, row.objective_value, row.objective_bound, row.witness_verified) == (0, 0, 0, True)
    assert row.witness_margin == pytest.approx(0.6)
    assert list((folder.path / "run_results").iterdir()) == []


def test_options_are_passed_on_and_have_the_same_defaults(batch, monkeypatch):
    seen = {}

    def find(*given, **options):
        seen.update(options)
        return find_adversarial_example(*given, **options)

    monkeypatch.setattr(running, "find_adversarial_example", find)
    options = {
        "optimizer": "highs",
        "main_solve_options": {"time_limit": 50},
        "tightening_algorithm": "lp",
        "tightening_options": {"time_limit": 20},
        "solve_if_predicted_in_targeted": False,
        "adversarial_example_objective": "worst",
    }
    batch([WRONG], **options)
    assert seen == options | THREAT
    single = inspect.signature(find_adversarial_example).parameters
    for function in (batch_find_untargeted_attack, batch_find_targeted_attack):
        assert all(
            inspect.signature(function).parameters[name].default == single[name].default for name in seen
        )


def test_results_go_to_the_current_folder_by_default(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    batch_find_untargeted_attack(MODEL, (INPUTS, LABELS), [WRONG], "highs", {})
    assert (tmp_path / "copy__unrestricted__1/summary.csv").exists()


def test_an_interrupted_batch_restarts_where_it_stopped(batch, folder, intercept):
    def interrupt(result):
        if result.witness_available:
            raise KeyboardInterrupt
        return result

    intercept(interrupt)
    with pytest.raises(KeyboardInterrupt):
        batch()
    intercept(lambda result: result)
    run = batch()
    assert (samples(run), run.skipped) == ([FRAGILE, WRONG], 1)


def test_a_half_written_row_is_solved_again(batch, folder):
    batch()
    summary = folder.path / "summary.csv"
    summary.write_bytes(summary.read_bytes()[:-4])
    with pytest.warns(UserWarning, match="half-written"):
        assert samples(batch()) == [WRONG]
    assert [line["SampleNumber"] for line in table(folder)] == ["1", "2", "3"]


def test_never_and_always(batch, snapshot, tmp_path):
    assert samples(batch([1, 0, 1])) == [1, 0]
    before = snapshot(tmp_path)
    assert samples(batch([0, 1])) == []
    assert snapshot(tmp_path) == before
    assert samples(batch([0, 1], solve_rerun_option=SolveRerunOption.ALWAYS)) == [0, 1]


def test_the_most_recent_row_decides(batch, folder):
    batch()
    folder.append(Row(ROBUST, solve_status="TIME_LIMIT"))
    assert samples(batch(solve_rerun_option="resolve_ambiguous_cases")) == [ROBUST]
    assert samples(batch(solve_rerun_option="resolve_ambiguous_cases")) == []


def test_feasibility_results_are_refined_once(batch):
    batch([ROBUST, FRAGILE], adversarial_example_objective="feasibility")
    (row,) = batch([ROBUST, FRAGILE], solve_rerun_option="refine_insecure_cases").added
    assert (row.sample_number, row.objective_value) == (FRAGILE, pytest.approx(0.05, abs=1e-5))
    assert samples(batch([ROBUST, FRAGILE], solve_rerun_option="refine_insecure_cases")) == []


def test_a_targeted_batch_schedules_each_pair_and_skips_the_label(batch):
    batch([FRAGILE])
    assert pairs(batch([FRAGILE], target_labels=[0, 1])) == [(FRAGILE, 1)]
    assert pairs(batch([FRAGILE, WRONG], target_labels=range(3))) == [(FRAGILE, 2), (WRONG, 0), (WRONG, 1)]
    again = batch([FRAGILE, WRONG], target_labels=range(3), solve_rerun_option="retarget_infeasible_cases")
    assert pairs(again) == [(FRAGILE, 2), (WRONG, 0)]


def test_a_targeted_row_that_stands_in_for_an_untargeted_one_is_pointed_out(batch):
    batch([FRAGILE], target_labels=[2])
    with pytest.warns(UserWarning, match="other targets"):
        assert samples(batch([FRAGILE])) == []


def test_a_sample_that_another_process_settles_first_gets_one_row(batch, folder, intercept):
    def overtake(result):
        folder.append(Row(ROBUST))
        folder.append(Row(FRAGILE))
        return result

    intercept(overtake)
    assert samples(batch([ROBUST, FRAGILE])) == []
    assert len(folder.rows) == 2


def test_a_read_only_folder_is_refused_only_if_there_is_something_to_add(batch, monkeypatch):
    batch([ROBUST])
    monkeypatch.setattr("os.access", lambda path, mode: False)  # permissions do not bind a superuser
    assert batch([ROBUST]).skipped == 1
    with pytest.raises(ValueError, match="writable"):
        batch([FRAGILE])


def test_another_network_of_the_same_name_is_refused(batch):
    batch([ROBUST])
    with pytest.raises(ValueError, match="different network"):
        batch(nn=copying_model(2.0))


@pytest.mark.parametrize("dataset", [(INPUTS[::-1], LABELS), (INPUTS, LABELS[::-1])])
def test_other_data_is_refused(dataset, batch):
    batch([WRONG], solve_if_predicted_in_targeted=False)
    with pytest.raises(ValueError, match="other data"):
        batch([FRAGILE], dataset=dataset)


def test_the_same_data_is_recognised_in_other_forms(batch):
    levels = np.uint8(INPUTS * 255)
    batch([ROBUST, WRONG], dataset=(levels, LABELS))
    assert samples(batch([ROBUST], dataset=((levels / 255).tolist()[:2], [0, 0]))) == []
    assert samples(batch(np.arange(3), dataset=as_dataset(levels[:, None], LABELS))) == [FRAGILE]


def test_a_blurs_kernel_is_stored(batch):
    run = batch([FRAGILE], pp=BlurringPerturbationFamily((1, 3)), norm_order=1)
    assert run.folder.name == "copy__blur-(1,3)__1"
    assert BatchFolder(run.folder).blur_kernel(run.added[0]).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"indexes": [0, 3]}, "target_indices"),
        ({"indexes": [-1]}, "target_indices"),
        ({"indexes": [0.5]}, "target_indices"),
        ({"indexes": np.array([True, False, True])}, "target_indices"),
        ({"target_labels": [1, 3]}, "target_labels"),
        ({"target_labels": None}, "target_labels"),
        ({"dataset": INPUTS}, "pair"),
        ({"dataset": (INPUTS, LABELS[:2])}, "2 labels"),
        ({"dataset": (INPUTS[:, :2], LABELS)}, "shape"),
        ({"dataset": (INPUTS, LABELS + 1), "indexes": [0, 2]}, "label at index 2"),
        ({"nn": "absent.onnx"}, "absent.onnx"),
        ({"nn": None}, "nn must"),
        ({"optimizer": "gurobi"}, "optimizer"),
        ({"main_solve_options": {"TimeLimit": 1}}, "TimeLimit"),
        ({"pp": 0.1}, "pp must"),
        ({"pp": BlurringPerturbationFamily((3, 3))}, "height and width"),
        ({"norm_order": 3}, "norm_order"),
        ({"tightening_algorithm": "tight"}, "tightening_algorithm"),
        ({"adversarial_example_objective": "best"}, "adversarial_example_objective"),
        ({"solve_rerun_option": "sometimes"}, "solve_rerun_option"),
        ({"solve_rerun_option": "retarget_infeasible_cases"}, "batch_find_targeted_attack"),
        (
            {"solve_rerun_option": "refine_insecure_cases", "adversarial_example_objective": "feasibility"},
            "exact",
        ),
        ({"save_path": __file__}, "is a file"),
    ],
)
def test_bad_arguments_are_refused_even_with_nothing_to_solve(mistake, message, batch, tmp_path):
    with pytest.raises(ValueError, match=message):
        batch(**{"indexes": []} | mistake)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.filterwarnings("ignore:.*adopted")
def test_the_2018_folder_is_migrated_only_by_a_batch_that_adds_a_row(
    batch, copy_2018, snapshot, reference_data, tmp_path
):
    folder = BatchFolder(copy_2018(tmp_path / "wk17a__linf-norm-bounded-0.1__Inf"))
    mnist = reference_data / "mnist"
    data = load_dataset(mnist / "t10k-images-idx3-ubyte.gz", mnist / "t10k-labels-idx1-ubyte.gz")
    model, before = reference_data / "models/wk17a.onnx", snapshot(tmp_path)
    with pytest.warns(UserWarning, match="adopted"):
        assert batch([0, 1], model, data).skipped == 2
    assert snapshot(tmp_path) == before

    rows = (data.pixels[:2].reshape(2, 784), data.labels[:2])
    batch([0], model, rows, solve_rerun_option="resolve_ambiguous_cases")
    assert [
        (line["SolveStatus"], line["IsInfeasible"], line["WitnessVerified"]) for line in table(folder)
    ] == [
        ("InfeasibleOrUnbounded", "false", ""),
        ("InfeasibleOrUnbounded", "false", ""),
        ("INFEASIBLE", "true", "false"),
    ]
    assert folder.identity.network_name == "wk17a.onnx"
