import pytest
from django.urls import reverse

from evalsite.campaigns.amending import reruns
from evalsite.campaigns.setup import tailoring
from solver.errors import InputError
from tests.support import campaigns
from tests.support.campaigns import ACROSS, DOWN

# Darkening hides the faint bar, and the tie goes to "across".
CASES = [(ACROSS, 1.0, ACROSS), (DOWN, 0.1, DOWN), (DOWN, 0.9, ACROSS)]
THREAT = {"family": "semantic", "transforms": [{"kind": "brightness"}, {"kind": "contrast"}]}


def states(campaign):
    return list(campaign.cases.values_list("state", flat=True))


@pytest.mark.parametrize("methods", [["grid", "verify"], ["verify"]])
def test_a_certificate_names_its_set_and_a_failure_waits_for_readers(evaluator, methods):
    campaign = campaigns.finish(campaigns.launch(evaluator.user, THREAT, CASES, search={"methods": methods}))
    assert states(campaign) == ["certified", "contested", "clean_failure"]
    page = evaluator.get(campaign.get_absolute_url()).text
    assert "Against brightness changes" in page and "at least 33.33%" in page
    assert reruns.FIND_CLOSEST.title not in page and "batch folder" not in page
    case = evaluator.get(reverse("campaigns:case", args=[campaign.pk, 0]), follow=True).text
    assert "all brightness and contrast, rounded to 8 bits" in case
    assert evaluator.get(reverse("campaigns:export-batch", args=[campaign.pk])).status_code == 404
    with pytest.raises(InputError, match="norm balls"):
        reruns.start(campaign, reruns.FIND_CLOSEST, 30, None)


def test_a_time_out_proves_nothing_until_it_is_retried(evaluator):
    campaign = campaigns.finish(
        campaigns.launch(evaluator.user, THREAT, CASES[:1], search={"time_limit": 1e-9})
    )
    assert states(campaign) == ["unbroken"]
    assert reruns.RETRY_OPEN.title in evaluator.get(campaign.get_absolute_url()).text
    reruns.start(campaign, reruns.RETRY_OPEN, 30, None)
    assert states(campaigns.finish(campaign)) == ["certified"]


@pytest.mark.parametrize(("kind", "usual"), [("brightness", "grid verify"), ("rotate", "grid")])
def test_the_form_suggests_a_proof_only_for_lighting(kind, usual):
    document = {"threat": {"family": "semantic", "transforms": [{"kind": kind}]}}
    assert tailoring.methods_slot(document, None).text == usual
