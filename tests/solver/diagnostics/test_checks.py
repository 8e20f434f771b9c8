"""Each fault is built into a linear classifier or its attack, so the part at fault is known."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.stats import norm

from solver.attacks.pgd import Pgd
from solver.attacks.planning import AttackPlan, plan_attacks
from solver.budget import OutOfTime
from solver.datasets import Dataset, load_dataset
from solver.diagnostics import Diagnosis, Sign, Verdict, bench
from solver.diagnostics.diagnosing import diagnose
from solver.diagnostics.subject import Subject
from solver.models import load_model
from solver.protocol import parse_protocol
from solver.streams import Purpose
from solver.system import Stage
from solver.system.assembly import assemble
from tests.support.linear import LinearProblem, document

PROBLEM = LinearProblem.random(count=14)
FEW = LinearProblem.random(count=5)
NOISE = {"kind": "noise", "sigma": 0.05}
QUANTIZE = {"kind": "quantize", "levels": 64}
PGD = {"kind": "pgd", "steps": 10, "random_start": False}


# These leave `kind` without a default, which keeps them out of the catalogues.
class Harmless(Stage):
    def apply(self, images):
        return images

    def differentiable(self, images):
        return images


class Backwards(Harmless):
    def differentiable(self, images):
        return -images


class Singular(Harmless):
    def differentiable(self, images):
        return images + (0 * images).sqrt()


class Fickle(Harmless):
    """Inverts an image unless it is alone."""

    def apply(self, images):
        return images if len(images) == 1 else 1 - images


class Forgetful(Pgd):
    kind: str

    def search(self, gateway, efforts):
        super().search(gateway, efforts)
        for effort in efforts:
            for run in effort.finalists:
                run.best, run.merit = effort.pursuit.case.original, (False, False, 0)


@dataclass
class Watched:
    """A model that counts its passes, and may have a twin of another mind."""

    model: object
    twin_of: object = None
    forward: int = 0
    backward: int = 0

    def __getattr__(self, name):
        return getattr(self.model, name)

    def outputs(self, images):
        self.forward += len(images)
        return self.model.outputs(images)

    def twin(self):
        return self._follow

    def _follow(self, images):
        self.forward += len(images)
        self.backward += len(images)
        return (self.twin_of or self.model).twin()(images)


def model_of(problem):
    return load_model(problem.onnx(), "linear.onnx")


def examine(*attacks, problem=PROBLEM, model=None, around=None, plan=None, cancelled=bool, **sections):
    """`around` is put between two harmless stages."""
    search = {"methods": ["attack"], "attacks": attacks or None} | sections.pop("search", {})
    protocol = parse_protocol(document(search=search, **sections))
    system = assemble(protocol.system, model or model_of(problem))
    if around:
        system = replace(system, stages=(Harmless(kind="a"), around(kind="faulty"), Harmless(kind="b")))
    dataset, indexes = Dataset(problem.levels, problem.labels), list(range(len(problem.labels)))
    return diagnose(protocol, system, plan or plan_attacks(protocol, system), dataset, indexes, cancelled)


def blamed(diagnosis):
    return {finding.sign: finding.culprit.place for finding in diagnosis.findings}


def check(diagnosis, sign):
    return next(each for each in diagnosis.checks if each.sign is sign)


def remedied(diagnosis, sign, **sections):
    return examine(search=check(diagnosis, sign).remedy.search, **sections)


@pytest.mark.parametrize(
    "sections",
    [
        {"threat": {"family": "l2", "epsilon": 0.2}},
        {"threat": {"family": "linf", "epsilon": 1e-4}},
        {"threat": {"family": "unrestricted"}},
        {"system": {"stages": [NOISE, QUANTIZE]}, "problem": FEW},
        {
            "system": {"stages": [{"kind": "total_variation", "iterations": 3, "weight": 0.02}]},
            "problem": FEW,
        },
    ],
    ids=["l2", "tiny epsilon", "unrestricted", "noise and quantise", "optimisation loop"],
)
def test_the_adaptive_default_raises_no_alarm(sections):
    diagnosis = examine(**sections)
    assert blamed(diagnosis) == {}
    assert [each.sign for each in diagnosis.checks] == list(Sign)
    assert Diagnosis.model_validate_json(diagnosis.model_dump_json()) == diagnosis


def test_success_against_epsilon_is_that_of_the_closed_form():
    diagnosis = examine()
    assert (blamed(diagnosis), diagnosis.cases) == ({}, tuple(range(2, 14)))
    for point in diagnosis.success:
        assert point.fooled == PROBLEM.states(point.epsilon).count("broken")


def test_zero_gradients_are_traced_to_the_quantiser_and_not_the_noise():
    diagnosis = examine(PGD | {"surrogate": "none"}, problem=FEW, system={"stages": [NOISE, QUANTIZE]})
    assert blamed(diagnosis)[Sign.DEAD_GRADIENTS] == "system.stages.1"
    assert check(diagnosis, Sign.DEAD_GRADIENTS).remedy.search == {"methods": ["attack"], "attacks": None}


def test_non_finite_gradients_are_traced_to_their_stage():
    finding = check(examine(PGD, around=Singular), Sign.DEAD_GRADIENTS)
    assert finding.culprit.place == "system.stages.1"
    assert "not finite at its input" in finding.explanation


def test_saturated_logits_are_blamed_on_the_model_unless_another_loss_sees_through_them():
    loud = replace(PROBLEM, weights=PROBLEM.weights * 1e4, bias=PROBLEM.bias * 1e4)
    assert blamed(examine(PGD | {"loss": "ce"}, problem=loud))[Sign.DEAD_GRADIENTS] == "system.model"
    assert blamed(examine(PGD | {"loss": "ce"}, PGD, problem=loud)) == {}


def test_a_derivative_that_misleads_shows_three_signs():
    signs = dict.fromkeys([Sign.BLACK_BOX, Sign.UNBOUNDED, Sign.EPSILON], "system.stages.1")
    assert blamed(examine(PGD, around=Backwards)) == signs


def test_one_step_beats_many_that_are_too_short_and_the_loss_is_still_moving():
    diagnosis = examine(PGD | {"step_size": 0.01, "decay": False})
    assert blamed(diagnosis)[Sign.ONE_STEP] == blamed(diagnosis)[Sign.STILL_MOVING] == "search.attacks"
    assert check(diagnosis, Sign.STILL_MOVING).remedy.search["attacks"][0]["steps"] == 40


def test_more_steps_cure_a_loss_that_is_still_moving():
    diagnosis = examine(PGD | {"step_size": 0.04, "decay": False})
    assert Sign.STILL_MOVING in blamed(diagnosis)
    assert Sign.STILL_MOVING not in blamed(remedied(diagnosis, Sign.STILL_MOVING))


def test_a_cap_that_cuts_the_attack_short_is_named():
    diagnosis = examine(PGD | {"step_size": 0.1, "decay": False}, search={"max_passes": 3})
    assert blamed(diagnosis)[Sign.ONE_STEP] == "search.max_passes"
    assert check(diagnosis, Sign.ONE_STEP).remedy.search["max_passes"] is None


def test_an_attack_that_forgets_its_success_is_caught():
    diagnosis = examine(PGD, plan=AttackPlan(attacks=(Forgetful(kind="forgetful", steps=10),)))
    assert blamed(diagnosis)[Sign.LOST_ITERATE] == "search.attacks"


def test_a_success_that_depends_on_the_batch_is_traced_to_its_stage():
    assert blamed(examine(PGD, around=Fickle))[Sign.LOST_ITERATE] == "system.stages.1"


def test_a_twin_that_is_fooled_alone_is_caught():
    other = replace(PROBLEM, bias=PROBLEM.bias + np.float32([9, 0, 0, 0]))
    model = Watched(model_of(PROBLEM), twin_of=model_of(other))
    assert blamed(examine(PGD, model=model))[Sign.SURROGATE] == "system.model"


def test_an_attack_that_ignores_the_rejection_rule_is_caught():
    guarded = {"system": {"reject": {"kind": "confidence", "threshold": 0.6}}}
    diagnosis = examine(PGD | {"detector": "ignore"}, **guarded)
    assert blamed(diagnosis)[Sign.SURROGATE] == "system.reject"
    assert Sign.SURROGATE not in blamed(examine(PGD | {"detector": "ignore"}, PGD, **guarded))


def test_noisy_estimates_have_the_variance_of_the_closed_form_and_more_draws_cure_them():
    """Clipping passes each pixel's slope with chance p, so k draws give a variance of |slope|^2 p (1 - p) / k."""
    weights = np.float32([np.ones(36), np.zeros(36)])
    levels = np.full((4, 1, 6, 6), 128, np.uint8)
    problem = LinearProblem(weights, np.float32([10, 0]), levels, np.zeros(4, int))
    noisy = {"problem": problem, "system": {"stages": [{"kind": "noise", "sigma": 5}]}}
    diagnosis, chance = examine(PGD, **noisy), 2 * norm.cdf(0.5 / 5) - 1
    for each in diagnosis.steadiness:
        assert each.variance == pytest.approx(36 * chance * (1 - chance) / each.draws, rel=0.3)
        assert each.agreement == pytest.approx(chance / (chance + (1 - chance) / each.draws), abs=0.12)
    assert blamed(diagnosis)[Sign.NOISY_GRADIENTS] == "system.stages.0"
    assert Sign.NOISY_GRADIENTS not in blamed(remedied(diagnosis, Sign.NOISY_GRADIENTS, **noisy))


