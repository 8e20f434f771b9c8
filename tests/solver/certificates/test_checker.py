"""Certificates from the verifier, judged against the exact greatest lead that enumeration gives."""

import copy
import functools
import itertools
from dataclasses import dataclass, replace

import numpy as np
import pytest

from solver.budget import never
from solver.certificate_format.container import pack, unpack
from solver.certificates.checker import Checker, Finding
from solver.evaluation import Evaluation
from solver.evidence import Case, Outcome
from solver.models import load_model
from solver.protocol import parse_protocol
from solver.system import System
from solver.verify import decision, input_splitting, translate
from solver.verify.advice import RECIPE
from tests.support.enumeration import Enumeration
from tests.support.networks import LAYER_KINDS, LAYER_SHAPE, dense_network, network_with, random_layers

SHAPE = (1, 1, 3)
HAIR = 1e-7
LINF = {"family": "linf", "epsilon": 0.4}
VARIANTS = {
    "linf": (0, LINF, None),
    "another linf": (1, LINF, None),
    "one target": (2, LINF, [1]),
    "l1": (3, {"family": "l1", "epsilon": 0.6}, None),
    "l2": (4, {"family": "l2", "epsilon": 0.4}, [2]),
    "blur": (5, {"family": "blur", "size": [1, 3]}, None),
}


@dataclass(frozen=True)
class Problem:
    model: object
    case: Case
    threat: dict
    targets: list | None = None
    margin: float = 0.0
    stages: tuple = ()

    def protocol(self, **search):
        failure = {"margin": self.margin} | ({"targets": self.targets} if self.targets else {})
        system = {"model": "net.onnx", "stages": list(self.stages)}
        return parse_protocol(
            {
                "system": system,
                "data": {"inputs": "x.npz"},
                "threat": self.threat,
                "failure": failure,
                "search": search,
            }
        )

    @property
    def system(self):
        return System(self.model, self.protocol().system.stages)

    @functools.cached_property
    def checker(self):
        return Checker(self.protocol(), self.system, self.case.original.shape)

    def check(self, certificate):
        return self.checker.check(self.case, certificate)

    def prover(self):
        return Evaluation(self.protocol(methods=["verify"]), self.system, self.case.original.shape).prover

    def solve(self, trusts_highs=False, **search):
        return self.prover().solve(
            self.case, self.protocol(**search).search, [], never, trusts_highs=trusts_highs
        )

    def greatest_lead(self):
        protocol, original = self.protocol(), self.case.original.astype(np.float64)
        exact = Enumeration(
            translate(self.model, SHAPE), original, protocol.threat.domain(self.case.original)
        )
        return exact.greatest_lead(protocol.failure.rivals(self.case.label, 3))


def random_model(seed, nudge=0.0):
    """The label is far behind, so that the margin alone decides whether a claim is true."""
    weights, biases = random_layers((3, 6, 5, 3), seed)
    biases[-1] += np.float32([0, 30 + nudge, 30 + nudge]) if seed != 2 else np.float32([0, 30 + nudge, 0])
    biases[-1][1] -= 30 * (seed == 4)
    return load_model(dense_network(weights, biases, SHAPE))


@functools.cache
def on_the_edge(variant):
    """The claim is true for any greater margin, and false for any other."""
    seed, threat, targets = VARIANTS[variant]
    case = Case(0, 0, np.random.default_rng(seed).random(SHAPE, np.float32))
    problem = Problem(random_model(seed), case, threat, targets)
    return replace(problem, margin=problem.greatest_lead())


@functools.cache
def proved(variant, splits_inputs):
    spare = 0.1 if splits_inputs and variant == "l2" else 1e-3  # cells follow a round edge slowly
    problem = replace(on_the_edge(variant), margin=on_the_edge(variant).margin + spare)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(input_splitting, "time_allowed", lambda *_: 60.0 * splits_inputs)
        return problem, problem.solve()


def false_by_a_hair(variant):
    return replace(on_the_edge(variant), margin=on_the_edge(variant).margin - HAIR)


@pytest.mark.parametrize("splits_inputs", [False, True])
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_true_claim_is_confirmed_and_one_that_is_false_by_a_hair_is_not(variant, splits_inputs):
    problem, attempt = proved(variant, splits_inputs)
    assert attempt.outcome is Outcome.PROVED and not attempt.solver_attested
    assert problem.check(attempt.certificate).confirmed
    assert false_by_a_hair(variant).check(attempt.certificate).finding is Finding.NOT_CONFIRMED


def test_the_problems_call_for_every_kind_of_step():
    bodies = [
        unpack(proved(variant, cuts)[1].certificate)[1] for variant in VARIANTS for cuts in (False, True)
    ]
    steps = [step for body in bodies for part in body["parts"] for step in part]
    assert {step["step"] for step in steps} == {"narrow", "compare", "tighten", "branch", "cut"}
    assert max(len(step.get("splits", ())) for step in steps) > 2


