import argparse
import hashlib
import json
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.template import RequestContext, Template
from django.urls import reverse

from evalsite.campaigns import lifecycle
from evalsite.campaigns.curves import requesting, storing
from evalsite.campaigns.figures.curves import curves_of
from evalsite.campaigns.figures.ledger import ledger_of
from evalsite.campaigns.inputs import drafts, held_out
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Role, Status
from evalsite.commands.running import following, sweeping
from evalsite.workers import runner
from solver.errors import InputError
from solver.evidence import Outcome
from solver.protocol import document_hash
from solver.sweeps import filing
from solver.sweeps.checking import check_sweeps
from solver.sweeps.recomputing import curves_from, standing_of
from solver.sweeps.running import Sweeping
from tests.support import campaigns
from tests.support.campaigns import ACROSS, LINF_CASES, finish

pytestmark = pytest.mark.django_db

# A bar of brightness b fails beyond a radius of b / 2.
DISTANCES = [round(255 * brightness) / 510 for way, brightness, label in LINF_CASES if way == label]


def sweep(campaign, radii="", **options):
    started = requesting.start(campaign, requesting.Wish.read(campaign, radii, **options), None)
    finish(campaign)
    return started


def points(campaign):
    return {point["radius"]: point for point in curves_of(campaign)["accuracy"]["points"]}


def band(point):
    return point["floor"], point["ceiling"]


def results(files):
    return list(filing.results_in(files, files.__getitem__))


def faults(campaign, files, entries=None):
    plan = drafts.plan(campaign)
    entries = campaign.log.values_list("event", "facts") if entries is None else entries
    found = check_sweeps(
        plan.evaluation, files, files.__getitem__, lambda at: plan.dataset.cases([at])[0], entries
    )
    return " ".join(fault.message for fault in found)


def test_the_band_holds_the_truth_and_a_sweep_closes_it_at_its_radii(linear, problem):
    campaign = linear()
    states, cost, before = list(campaign.cases.values()), ledger_of(campaign).total, points(campaign)
    request = sweep(campaign).request
    assert request.radii == (0.01, 0.02, 0.03, 0.05, 0.06, 0.08)
    after = points(campaign)
    for radius, point in after.items():
        truth = problem.states(radius).count("certified")
        widest = band(before.get(radius, point))
        assert widest[0] <= point["floor"] <= truth <= point["ceiling"] <= widest[1]
        assert radius not in (*request.radii, 0.04) or band(point) == (truth, truth)
    assert before[0.01]["floor"] < before[0.01]["ceiling"]
    assert "only assumed" in " ".join(curves_of(campaign)["accuracy"]["notes"])

    assert (list(campaign.cases.values()), campaign.status) == (states, Status.FINISHED)
    ledger = ledger_of(campaign)
    assert ledger.sweeps.forward > 0
    assert ledger.total == cost + ledger.sweeps
    assert (sweep(campaign), held_out.usage_of(campaign).uses) == (None, 2)


def test_closest_distances_close_the_band_without_a_sweep():
    threat = {"family": "linf", "epsilon": 0.45}
    campaign = campaigns.linf_campaign(None, threat=threat, search={"objective": "closest"})
    for radius, point in points(campaign).items():
        truth = sum(distance > radius for distance in DISTANCES)
        assert band(point) == (truth, truth)
        assert point["solver_attested"] == (truth - 1 if radius else 0)  # only the brightest is certified


def test_distances_in_another_norm_are_not_taken_for_radii():
    threat = {"family": "linf", "epsilon": 0.1, "norm": "l1"}
    campaign = campaigns.linf_campaign(None, threat=threat, search={"objective": "closest"})
    found = points(campaign)
    assert (band(found[0.09]), band(found[0.1])) == ((3, 5), (3, 3))
    sweep(campaign, "0.07")
    assert band(points(campaign)[0.07]) == (4, 4)


def test_nothing_is_run_where_another_radius_settles_it():
    campaign = campaigns.linf_campaign(None)
    sweep(campaign, "0.02, 0.04, 0.07, 0.2, 0.35, 0.45")
    found = results(dict(storing.files_of(campaign)))
    tried = {index: {step.radius for step in steps} for each in found for index, steps in each.steps.items()}
    assert tried[0] == {0.2, 0.45}
    assert tried[2] == {0.04, 0.07}
    assert 4 not in tried


