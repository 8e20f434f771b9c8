import io
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from solver.cost import Meter
from solver.datasets import Dataset, load_dataset
from solver.errors import InputError
from solver.models import load_model
from solver.preflight import preflight
from solver.protocol import parse_protocol
from solver.system import Stage
from solver.system.assembly import assemble
from tests.support.linear import SHAPE, LinearProblem, document
from tests.support.networks import GraphBuilder

PROBLEM = LinearProblem.random(count=120)
DATA = Dataset(PROBLEM.levels, PROBLEM.labels)
SCORES = PROBLEM.scores(PROBLEM.images)
CLASSES = SCORES.argmax(axis=1)
CODES = ["ranges", "accuracy", "outputs", "randomness", "batch", "label_map", "rejection", "production"]
NOISE = [{"kind": "noise", "sigma": 0.1}]


def model_with(before=lambda graph, value: value, after=lambda graph, value: value):
    graph = GraphBuilder(SHAPE, batch="batch")
    pixels = before(graph, graph.node("Flatten", graph.input))
    return graph.content(after(graph, graph.node("Gemm", pixels, PROBLEM.weights, PROBLEM.bias, transB=1)))


def custom(operation):
    class Custom(Stage):
        def apply(self, images):
            return operation(images)

    return Custom(kind="custom")


def observe(
    model=None, data=DATA, production=None, stage=None, meter=None, sections=None, cases=None, **spec
):
    protocol = parse_protocol(document(system=spec, **sections or {}))
    system = assemble(protocol.system, load_model(model or PROBLEM.onnx()))
    system = replace(system, stages=(stage,)) if stage else system
    observations = preflight(protocol, system, data, cases or list(range(len(data))), production, meter)
    assert [seen.code for seen in observations] == CODES
    return {seen.code: seen for seen in observations}


def faults(**arguments):
    return {code: seen.level for code, seen in observe(**arguments).items() if seen.level != "ok"}


def saved(*array, **arrays):
    file = io.BytesIO()
    (np.save if array else np.savez)(file, *array, **arrays)
    return file.getvalue()


def table(heading, *columns):
    rows = [",".join(map(str, row)) for row in zip(*columns, strict=True)]
    return "\n".join(filter(None, [heading, *rows])).encode()


def test_a_sound_system_is_silent_repeatable_and_cheap():
    meter = Meter()
    assert faults(meter=meter) == {} and 120 <= meter.cost.forward <= 135
    random = {"stages": NOISE, "aggregate": {"draws": 3}, "reject": {"kind": "confidence", "threshold": 0.35}}
    assert faults(**random) == {} and observe(**random) == observe(**random)


def test_wk17a_is_silent(reference_data):
    data = load_dataset(
        *(reference_data / f"mnist/t10k-{part}-ubyte.gz" for part in ("images-idx3", "labels-idx1"))
    )
    assert faults(model=reference_data / "models/wk17a.onnx", data=data) == {}


def test_only_development_cases_are_run_if_there_are_any():
    seen = observe(sections={"data": {"development": "100:120"}})
    assert "20 of 20 clean examples" in seen["accuracy"].message


def test_data_that_was_divided_twice():
    assert observe(data=Dataset(PROBLEM.images / 255, PROBLEM.labels))["ranges"].place == "data.inputs"


def test_statistics_on_the_wrong_scale():
    seen = observe(stages=[{"kind": "normalize", "mean": 123, "std": 58}])
    assert "divide them by 255" in seen["ranges"].message and "no normalize stage" in seen["accuracy"].message


@pytest.mark.parametrize(("mean", "std", "advice"), [(0.5, 0.29, "own mean"), (0, 1 / 255, "0..255 scale")])
def test_missing_normalisation(mean, std, advice):
    model = model_with(  # a scale that is folded into weights, where it cannot be seen
        lambda graph, value: graph.node("Add", graph.node("MatMul", value, std * np.eye(36)), float(mean))
    )
    assert advice in observe(model)["accuracy"].message
    assert advice in observe(model, cases=[0, 1, 2])["accuracy"].message
    assert faults(model=model, stages=[{"kind": "normalize", "mean": mean, "std": std}]) == {}


def test_a_needless_normalisation_that_leaves_accuracy_high():
    survives = PROBLEM.scores(PROBLEM.images - 0.3).argmax(axis=1) == CLASSES
    wrong = np.flatnonzero(~survives)[:12]
    kept = np.r_[np.tile(np.flatnonzero(survives), 3)[:200], wrong]
    data = Dataset(PROBLEM.levels[kept], CLASSES[kept])
    assert len(wrong) / len(kept) < 0.2
    seen = observe(data=data, stages=[{"kind": "normalize", "mean": 0.3, "std": 1}])
    assert "With no normalize stage it gets 100%" in seen["accuracy"].message


@pytest.mark.parametrize("seed", range(3))
def test_unrelated_labels_are_near_chance_and_no_permutation(seed):
    labels = np.random.default_rng(seed).permutation(PROBLEM.labels)
    assert faults(data=Dataset(PROBLEM.levels, labels)) == {"accuracy": "warning"}


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        (lambda images: images[..., 1:], "output_shape promises"),
        (lambda images: images * np.nan, "NaN"),
        (lambda images: images.missing, "no attribute"),
    ],
)
def test_a_stage_that_does_not_work_blocks(operation, cause):
    seen = observe(stage=custom(operation))["ranges"]
    assert (seen.level, seen.place) == ("blocking", "system.stages.0") and cause in seen.message


