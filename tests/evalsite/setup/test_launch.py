import pytest

from evalsite.campaigns import lifecycle
from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.setup import editing
from tests.evalsite.setup.pages import Page, resubmit, submit, url
from tests.support import campaigns


def test_launch_freezes_what_was_reviewed(client, draft):
    reviewed = Page(client.get(url("setup-review", draft))).values
    for _ in range(2):
        assert client.post(url("launch", draft), reviewed).url == url("result", draft)
    campaign = Campaign.objects.get()
    assert (campaign.status, campaign.cases.count()) == (Status.RUNNING, 6)
    assert [campaign.protocol_sha256] == reviewed["reviewed"]


def test_the_review_counts_a_grids_candidates(client, evaluator):
    draft = campaigns.make_draft(evaluator, campaigns.ROTATION_THREAT)
    assert "4 for each case, so up to 24 in all" in client.get(url("setup-review", draft)).text


def test_the_review_says_what_stops_verification(client, evaluator):
    draft = campaigns.make_draft(evaluator, system={"stages": [{"kind": "quantize"}]})
    (notice,) = client.get(url("setup-review", draft)).context["notices"]
    assert "quanti" in notice
    submit(client, url("setup-threat", draft), {"search.methods": "verify"})
    text = client.get(url("setup-review", draft)).text
    assert "cannot run as it stands" in text and url("launch", draft) not in text


def test_a_draft_changed_since_its_review_is_not_launched(client, draft):
    reviewed = Page(client.get(url("setup-review", draft))).values
    submit(client, url("setup-threat", draft), {"threat.epsilon": "0.3"})
    assert "Review it again" in client.post(url("launch", draft), reviewed, follow=True).text
    assert Campaign.objects.get().is_draft


@pytest.mark.parametrize("step", ["setup-system", "setup-threat", "delete"])
def test_a_stale_tab_cannot_change_a_launched_campaign(client, draft, evaluator, step):
    stale = client.get(url(step, draft))
    lifecycle.launch(draft, evaluator)
    assert resubmit(client, stale, {"name": "Changed", "seed": "9"}).url == url("result", draft)
    assert Campaign.objects.get(name="Bars").draft == draft.draft


def test_a_save_that_loses_the_race_with_launch_is_refused(draft, evaluator):
    lifecycle.launch(draft, evaluator)
    with pytest.raises(editing.Frozen):
        editing.save_values(draft, {"seed": 9})


def test_an_auditor_is_sent_to_the_result(client, draft, evaluator, become):
    become("auditor", lifecycle.launch(draft, evaluator))
    assert client.get(url("setup", draft)).url == url("result", draft)