def test_a_target_that_nothing_reaches_is_not_held_against_the_attack():
    hopeless = replace(PROBLEM, bias=PROBLEM.bias - np.float32([0, 0, 0, 1000]))
    diagnosis = examine(PGD, problem=hopeless, failure={"targets": [3]})
    assert blamed(diagnosis) == {}
    assert check(diagnosis, Sign.UNBOUNDED).verdict is Verdict.SKIPPED


@pytest.mark.parametrize("access", ["gradients", "scores", "labels"])
def test_access_is_honoured_and_every_pass_is_counted(access):
    model = Watched(model_of(FEW))
    threat = {"family": "linf", "epsilon": 0.04, "access": access}
    diagnosis = examine(*[PGD] * (access == "gradients"), problem=FEW, model=model, threat=threat)
    assert blamed(diagnosis) == {}
    assert (diagnosis.cost.forward, diagnosis.cost.backward) == (model.forward, model.backward)
    assert (model.backward > 0) == (access == "gradients")


def test_it_repeats_exactly_and_draws_only_for_diagnosis(monkeypatch):
    purposes, stream_for = set(), bench.stream_for
    monkeypatch.setattr(bench, "stream_for", lambda *key: purposes.add(key[2]) or stream_for(*key))
    first, again = (examine(PGD, problem=FEW, system={"stages": [NOISE]}) for _ in range(2))
    assert first == again
    assert purposes == {Purpose.DIAGNOSIS}


