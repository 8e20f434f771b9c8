"""A claim keeps its own set through a clone, the set-up, the report and the audit."""

import json

import pytest

from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.audit.checking.auditing import audit
from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.setup import editing
from tests.evalsite.reporting.conftest import text_of
from tests.evalsite.setup.pages import Page, resubmit, submit, url
from tests.support import campaigns as bars

CLAIM = {"accuracy": 0.5}


def with_family(client, draft, family, changes):
    page = submit(client, url("setup-threat", draft), {"threat": family}, htmx=True)
    done = resubmit(client, page, changes)
    draft.refresh_from_db()
    return done


@pytest.mark.parametrize("make", [bars.make_draft, bars.launch])
def test_a_clone_keeps_the_set_of_its_claim(admin_client, admin_user, make):
    copy = editing.clone(make(admin_user, claim=CLAIM), admin_user)
    review = text_of(admin_client.get(with_family(admin_client, copy, "l2", {}).url).text)
    assert "50% robust accuracy against changes of up to 0.1 to every pixel" in review
    assert "no certificate proves it" in review


def test_certificates_of_a_smaller_norm_ball_prove_nothing_in_the_report_or_the_audit(admin_user, tmp_path):
    copy = editing.clone(bars.make_draft(admin_user, claim=CLAIM), admin_user)
    editing.save_values(copy, {"threat": {"family": "l2", "epsilon": 0.1}})
    copy.refresh_from_db()
    write_bundle(bars.finish(lifecycle.launch(copy, admin_user)), tmp_path)
    report, found = json.loads((tmp_path / "report.json").read_text()), audit(tmp_path)
    assert report["robust_accuracy"]["floor"] >= CLAIM["accuracy"]
    assert list(found.account.problems) == []
    assert report["claim"]["ruling"] == found.report["claim"]["ruling"] == "not refuted by this search"
    assert "50% against changes of up to 0.1 to every pixel" in text_of(
        (tmp_path / "report.html").read_text()
    )


def test_claimed_transforms_pass_through_the_form_until_another_set_is_chosen(admin_client, admin_user):
    copy = editing.clone(bars.make_draft(admin_user, bars.ROTATION_THREAT, claim=CLAIM), admin_user)
    with_family(admin_client, copy, "linf", {})
    assert drafts.protocol_of(copy).claimed.describe() == "rotations from 0 to 90 degrees"
    page = admin_client.get(url("setup-threat", copy))
    assert "selected>Rotations from 0 to 90 degrees" in page.text
    unfinished = resubmit(admin_client, page, {"claim.family": "l2"})
    assert "is required" in Page(unfinished).errors["claim.epsilon"]
    resubmit(admin_client, unfinished, {"claim.family": ""})
    copy.refresh_from_db()
    assert drafts.protocol_of(copy).claimed == drafts.protocol_of(copy).threat
