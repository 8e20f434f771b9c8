import hashlib
import json
from dataclasses import replace

import pytest

from adjudication.append_only import AppendOnlyError
from evalsite.artifacts import store
from evalsite.campaigns import from_file, lifecycle
from evalsite.campaigns.figures import results
from evalsite.campaigns.figures.progress import progress_of
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Attempt, Candidate, Status
from evalsite.workers import runner
from solver.evaluation import Evaluation
from solver.evidence import Attempt as Found
from solver.evidence import Outcome


def states(campaign):
    return list(campaign.cases.values_list("state", flat=True))


def test_a_campaign_ends_with_the_closed_form_states(campaign, problem):
    runner.drain("far:1")
    campaign.refresh_from_db()
    expected = problem.states(0.04)
    accuracy = results.results_of(campaign).accuracy
    assert (campaign.status, states(campaign)) == (Status.FINISHED, expected)
    assert accuracy.floor == accuracy.ceiling == expected.count("certified")


def test_an_exception_stops_only_the_case_that_raises_it(campaign, problem, monkeypatch):
    screen = Evaluation.screen

    def fragile(self, cases, cancelled):
        if any(case.index == 10 for case in cases):
            raise ZeroDivisionError("a planted fault")
        return screen(self, cases, cancelled)

    monkeypatch.setattr(Evaluation, "screen", fragile)
    runner.drain("far:1")
    assert states(campaign) == [*problem.states(0.04)[:10], "error", *problem.states(0.04)[11:]]
    assert campaign.cases.get(index=10).basis == "ZeroDivisionError: a planted fault"


def test_a_proof_beside_a_witness_is_a_conflict(campaign, problem, monkeypatch):
    screen = Evaluation.screen

    def unsound(self, cases, cancelled):
        proof = Found("a faulty prover", Outcome.PROVED)
        return [replace(found, attempts=[*found.attempts, proof]) for found in screen(self, cases, cancelled)]

    monkeypatch.setattr(Evaluation, "screen", unsound)
    runner.drain("far:1")
    assert states(campaign) == [
        "certified" if state == "certified" else "conflict" for state in problem.states(0.04)
    ]


def test_a_pause_keeps_work_in_flight_and_starts_no_more(campaign, problem):
    job = leases.claim("far:1")
    lifecycle.pause(campaign, None)
    runner.run(job)
    assert leases.claim("far:1") is None
    progress = progress_of(campaign)
    assert (progress.finished, progress.time_left.total_seconds() > 0) == (job.size, True)
    lifecycle.resume(campaign, None)
    runner.drain("far:1")
    assert states(campaign) == problem.states(0.04)


def test_a_cancelled_campaign_keeps_finished_cases_and_takes_no_more(campaign, problem):
    first, second = leases.claim("far:1"), leases.claim("far:2")
    runner.run(first)
    lifecycle.cancel(campaign, None)
    runner.run(second)
    lifecycle.resume(campaign, None)
    assert leases.claim("far:1") is None
    assert states(campaign) == problem.states(0.04)[: first.size] + ["pending"] * (40 - first.size)


def test_the_same_file_resumes_and_a_changed_one_is_a_new_campaign(campaign, problem, tmp_path):
    assert from_file.start_or_resume(problem.write(tmp_path)) == campaign
    assert from_file.start_or_resume(replace(problem, bias=problem.bias + 1).write(tmp_path)) != campaign
    other_threat = from_file.start_or_resume(problem.write(tmp_path, 'family = "linf"\nepsilon = 0.05'))
    assert (other_threat.system, other_threat.threat != campaign.threat) == (campaign.system, True)


def test_a_worker_of_one_campaign_leaves_the_others(campaign, problem, tmp_path):
    other = from_file.start_or_resume(problem.write(tmp_path, more="[search]\ntime_limit = 5"))
    runner.drain("far:1", other.pk)
    assert (set(states(campaign)), states(other)) == ({"pending"}, problem.states(0.04))


def test_evidence_cannot_be_changed(campaign):
    runner.drain("far:1")
    for change in (Attempt.objects.first().save, Candidate.objects.all().delete, campaign.log.first().delete):
        with pytest.raises(AppendOnlyError):
            change()


def test_a_damaged_artifact_is_never_served_as_if_whole(transactional_db):
    artifact = store.put(b"exact bytes")
    assert store.read(artifact.pk) == b"exact bytes"
    store.local_path(artifact.pk).write_bytes(b"other bytes")
    with pytest.raises(store.DamagedArtifact):
        store.read(artifact.pk)


def test_the_log_is_one_chain_that_records_every_state(campaign):
    runner.drain("far:1")
    previous, logged = "", {}
    for entry in campaign.log.all():
        covered = {name: getattr(entry, name) for name in ("number", "event", "facts", "seal", "previous")}
        covered |= {"format": 1, "at": entry.at.isoformat(timespec="microseconds")}
        text = json.dumps(covered, sort_keys=True, separators=(",", ":"))
        assert (entry.previous, entry.sha256) == (previous, hashlib.sha256(text.encode()).hexdigest())
        previous, logged = entry.sha256, logged | entry.facts.get("states", {})
    assert [logged[str(index)] for index in range(40)] == states(campaign)
