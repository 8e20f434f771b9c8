import io

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import held_out
from evalsite.campaigns.models import Candidate
from evalsite.workers import rows
from solver.evaluation import Evaluation
from solver.evidence import Attempt, Findings, Outcome
from tests.support import campaigns as bars
from tests.support.campaigns import ACROSS, DOWN


def weakened(direction, brightness, by):
    """The bar loses `by` levels and the one across it gains them, which takes twice that from its lead."""
    own, other = bars.bar(direction, 1) > 0, bars.bar(1 - direction, 1) > 0
    return (bars.bar(direction, brightness) - by * (own & ~other) + by * (other & ~own)).astype(np.uint8)


# For cases 2 and 3, which lead by 31 and 41 levels: too weak, a witness, and beyond the 25.5 allowed.
IMAGES = np.stack([weakened(ACROSS, 0.12, 5), weakened(ACROSS, 0.12, 25), weakened(DOWN, 0.16, 26)])


@pytest.fixture
def campaign(admin_user, monkeypatch):
    """Finished, by a search that found nothing."""
    monkeypatch.setattr(
        Evaluation, "_search", lambda _, cases, __: [Findings(each.index, []) for each in cases]
    )
    return bars.linf_campaign(admin_user)


@pytest.fixture
def upload(campaign, admin_client):
    def post(**arrays):
        file = io.BytesIO()
        np.savez(file, **{"images": IMAGES, "indexes": [2, 2, 3], **arrays})
        address = reverse("campaigns:import-candidates", args=[campaign.pk])
        return admin_client.post(
            address, {"file": SimpleUploadedFile("theirs.npz", file.getvalue())}, follow=True
        )

    return post


def test_the_referee_decides_and_keeps_what_it_rejects(campaign, upload, admin_client):
    assert "Import 3 candidates for 2 cases from theirs.npz." in upload().text
    bars.finish(campaign)
    stored = Candidate.objects.values_list("case__index", "feasible", "failing")
    assert list(stored) == [(2, True, False), (2, True, True), (3, False, True)]
    states = campaign.cases.filter(index__in=[2, 3]).values_list("state", "frozen_state")
    assert list(states) == [("broken", "unbroken"), ("unbroken", "unbroken")]
    assert "confirmed 1 of 3 as failing, and rejected 1" in admin_client.get(campaign.get_absolute_url()).text


def test_a_harmless_candidate_does_not_hide_that_the_search_failed(campaign, upload):
    failed = Attempt("pgd", Outcome.ERROR, reason="Out of memory.")
    rows.attempt_row(campaign.jobs.first(), campaign.cases.get(index=3), failed, {}).save()
    upload()
    bars.finish(campaign)
    assert campaign.cases.values_list("state", "basis").get(index=3) == ("error", "Out of memory.")


def test_importing_the_same_candidates_again_changes_nothing(campaign, upload):
    upload()
    entries = bars.finish(campaign).log.count()
    assert "nothing changed" in upload(images=IMAGES / 255).text
    assert (campaign.amendments.count(), campaign.log.count(), held_out.usage_of(campaign).uses) == (
        1,
        entries,
        2,
    )


def test_a_cancelled_import_can_be_made_again(campaign, upload):
    upload()
    lifecycle.cancel(campaign, None)
    assert (
        "Import 2 candidates for 1 case from theirs.npz. Left out: 1 for other cases."
        in upload(indexes=[2, 2, 99]).text
    )


@pytest.mark.parametrize(
    ("arrays", "reason"),
    [({"indexes": [70, 71, 72]}, "None of its candidates"), ({"true_label": [0, 0, 0]}, "count from 0")],
)
def test_a_file_about_other_data_is_refused(campaign, upload, arrays, reason):
    assert reason in upload(**arrays).text and not campaign.amendments.exists()


def test_values_that_no_image_has_are_rejected_and_can_be_shown(campaign, upload, admin_client):
    images = IMAGES / np.float32(255)
    images[:, 0, 0, 0] = [np.nan, np.inf, -0.01]
    upload(images=images)
    bars.finish(campaign)
    assert [each.feasible for each in Candidate.objects.all()] == [False] * 3
    for each in Candidate.objects.all():
        page = reverse("campaigns:case", args=[campaign.pk, each.case.index], query={"candidate": each.pk})
        assert admin_client.get(page).status_code == 200


def test_a_float32_overshoot_is_rejected_and_explained(campaign, upload, admin_client):
    upload(images=np.maximum(bars.bar(ACROSS, 0.12) / np.float32(255), np.float32(0.1)), indexes=[2])
    page = admin_client.get(bars.finish(campaign).get_absolute_url()).text
    assert "1 overshot by no more than float32 rounding. A campaign with epsilon 0.100001" in page