def test_a_proof_with_a_hair_to_spare_is_confirmed_and_goes_no_further(monkeypatch):
    monkeypatch.setattr(input_splitting, "time_allowed", lambda *_: 0.0)
    problem = replace(on_the_edge("linf"), margin=on_the_edge("linf").margin + 2e-5)
    certificate = problem.solve().certificate
    assert problem.check(certificate).confirmed
    assert not false_by_a_hair("linf").check(certificate).confirmed


@pytest.mark.parametrize("splits_inputs", [False, True])
def test_a_certificate_does_not_pass_for_another_claim(splits_inputs):
    problem, attempt = proved("linf", splits_inputs)
    for other in others_than_linf():
        assert not other.check(attempt.certificate).confirmed
    assert replace(problem, threat=LINF | {"epsilon": 0.39999}).check(attempt.certificate).confirmed


@functools.cache
def others_than_linf():
    problem = proved("linf", False)[0]
    others = [
        replace(problem, threat=LINF | {"epsilon": 0.41}),
        replace(problem, model=random_model(0, nudge=2e-3)),
        replace(problem, case=replace(problem.case, label=1), margin=0),
        replace(problem, case=replace(problem.case, original=1 - problem.case.original)),
    ]
    others = [other for other in others if other.greatest_lead() > other.margin]
    assert len(others) >= 3
    return others


def arrays_in(body):
    """Each array, as the dictionary that holds it and its key there."""
    for key, value in body.items() if isinstance(body, dict) else enumerate(body):
        if isinstance(value, np.ndarray) and value.size:
            yield body, key
        elif isinstance(value, dict | list):
            yield from arrays_in(value)


def corrupted(certificate, rng):
    kind, body = unpack(certificate)
    for holder, key in rng.choice(np.array(list(arrays_in(body)), dtype=object), rng.integers(1, 4)):
        array = holder[key].astype(float if holder[key].dtype.kind == "f" else np.int32)
        odd = [0, 1, 2, -1, *([1e-300, 0.5, 1e9, 1e308] if array.dtype.kind == "f" else [3, 10**6])]
        changed = np.where(rng.random(array.shape) < rng.random(), rng.choice(odd, array.shape), array)
        scaled = array * rng.random(array.shape) if array.dtype.kind == "f" else array[::-1]
        holder[key] = [changed, np.abs(changed), scaled, array[:-1]][rng.integers(4)].astype(array.dtype)
    return pack(kind, body)


@pytest.mark.parametrize("splits_inputs", [False, True])
@pytest.mark.parametrize("variant", ["linf", "one target", "l1"])
def test_no_corruption_makes_a_false_claim_pass(variant, splits_inputs):
    rng, false = np.random.default_rng(0), false_by_a_hair(variant)
    certificate = proved(variant, splits_inputs)[1].certificate
    findings = {false.check(corrupted(certificate, rng)).finding for _ in range(12 if splits_inputs else 50)}
    assert findings == {Finding.NOT_CONFIRMED, Finding.MALFORMED}


def test_no_misplaced_value_escapes_as_an_exception():
    problem, attempt = proved("linf", True)
    odd = [None, True, -1, 10**400, "x", [], [[]], {}, np.zeros(2), np.int8([1]), np.zeros((1, 0))]
    for place, step in enumerate(unpack(attempt.certificate)[1]["parts"][0]):
        for key, value in itertools.product(step, odd):
            parts = unpack(attempt.certificate)[1]["parts"]
            parts[0][place][key] = value
            finding = problem.check(pack("steps", {"parts": parts})).finding
            assert finding is Finding.MALFORMED or (key, repr(value)) in [("slopes", "None"), ("at", "-1")]


def test_damaged_bytes_are_malformed():
    (problem, attempt), rng = proved("linf", False), np.random.default_rng(0)
    whole = attempt.certificate
    flipped = [
        whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :] for at in rng.integers(len(whole), size=100)
    ]
    for content in [*flipped, whole[:-1], whole + b"x", b"", None, pack("other", {}), pack("steps", {})]:
        assert problem.check(content).finding is Finding.MALFORMED


def largest_tree():
    """A true claim, its certificate's body, and in that the step with the most splits."""
    bodies = [
        (problem, unpack(made.certificate)[1]) for problem, made in (proved(name, False) for name in VARIANTS)
    ]
    trees = [
        (problem, body, step) for problem, body in bodies for step in body["parts"][0] if "splits" in step
    ]
    return max(trees, key=lambda tree: len(tree[2]["splits"]))


def drop_a_leaf(step):
    step["leaves"][0] = {key: array[1:] for key, array in step["leaves"][0].items()}


def repeat_a_leaf(step):
    step["leaves"].append({key: array[:1] for key, array in step["leaves"][0].items()})
    drop_a_leaf(step)
    step["leaves"][-1]["nodes"] = step["parents"][-1:]


