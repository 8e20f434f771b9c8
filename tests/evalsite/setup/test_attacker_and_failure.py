"""The attacker, the failure event, the claim and the attacks: choosing them, and reading them back."""

import itertools
import re

import pytest
from scipy.stats import binomtest

from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign
from tests.evalsite.setup.pages import Page, resubmit, submit, url
from tests.support import campaigns

NOISY = {"stages": [{"kind": "noise", "sigma": 0.01}, {"kind": "quantize"}]}
GUARDED = {"reject": {"kind": "confidence", "threshold": 0.1}}


def saved():
    return drafts.protocol_of(Campaign.objects.get())


@pytest.mark.parametrize(
    ("system", "extra"),
    [({}, set()), (GUARDED, {"rejection"}), (NOISY, {"probability", "draws", "confidence"})],
)
def test_only_what_bears_on_the_system_is_asked(client, evaluator, system, extra):
    draft = campaigns.make_draft(evaluator, system=system, failure={"rejection": "failure", "draws": 77})
    page = client.get(url("setup-threat", draft))
    assert set(re.findall(r'<label for="id-failure-(\w+)"', page.text)) == {"targets", "margin", *extra}
    resubmit(client, page)
    assert (saved().failure.rejection, saved().failure.draws) == ("failure", 77)


def test_too_few_draws_are_refused_with_the_least_that_will_do(client, evaluator):
    def lower_limit(draws):
        return binomtest(draws, draws).proportion_ci(1 - 0.05 / 12).low

    least = next(draws for draws in itertools.count(1) if lower_limit(draws) >= 0.9)
    address = url("setup-threat", campaigns.make_draft(evaluator, system=NOISY))
    page = submit(client, address, {"failure.probability": "0.9", "failure.draws": least - 1})
    assert f"at least {least}," in Page(page).errors["failure.draws"]
    assert resubmit(client, page, {"failure.draws": least}).status_code == 302


def test_the_usual_methods_follow_the_attackers_access(client, draft):
    page = client.get(url("setup-threat", draft))
    assert Page(page).values["search.methods"] == ["attack", "verify"] and "Generic attack suite" in page.text
    scores = {"threat.access": "scores"}
    assert Page(resubmit(client, page, scores, htmx=True)).values["search.methods"] == ["attack"]
    assert (
        "weights"
        in Page(resubmit(client, page, scores | {"search.methods": "verify"})).errors["search.methods"]
    )
    assert "sees the system&#x27;s scores" in client.get(resubmit(client, page, scores).url).text
    assert saved().methods == ("attack",)


def test_a_claim_is_read_back(client, draft):
    claim = {
        "claim": "on",
        "claim.mechanism": "<i>Noise</i>",
        "claim.accuracy": "0.95",
        "claim.epsilon": "8/255",
    }
    text = client.get(submit(client, url("setup-threat", draft), claim).url).text
    assert "95% robust accuracy against changes of up to 8/255 to every pixel" in text
    assert "&lt;i&gt;Noise" in text


def test_attacks_can_be_listed_and_unlisted(client, draft):
    page = submit(client, url("setup-threat", draft), {"search.attacks:add": "apgd"}, htmx=True)
    assert "Steps: 17" in client.get(resubmit(client, page, {"search.attacks.0.steps": "17"}).url).text
    page = submit(client, url("setup-threat", draft), {"threat.access": "labels"})
    assert "needs gradients" in Page(page).errors["search.attacks.0"]
    resubmit(client, submit(client, url("setup-threat", draft), {"search.attacks:remove": "0"}, htmx=True))
    assert saved().search.attacks is None


def test_the_review_shows_the_plan_that_is_frozen(client, evaluator):
    draft = campaigns.make_draft(evaluator, system=NOISY)
    suite, generic = client.get(url("setup-review", draft)).context["suites"]
    plan = lifecycle.launch(draft, evaluator).particulars.plan
    assert len(generic.attacks) == len(plan.baseline)
    assert suite.reasons == plan.reasons != ()
    for fact, attack in zip(suite.attacks, plan.attacks, strict=True):
        assert f"Draws: {attack.draws}" in fact.text


def test_beside_a_proof_only_the_short_attack_is_promised(client, draft):
    (suite,) = client.get(url("setup-review", draft)).context["suites"]
    assert len(suite.attacks) == 1


def test_development_cases_add_a_step(client, draft):
    def links(step):
        return client.get(url(step, draft)).text.count(f'href="{url("develop", draft)}"')

    assert (links("setup-threat"), links("setup-review")) == (1, 2)  # one is the draft's tab
    submit(client, url("setup-threat", draft), {"data.development": "4:6"})
    assert links("setup-threat") == 2