def test_a_sample_is_seeded_and_gives_an_estimate_while_the_rest_stay_open(linear):
    campaign = linear()
    request = sweep(campaign, "0.001, 0.9", sample=4).request
    assert 2 <= len(request.cases) <= 4
    assert set(sweep(campaign, "0.0005, 0.002, 0.8", sample=4).request.cases) <= set(request.cases)
    assert (
        points(campaign)[0.9]["ceiling"]
        == campaign.cases.filter(state="certified").exclude(index__in=request.cases).count()
    )

    curve = curves_of(campaign)
    estimate = curve["accuracy"]["estimates"][1]
    assert (estimate["radius"], estimate["sample"], estimate["ceiling"], estimate["low"]) == (0.9, 4, 0, 0)
    assert estimate["high"] == pytest.approx(1 - 0.025 ** (1 / 4), abs=1e-6)

    files, standings = (
        dict(storing.files_of(campaign)),
        {c.index: standing_of(c) for c in campaign.cases.all()},
    )
    assert curves_from(campaign.protocol, standings, files, files.__getitem__) == curve


def test_a_random_system_is_measured_on_fresh_draws_and_gets_no_floor():
    campaign = campaigns.linf_campaign(
        None,
        cases=[(ACROSS, 0.6, ACROSS)],
        system={"stages": [{"kind": "noise", "sigma": 0.02}]},
        failure={"draws": 100},
        search={"methods": ["attack"], "attacks": [{"kind": "pgd", "steps": 5}], "diagnostics": False},
    )
    sweep(campaign, "0.2, 0.4")
    found, files = points(campaign), dict(storing.files_of(campaign))
    assert (band(found[0.2]), band(found[0.4])) == ((0, 1), (0, 0))
    (witness,) = [step.witness for step in results(files)[0].steps[0] if step.witness]
    assert witness.measurement.risk == pytest.approx(0.05 / 2 / 2)
    assert faults(campaign, files) == ""


def test_witnesses_that_no_reader_saw_only_contest():
    campaign = campaigns.linf_campaign(None, validity={"oracle": "human", "sampled_cases": 0, "controls": 0})
    sweep(campaign, "0.35")
    point = points(campaign)[0.35]
    assert (point["floor"], point["uncontested_ceiling"], point["ceiling"]) == (2, 2, 5)


def test_a_failure_is_recorded_and_changes_no_state(monkeypatch):
    campaign = campaigns.linf_campaign(None)
    with monkeypatch.context() as patch:
        patch.setattr(Sweeping, "run", lambda *_: 1 / 0)
        sweep(campaign, "0.35")
    assert list(campaign.cases.values_list("state", flat=True)) == campaigns.LINF_STATES
    assert ([each.errors for each in requesting.progress_of(campaign)], campaign.status) == (
        [3],
        Status.FINISHED,
    )
    assert band(points(campaign)[0.35]) == (0, 3)
    sweep(campaign, "0.35")
    assert band(points(campaign)[0.35]) == (2, 2)


def test_work_that_was_cancelled_is_not_stored():
    campaign = campaigns.linf_campaign(None)
    started = requesting.start(campaign, requesting.Wish.read(campaign, "0.35"), None)
    job = leases.claim("far:1")
    with pytest.raises(InputError, match="finished"):
        requesting.start(campaign, requesting.Wish.read(campaign, "0.4"), None)
    lifecycle.cancel(campaign, None)
    runner.run(job)
    assert (started.results.count(), finish(campaign).status) == (0, Status.FINISHED)


def test_the_command_sweeps_and_prints_the_band(capsys, monkeypatch):
    monkeypatch.setattr(following, "POLL_SECONDS", 0)
    campaign, parser = campaigns.linf_campaign(None), argparse.ArgumentParser()
    sweeping.add_arguments(parser)
    assert sweeping.read(campaign, parser.parse_args([])) is None
    assert len(sweeping.read(campaign, parser.parse_args(["--sweep"])).radii) == 6
    with pytest.raises(InputError, match=r'--sweep: .*"8/255"'):
        sweeping.read(campaign, parser.parse_args(["--sweep", "0.1,8"]))
    wish = sweeping.read(campaign, parser.parse_args(["--sweep", "0.35"]))
    sweeping.carry_out(campaign, wish, SimpleNamespace(tend=lambda: runner.drain("far:1")))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert rows[2:4] == [["0.1", "3", "3"], ["0.35", "2", "2"]]


