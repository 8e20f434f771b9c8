import numpy as np
import pytest

from evalsite.artifacts import store
from evalsite.campaigns.inputs import drafts, library
from evalsite.campaigns.jobs import leases
from evalsite.workers import identity, recording
from solver.evidence import Findings, Outcome, attempt_with
from solver.referee import Referee
from solver.system import System
from tests.evalsite.pages.looking import url, words
from tests.support import campaigns


def test_a_broken_case_shows_its_evidence(finished, evaluator, auditor):
    witness = finished.cases.get(index=2).witness
    for client in (evaluator, auditor):
        response = client.get(url("case", finished, 2))
        page = words(response)
        assert "Case 2 Broken" in page
        assert "The label is across. The system says across." in page
        assert "The system says down." in page
        assert f"across (label) {31 / 255:.3f}" in page
        assert "✓ No pixel changed by more than 0.1" in page
        assert "Difference, amplified ×10" in page  # noqa: RUF001
        assert url("artifact", finished, witness.pk) in response.text


def test_a_certified_case_names_its_proof(finished, auditor):
    page = words(auditor.get(url("case", finished, 0)))
    assert "Basis: linear bounds." in page
    assert "Lower bound on the label" in page and "lead: 0.8." in page
    assert "Artifact" not in page


def test_previous_and_next_skip_what_is_not_a_case(evaluator):
    campaign = campaigns.launch(evaluator.user, data={"cases": "0:1,3:5"})
    middle = evaluator.get(url("case", campaign, 3)).text
    assert f'rel="prev" href="{url("case", campaign, 0)}"' in middle
    assert f'rel="next" href="{url("case", campaign, 4)}"' in middle
    assert "Previous case" not in words(evaluator.get(url("case", campaign, 0)))
    assert evaluator.get(url("case", campaign, 1)).status_code == 404


def test_each_candidate_has_its_own_judgments(rotated, auditor, reader):
    campaigns.judge_all(rotated, reader.user, campaigns.DOWN)
    mildest, other = rotated.cases.get(index=0).candidates.filter(failing=True).order_by("distance")
    page = words(auditor.get(url("case", rotated, 0)))
    assert "Rotate 60 degrees Invalid" in page and "Rotate 90 degrees Invalid" in page
    assert "Settled as down: the change altered the label" in page
    assert "R1 down First · Blind" in page and mildest.artifact_id in page
    assert "Yes: readers took it for across" in page and "the-reader" not in page
    page = words(auditor.get(url("case", rotated, 0), {"candidate": other.pk}))
    assert "R1 down First · Not blind" in page and other.artifact_id in page


def test_a_float32_witness_says_whether_its_picture_fails_too(evaluator):
    threat = {"family": "linf", "epsilon": 0.1, "encoding": "float32"}
    campaign = campaigns.linf_campaign(evaluator.user, threat=threat, validity={"oracle": "human"})
    assert "Rounded to 8 bits, it still makes" in words(evaluator.get(url("case", campaign, 2)))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda image: image, "the real system does not fail on it"),
        (lambda image: 1 - image, "it is not an allowed change"),
        (lambda image: np.zeros((2, 2)), "it is not an allowed change"),
    ],
)
def test_a_rejected_candidate_is_marked(running, auditor, spoil, reason):
    plan = drafts.plan(running)
    referee = Referee(
        System(library.open_model(running.model_file), ()), plan.protocol.threat, plan.protocol.failure
    )
    (case,) = plan.dataset.cases([0])
    attempt = attempt_with("pgd", [referee.submit(case, spoil(case.original))], Outcome.INCONCLUSIVE)
    recording.record(leases.claim(identity.worker_name()), [Findings(0, [attempt], referee.clean(case))], 0)
    assert f"The referee rejected this candidate: {reason}." in words(auditor.get(url("case", running, 0)))


def test_an_error_shows_its_reason_even_with_a_label_out_of_range(running, auditor):
    running.cases.filter(index=0).update(label=-1)
    recording.record_failure(leases.claim(identity.worker_name()), "Its label is no class.")
    result = words(auditor.get(url("result", running)))
    assert "Case 0 Its label is no class. Error" in result
    assert "1 case where the work failed" in result
    page = words(auditor.get(url("case", running, 0)))
    assert "Its label is no class." in page
    assert "The label is -1 (no such class)." in page


def test_a_damaged_artifact_is_reported(finished, auditor, monkeypatch):
    def damaged(sha256):
        raise store.DamagedArtifact(sha256)

    monkeypatch.setattr(store, "read", damaged)
    assert "no longer matches its hash" in words(auditor.get(url("case", finished, 2)))