def fill(key, value):
    return lambda step: step["leaves"][0].update({key: np.full(step["leaves"][0][key].shape, value)})


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (drop_a_leaf, "do not cover"),
        (repeat_a_leaf, "do not cover"),
        (lambda step: step.update(leaves=[]), "do not cover"),
        (lambda step: step.update(parents=step["parents"][::-1]), "before it is made"),
        (lambda step: step.update(splits=step["splits"] + 99), "has no unit"),
        (lambda step: step.update(rival=7), "does not have"),
        (lambda step: step["slopes"].update(upper=step["slopes"]["upper"] + 1), "outside 0..1"),
        (fill("duals", -0.5), "outside 0.."),
        (fill("duals", 1.5), "above 1"),
        (fill("duals", np.nan), "NaN"),
        (fill("shares", -1.0), "outside 0.."),
        (fill("shares", 0.0), "does not rule out"),
        (fill("shares", 1e308), "does not rule out"),
    ],
)
def test_broken_advice_is_refused_even_for_a_true_claim(spoil, reason):
    problem, body, step = largest_tree()
    spoil(step)
    assert reason in problem.check(pack("steps", body)).reason


def test_every_cell_must_be_closed_and_cuts_must_form_a_tree():
    problem, attempt = proved("linf", True)
    body = unpack(attempt.certificate)[1]
    emptied, looped = copy.deepcopy(body), copy.deepcopy(body)
    emptied["parts"][-1], looped["parts"][0][-1]["above"] = [], 0
    assert problem.check(pack("steps", emptied)).finding is Finding.NOT_CONFIRMED
    assert "tree" in problem.check(pack("steps", looped)).reason


@pytest.mark.parametrize("search", [{"objective": "closest"}, {"objective": "worst"}, {"tightening": "lp"}])
def test_other_objectives_and_tightenings_give_certificates(search):
    problem = proved("linf", False)[0]
    assert problem.check(problem.solve(trusts_highs=True, **search).certificate).confirmed


def test_a_proof_on_highs_s_word_has_no_certificate_until_it_is_solved_without():
    problem = proved("linf", False)[0]
    attested = problem.solve(trusts_highs=True, tightening="interval_arithmetic")
    assert (attested.outcome, attested.solver_attested, attested.certificate) == (Outcome.PROVED, True, None)
    assert problem.check(problem.solve(tightening="interval_arithmetic").certificate).confirmed


def test_branches_that_are_rounded_batch_by_batch_still_cover_the_set(monkeypatch):
    monkeypatch.setattr(input_splitting, "time_allowed", lambda *_: 0.0)
    monkeypatch.setattr(decision.advice, "_MAX_PENDING_BYTES", 0)
    problem = largest_tree()[0]
    assert problem.check(problem.solve().certificate).confirmed


def test_a_proof_too_long_to_write_is_reported_as_attested(monkeypatch):
    monkeypatch.setattr(decision.advice, "Notebook", functools.partial(decision.advice.Notebook, room=10))
    attempt = proved("linf", False)[0].solve()
    assert (attempt.outcome, attempt.solver_attested, attempt.certificate) == (Outcome.PROVED, True, None)


@pytest.mark.parametrize("kind", LAYER_KINDS)
def test_the_verifier_and_the_checker_number_units_alike(kind):
    """With the margin just past the verifier's bound, slopes on the wrong units would not reach it."""
    model, stages = load_model(network_with(kind)), ({"kind": "normalize", "mean": [0.4, 0.5], "std": 0.3},)
    case = Case(0, 0, np.random.default_rng(0).random(LAYER_SHAPE, np.float32))
    problem = Problem(model, case, {"family": "linf", "epsilon": 0.1}, stages=stages)
    (((first,), _),) = problem.prover().bound([case])
    problem = replace(problem, margin=max(1e-7 - first.bound, 0))
    (((attempt,), _),) = problem.prover().bound([case])
    assert problem.check(attempt.certificate).confirmed


def test_a_tie_is_never_confirmed():
    """At the corner (1, 1) the outputs are equal. With the least float32 step more for the label, they never are."""
    case = Case(0, 0, np.full((1, 1, 2), 0.5, np.float32))
    for bias, is_true in [(2, False), (np.nextafter(np.float32(2), 3), True)]:
        model = load_model(dense_network([np.eye(2), [[0, 0], [1, 1]]], [[0, 0], [bias, 0]], (1, 1, 2)))
        assert Problem(model, case, {"family": "unrestricted"}).check(RECIPE.to_bytes()).confirmed == is_true


def test_a_system_that_cannot_be_proved_is_never_confirmed():
    problem = replace(on_the_edge("linf"), margin=1e6)
    assert problem.check(RECIPE.to_bytes()).confirmed
    for other, reason in [
        (replace(problem, stages=({"kind": "quantize", "levels": 4},)), "not affine"),
        (replace(problem, case=replace(problem.case, label=3)), "lacks an output"),
        (replace(problem, case=replace(problem.case, original=problem.case.original + 5)), "on 0..1"),
    ]:
        assert reason in other.check(RECIPE.to_bytes()).reason