def test_it_stops_when_cancelled():
    model = Watched(model_of(PROBLEM))
    with pytest.raises(OutOfTime):
        examine(model=model, cancelled=lambda: model.backward > 0)
    assert model.forward < 100


def test_nothing_is_checked_at_epsilon_zero():
    diagnosis = examine(threat={"family": "linf", "epsilon": 0})
    assert {each.verdict for each in diagnosis.checks} == {Verdict.SKIPPED}


def test_large_images_get_a_smaller_sample():
    protocol = parse_protocol(document())
    system = assemble(protocol.system, model_of(PROBLEM))
    plan = plan_attacks(protocol, system)
    sizes = [Subject(protocol, system, plan, (3, side, side)).sample_size for side in (32, 128, 224)]
    assert sizes == [20, 12, 4]


def test_wk17a_raises_no_alarm(reference_data):
    protocol = parse_protocol(document({"family": "linf", "epsilon": 0.1}))
    system = assemble(
        protocol.system, load_model((reference_data / "models/wk17a.onnx").read_bytes(), "wk17a.onnx")
    )
    mnist = load_dataset(
        *(reference_data / f"mnist/t10k-{name}-ubyte.gz" for name in ("images-idx3", "labels-idx1"))
    )
    diagnosis = diagnose(protocol, system, plan_attacks(protocol, system), mnist, list(range(500)))
    assert blamed(diagnosis) == {}
    assert diagnosis.cost.forward < 50_000