def test_a_model_that_gives_only_nan_blocks():
    model = model_with(after=lambda graph, value: graph.node("Mul", value, np.nan))
    assert faults(model=model)["ranges"] == "blocking"


def test_probabilities_and_logits_are_not_mistaken_for_each_other():
    probabilities = model_with(after=lambda graph, value: graph.node("Softmax", value))
    assert faults(model=probabilities, outputs="logits") == {"outputs": "warning"}
    assert faults(model=probabilities, outputs="probabilities") == {}
    assert faults(outputs="probabilities") == {"outputs": "warning"}
    assert (
        faults(outputs="probabilities", reject={"kind": "confidence", "threshold": 0})["outputs"]
        == "blocking"
    )


def test_dropout_left_on_blocks():
    seen = observe(model_with(lambda graph, value: graph.node("Dropout", value, 0.1, True)))["randomness"]
    assert (seen.level, seen.place) == ("blocking", "system.model")


def test_a_stage_that_draws_by_itself_blocks():
    stream = np.random.default_rng(0)
    seen = observe(stage=custom(lambda images: images + stream.normal(0, 0.01, images.shape)))["randomness"]
    assert (seen.level, seen.place) == ("blocking", "system.stages.0")


def test_a_stage_that_mixes_a_batch_blocks():
    assert faults(stage=custom(lambda images: images + 0.1 * (images.mean(axis=0) - 0.5))) == {
        "batch": "blocking"
    }


def test_a_model_that_would_mix_a_batch_is_reported():
    def mix(graph, value):
        return graph.node("Add", value, graph.node("ReduceMean", value, axes=[0]))

    assert faults(model=model_with(after=mix)) == {"batch": "warning"}


@pytest.mark.parametrize(
    ("order", "named"),
    [([1, 2, 3, 0], "0 as 3, 1 as 0, 2 as 1, 3 as 2."), ([0, 3, 2, 1], ": 1 as 3, 3 as 1.")],
)
def test_a_permuted_label_map_is_named(order, named):
    seen = observe(data=Dataset(PROBLEM.levels, np.array(order)[PROBLEM.labels]))["label_map"]
    assert seen.level == "warning" and named in seen.message


def test_a_rule_that_rejects_many_clean_cases():
    seen = observe(reject={"kind": "confidence", "threshold": 0.9})["rejection"]
    expected = (softmax(SCORES, axis=1).max(axis=1) < 0.9).sum()
    assert seen.level == "warning" and f"below 0.9, which happens on {expected} of 120" in seen.message


PRODUCTION = {
    "logits": lambda scores: saved(scores),
    "probabilities": lambda scores: saved(outputs=softmax(scores, axis=1)),
    "classes": lambda scores: saved(scores.argmax(axis=1)),
    "some cases": lambda scores: saved(index=np.arange(120)[::-7], mine=scores[::-7]),
    "bare table": lambda scores: table("", *scores.round(2).T),
    "from pandas": lambda scores: table(",0,1,2,3", range(120), *scores.T),
    "with labels": lambda scores: table(
        "Case,label,prediction", range(9), [0] * 9, scores[:9].argmax(axis=1)
    ),
    "names": lambda scores: table("class", np.array(list("abcd"))[scores.argmax(axis=1)]),
}


@pytest.mark.parametrize("form", PRODUCTION)
def test_production_outputs_in_every_form(form):
    names = {"data": {"classes": list("abcd")}}
    assert faults(production=PRODUCTION[form](SCORES), sections=names) == {}
    assert faults(production=PRODUCTION[form](SCORES[::-1]), sections=names) == {"production": "warning"}


def test_production_scores_that_differ_with_the_same_answers():
    assert "scores differ" in observe(production=saved(SCORES * 1.5))["production"].message


def test_rejections_in_production_are_compared():
    answers = np.where(softmax(SCORES, axis=1).max(axis=1) < 0.45, "rejected", CLASSES.astype(str))
    assert faults(production=table("", answers), reject={"kind": "confidence", "threshold": 0.45}) == {}
    assert faults(production=table("", answers)) == {"production": "warning"}


def test_a_random_system_need_agree_with_production_only_as_well_as_with_itself():
    noisy = np.clip(PROBLEM.images + np.random.default_rng(9).normal(0, 0.1, PROBLEM.images.shape), 0, 1)
    assert faults(production=saved(PROBLEM.scores(noisy)), stages=NOISE) == {}
    assert faults(production=saved(SCORES[::-1]), stages=NOISE) == {"production": "warning"}


UNREADABLE = {
    "is empty": b"",
    "not readable as text": b"\xff\xfe\x00",
    "a row for each example": b"case,prediction",
    "neither scores nor": b"case\n0",
    'Line 3 has "dog"': b"case,prediction\n0,1\n1,dog",
    "Line 3 has 1 cells": b"0,1\n1,1\n1",
    "appears twice": b"case,prediction\n0,1\n0,2",
    "from 0 to 119, not 120": b"case,prediction\n120,1",
    "from 0 to 3, not 4": saved(np.full(120, 4)),
    "cut short": saved(SCORES)[:200],
    "pickled": saved(np.array([{}])),
    "119 rows": saved(SCORES[1:]),
    "has 3 scores": saved(SCORES[:, 1:]),
    "NaN": saved(SCORES * np.nan),
    "several arrays": saved(first=SCORES, second=SCORES),
    "different lengths": saved(case=np.arange(3), scores=SCORES),
}


@pytest.mark.parametrize("message", UNREADABLE)
def test_unreadable_production_outputs(message):
    with pytest.raises(InputError, match=rf"data\.production_outputs: .*{message}"):
        observe(production=UNREADABLE[message])