def test_an_import_restores_the_same_curve():
    campaign, twin = campaigns.linf_campaign(None), campaigns.linf_campaign(None)
    sweep(campaign, "0.07, 0.35")
    files = dict(storing.files_of(campaign))
    storing.restore(twin, files, files.__getitem__)
    assert (curves_of(twin), dict(storing.files_of(twin))) == (curves_of(campaign), files)


def forged(files, index, outcome, change):
    """With one step changed, and a log to match."""
    files, entries = dict(files), []
    for name in filing.named(filing.RESULTS, files):
        document = json.loads(files[name])
        for step in document["steps"].get(str(index), []):
            if step["outcome"] == outcome:
                change(step, files)
        files[name] = json.dumps(document).encode()
        entries.append(("swept", {"result_sha256": document_hash(document)}))
    request = json.loads(files[filing.document_name(filing.REQUESTS, 1)])
    return files, [("sweep", {"request_sha256": document_hash(request)}), *entries]


def test_the_audit_accepts_a_sweep_and_names_each_forgery():
    campaign = campaigns.linf_campaign(None)
    sweep(campaign, "0.2, 0.35, 0.6")
    files, encoding = dict(storing.files_of(campaign)), campaign.protocol.threat.encoding
    assert faults(campaign, files) == ""

    def use_original(step, files):
        content = encoding.to_bytes(drafts.plan(campaign).dataset.cases([5])[0].original)
        step["witness"]["artifact"] = sha256 = hashlib.sha256(content).hexdigest()
        files[filing.witness_name(sha256, encoding)] = content

    forgeries = {
        "does not fail": (Outcome.WITNESS, use_original),
        "outside that ball": (Outcome.WITNESS, lambda step, _: step.update(radius=0.2)),
        "but lies at": (Outcome.WITNESS, lambda step, _: step["witness"].update(distance=0.21)),
        "missing": (Outcome.WITNESS, lambda step, _: step["witness"].update(artifact="0" * 64)),
        "no certificate": (Outcome.WITNESS, lambda step, _: step.update(outcome="proved")),
        "does not rule out": (Outcome.PROVED, lambda step, _: step.update(radius=0.6)),
    }
    for message, (outcome, change) in forgeries.items():
        changed, entries = forged(files, 5, outcome, change)
        assert message in faults(campaign, changed, entries)
    assert "not what the log records" in faults(campaign, changed)
    assert "missing" in faults(campaign, {})
    assert "not a sweep's result" in faults(campaign, files | {filing.document_name(filing.RESULTS, 1): b"["})


def test_only_an_evaluator_can_press_the_button(client, rf):
    owner, auditor = User.objects.create_user("ada"), User.objects.create_user("bo")
    campaign = campaigns.linf_campaign(owner)
    campaign.memberships.create(user=auditor, role=Role.AUDITOR)
    address = reverse("campaigns:sweep", args=[campaign.pk])

    def panel(user):
        request = rf.get("/here/")
        request.user = user
        template = Template("{% load curve_tags %}{% sweep_panel campaign %}")
        return template.render(RequestContext(request, {"campaign": finish(campaign)}))

    client.force_login(auditor)
    assert (client.post(address).status_code, panel(auditor).strip()) == (404, "")
    client.force_login(owner)
    assert "0.025, 0.05, 0.075, 0.125, 0.15, 0.2" in panel(owner)
    for bad in ({"radii": "8"}, {"time_limit": "nan"}, {"time_limit": "0"}, {"sample": "0"}, {"sample": "x"}):
        response = client.post(address, bad | {"next": "//elsewhere.invalid/"})
        assert (response.url, campaign.sweeps.count()) == (campaign.get_absolute_url(), 0)
    assert client.post(address, {"radii": "90/255", "next": "/here/"}).url == "/here/"
    campaign.refresh_from_db()
    report, poll = reverse("campaigns:report", args=[campaign.pk]), {"swept": requesting.stamp_of(campaign)}
    assert client.get(report, poll).status_code == 204
    assert "3 open cases at 90/255" in panel(auditor)
    assert "Finished." in client.get(report, poll).text
    assert "Finished" in panel(auditor)
