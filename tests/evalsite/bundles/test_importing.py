import json
from argparse import Namespace

import pytest
from django.apps import apps
from django.urls import reverse

from adjudication.models import Unblinding
from evalsite import installation
from evalsite.accounts import team
from evalsite.audit.bundles.importing.arrival import import_bundle
from evalsite.audit.checking.auditing import Options, audit
from evalsite.bundle_format import layout
from evalsite.campaigns import lifecycle, members
from evalsite.campaigns.inputs import depositing, drafts, held_out
from evalsite.campaigns.models import Campaign, Job, JobStatus, Role
from evalsite.commands import export, import_
from solver.errors import InputError
from tests.evalsite.findings.conftest import launched
from tests.evalsite.pages.looking import url, words
from tests.evalsite.validity.test_imported_labels import bring
from tests.support import campaigns as bars
from tests.support import text
from tests.support.bundles import edit_table, faults_in, files_in
from tests.support.readers import enlist, read_one, script

PAGES = "result", "cases", "validity", "searches", "report", "review", "timeline", "bundle"
ABOUT_THE_LOG = {"manifest.json", "log.csv", "report.json", "report.html", "report.csv"}


def rows_in_all():
    return {model.__name__: model._default_manager.count() for model in apps.get_models()}


@pytest.fixture
def amended(evaluator):
    campaign = bars.linf_campaign(evaluator.user, cases=bars.LINF_CASES[2:3], search={"max_passes": 50})
    bring(campaign, human_label=["across"])
    return campaign


@pytest.fixture
def half_read(evaluator):
    """A drawn sample, with an item that has one of its two reads."""
    campaign = launched(evaluator.user, 4, judged_cases=2, sampled_cases=2, controls=0.2)
    read_one(campaign, enlist(campaign, 2)[0], script())
    return campaign


@pytest.fixture
def of_text(evaluator, tmp_path):
    model_file = depositing.add_model(
        "classifier", text.save_classifier(tmp_path, text.CLASSES), evaluator.user
    )
    data_file = depositing.add_data("reviews.csv", text.table(text.ROWS), "", None, evaluator.user)
    document = {"data": {"cases": "1:3"}, "threat": {"family": "text", "edits": [{"kind": "swap"}]}}
    draft = drafts.create_draft(document, model_file, data_file, evaluator.user)
    return bars.finish(lifecycle.launch(draft, evaluator.user))


@pytest.mark.parametrize("kind", ["verified", "amended", "eventful", "half_read", "of_text"])
def test_an_imported_campaign_shows_everywhere_and_exports_as_it_came(request, kind, written, outsider):
    origin = request.getfixturevalue(kind)
    people, usage = set(team.members()), held_out.usage_of(origin)
    folder, head = written(origin), origin.log.last().sha256
    unblindings, campaign = Unblinding.objects.count(), import_bundle(folder, outsider.user)
    assert (set(team.members()), held_out.usage_of(origin)) == (people, usage)
    assert Unblinding.objects.count() == unblindings

    again = written(campaign, "again")
    before, after = files_in(folder), files_in(again)
    assert {name for name in before | after if before.get(name) != after.get(name)} <= ABOUT_THE_LOG
    assert after["log.csv"].startswith(before["log.csv"]) and faults_in(again) == []
    reports = [json.loads(files["report.json"]) for files in (before, after)]
    assert {key for key in reports[0] if reports[0][key] != reports[1][key]} == {"log_entries", "log_head"}
    assert audit(again, Options(head)).passed

    pages = PAGES if kind in ("verified", "eventful") else ("result", "report")
    addresses = [url(name, campaign) for name in pages + ("study",) * bool(campaign.study)]
    for address in [*addresses, url("case", campaign, campaign.cases.first().index)]:
        assert "Imported, and not audited here" in words(outsider.get(address)), address


def test_an_import_happens_once_and_nobody_can_change_it(evaluator, administrator, auditor, written):
    origin = bars.launch(evaluator.user, bars.ROTATION_THREAT, bars.ROTATION_CASES)
    packed = written(origin, "bundle.zip")
    with packed.open("rb") as file:
        arrived = auditor.post(reverse("campaigns:import-bundle"), {"bundle": file})
    campaign, rows = Campaign.objects.exclude(bundle_sha256=None).get(), rows_in_all()
    assert arrived.url == campaign.get_absolute_url()
    assert import_bundle(written(origin), auditor.user) == campaign and rows_in_all() == rows
    assert set(Job.objects.filter(status=JobStatus.QUEUED).values_list("campaign", flat=True)) == {origin.pk}

    for client in (administrator, auditor):
        assert "before its work had ended" in words(client.get(campaign.get_absolute_url()))
        assert {client.post(url(name, campaign)).status_code for name in ("pause", "cancel", "clone")} == {
            404
        }
    with pytest.raises(InputError, match="only auditors"):
        members.grant(campaign, evaluator.user, Role.READER, None)
    assert evaluator.get(url("bundle", campaign)).status_code == 404
    auditor.post(url("share-imported", campaign), {"username": "the-evaluator"})
    assert evaluator.get(url("bundle", campaign)).status_code == 200


def test_a_bundle_that_does_not_hold_together_leaves_nothing(verified, written, evaluator):
    def relabel(cases):
        return [case._replace(state="certified") for case in cases]

    rows, folders = rows_in_all(), [written(verified, name) for name in "abcd"]
    (folders[0] / "report.json").write_text("{}")
    edit_table(folders[1], layout.LOG, lambda entries: entries[1:])
    edit_table(folders[2], layout.CASES, relabel)
    manifest = json.loads((folders[3] / "manifest.json").read_text())
    manifest["files"] = {name: each for name, each in manifest["files"].items() if "artifacts" not in name}
    (folders[3] / "manifest.json").write_text(json.dumps(manifest))
    reasons = [
        "report.json: it does not match its hash",
        "entry 2: it is not the log's first",
        "case 2 is certified, but its evidence makes it broken",
        "case 2 needs this file",
    ]
    for folder, reason in zip(folders, reasons, strict=True):
        with pytest.raises(InputError, match=reason):
            import_bundle(folder)
    with (folders[0] / "README.txt").open("rb") as file:
        page = evaluator.post(reverse("campaigns:import-bundle"), {"bundle": file})
    assert "README.txt is not a whole zip file" in words(page) and rows_in_all() == rows


def test_the_commands_export_by_name_and_import(verified, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(installation, "prepare", lambda: None)
    packed = tmp_path / "new/bars.zip"
    export.run(Namespace(campaign="Bars", out=packed))
    assert verified.log.last().sha256 in capsys.readouterr().out
    for told in ("Imported, read-only", "It was imported before"):
        import_.run(Namespace(bundle=packed, auditor=None))
        assert told in capsys.readouterr().out
    with pytest.raises(
        InputError, match=rf"Several campaigns are called .* {verified.pk} \(Bars, finished\)"
    ):
        export.run(Namespace(campaign="Bars", out=packed))

    plan = drafts.plan(Campaign.objects.exclude(bundle_sha256=None).get())
    assert plan.evaluation.referee.clean(plan.dataset.cases([4])[0]).fails
    with pytest.raises(InputError, match="Example 0 is not in this part"):
        plan.dataset.cases([0])
