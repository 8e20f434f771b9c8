import pytest
from django.template.loader import render_to_string

from adjudication import answers, managing, studies
from evalsite.campaigns import members
from evalsite.campaigns.figures.limits import limits_of
from evalsite.campaigns.figures.results import results_of
from evalsite.campaigns.models import Role
from evalsite.campaigns.studying.findings import contexts
from tests.evalsite.findings.conftest import launched
from tests.evalsite.pages.looking import unblinded, url, words
from tests.support import campaigns as bars
from tests.support.readers import enlist, read_all, script

PAGES = "study-results", "study-protocol"


def missing(text, *phrases):
    return [phrase for phrase in phrases if phrase not in text]


def limits(campaign):
    campaign.study.refresh_from_db()
    return " ".join(limits_of(campaign, results_of(campaign)))


def test_the_pages_tell_the_study_to_evaluators_and_auditors_only(
    eventful, evaluator, auditor, reader, outsider
):
    managing.lock(eventful.study, evaluator.user)
    managing.unlock(eventful.study, evaluator.user, "One more reader came.")
    assert {
        client.get(url(page, eventful)).status_code for page in PAGES for client in (reader, outsider)
    } == {404}
    results, protocol = (
        auditor.get(url("study-results", eventful)),
        evaluator.get(url("study-protocol", eventful)),
    )
    assert not missing(
        words(results),
        "holds on 25% to 50% of 4 cases, with 1 open case counted both ways",
        "Adjudicators are not used. 25% to 75% 1",
        "As if nobody had been excluded. 0% to 75% 2",
        "for 1 of 4 untouched originals",
        "Case 3 <b>across</b> blank",
        "no certificate, and make no allowance for reader bias",
        "reads were given under 2 editions",
        "1 excluded reader do not count",
        "after it was locked, by 1 logged amendment",
        "The study is not locked",
        "No control with a known class was read",
        "which keeps 1 case open",
    )
    assert not missing(
        words(protocol),
        "Edition 2",
        "Look twice.",
        "A year of reading bars.",
        "Shown The input that the system was given",
        "Not shown The data set\N{RIGHT SINGLE QUOTATION MARK}s label, or the system",
        "They record their own answer first, without the votes",
        "<script>alert(1)</script> {{ 7 }}",
        "R1 The team Reader, excluded 4 0",
        "more than half of its 2 reads",
        "Items ruled on: 1.",
        "Amendment. Unlocked the study. One more reader came.",
    )
    assert 'src="data:image/png;base64,' in protocol.text
    for forbidden in ("<script>alert", "<b>across", "scripted", "umpire"):
        assert forbidden not in results.text + protocol.text
    assert (unblinded(auditor, eventful), unblinded(evaluator, eventful)) == ([3], [])

    exported = render_to_string(
        "campaigns/findings/results_body.html", contexts.for_results(eventful, eventful.study)
    ) + render_to_string("campaigns/findings/protocol_body.html", contexts.for_protocol(eventful))
    assert "Case 3" in exported
    assert "href=" not in exported


def test_disputed_labels_are_hidden_from_an_evaluator_who_may_yet_judge(evaluator):
    campaign = launched(evaluator.user, 2, reads=1)
    first, second = enlist(campaign, 2)
    read_all(campaign, [first])
    original = campaign.study.items.get(key=campaign.cases.get(index=0).item_key)
    answers.record_elsewhere(original, second, bars.BLANK)
    members.grant(campaign, evaluator.user, Role.READER, None)
    page = words(evaluator.get(url("study-results", campaign)))
    assert not missing(page, "The disputed cases are hidden", "undefined: no item was read by two readers")
    assert ("Case 0" in page, unblinded(evaluator, campaign)) == (False, [])
    assert not missing(
        limits(campaign), "1 of 3 judgments came from another tool", "one reader here, who was blind"
    )


def test_a_paired_study_in_dispute_says_so(evaluator):
    campaign = launched(evaluator.user, 2, mode="paired", disagreement="unanimity", unusable="uncertain")
    assert "Nobody has judged an item yet." in words(evaluator.get(url("study-results", campaign)))
    one, other = enlist(campaign, 2)
    studies.record_unblinding(one, [campaign.cases.first().source])
    read_all(campaign, [one])
    read_all(campaign, [other], script(bars.DOWN, bars.DOWN))
    read_all(campaign, [one])
    managing.lock(campaign.study, None)
    told = limits(campaign)
    assert not missing(
        told,
        "not blind to the original",
        "In 2 reads the reader had already seen",
        "did not agree on 4 items. The study has no adjudicator",
        "Krippendorff's alpha on the first reads is -0.750",
    )
    assert "all were blind" not in told
    assert "not locked" not in told
    protocol = words(evaluator.get(url("study-protocol", campaign)))
    assert not missing(
        protocol, "not blind to the original", "only if all 2 reads agree", "“Unusable” Uncertain"
    )


def test_a_witness_whose_picture_does_not_fail_is_a_limit(evaluator):
    # The bar leads by 2 levels. The threat takes 2.8 from that, but only 2 once it is rounded.
    threat, cases = {"family": "linf", "epsilon": 1.4 / 255}, [(bars.ACROSS, 2 / 255, bars.ACROSS)]
    sections = {"validity": {"oracle": "human", "reads": 1, "controls": 0}, "search": {"methods": ["verify"]}}
    campaign = bars.finish(bars.launch(evaluator.user, threat, cases, **sections))
    read_all(campaign, enlist(campaign, 2))
    assert "In 1 broken case the float32 witness fails, but the 8-bit picture" in limits(campaign)
    assert (
        "no longer" in words(evaluator.get(url("case", campaign, 0))).partition("As readers see it")[2][:120]
    )


@pytest.mark.parametrize(
    ("threat", "oracle", "phrase"),
    [
        (bars.ROTATION_THREAT, "rule", "The rule judged every"),
        (bars.LINF_THREAT, "assumed", "No reader or rule"),
    ],
)
def test_a_campaign_with_no_readers_has_a_protocol_too(evaluator, threat, oracle, phrase):
    campaign = bars.launch(evaluator.user, threat, validity={"oracle": oracle})
    assert phrase in words(evaluator.get(url("study-protocol", campaign)))
    assert evaluator.get(url("study-results", campaign)).status_code == 404
