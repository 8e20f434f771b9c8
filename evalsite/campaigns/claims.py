"""A campaign's answer to the claim in its protocol."""

from dataclasses import replace

from evalsite.campaigns.expected import expected_accuracy
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.results import Results
from evalsite.campaigns.studying.findings.accuracy import Sampled
from solver.claim import Claim
from solver.claim_answer import ClaimAnswer, Ruling, Standing, answer, reach_of
from solver.evidence import CleanOutcome
from solver.states import State


def answer_of(campaign: Campaign, results: Results) -> ClaimAnswer | None:
    """A trial answers nothing, since its cases were used to design the attack."""
    claim = campaign.protocol.claim
    if claim is None or campaign.trial_of_id:
        return None
    # A conflict shows that some certificate or witness is wrong, so the other certificates prove nothing.
    certified = 0 if results.states[State.CONFLICT] else results.accuracy.floor
    standing = Standing(results.cases, results.accuracy.ceiling, certified)
    reach = reach_of(claim, campaign.protocol)
    if reach is not None:
        broken = campaign.cases.filter(state=State.BROKEN, clean_outcome=CleanOutcome.CORRECT)
        beyond = broken.exclude(witness__distance__lte=reach).count()
        standing = replace(standing, ceiling=standing.ceiling + beyond)
    if expected := expected_accuracy(campaign, reach):
        standing = replace(standing, expected=expected.attacked.share)
    found = answer(claim, campaign.protocol, standing)
    if found.ruling is Ruling.NOT_REFUTED and reach is None and not expected and results.sampled:
        return _by_sample(found, claim, results.sampled, campaign.protocol.failure.confidence)
    return found


def _by_sample(found: ClaimAnswer, claim: Claim, sampled: Sampled, confidence: float) -> ClaimAnswer:
    """The unjudged cases keep the ceiling high, but the sample speaks for them. Only its upper limit is used."""
    limit, one_sided = sampled.beyond.high, (1 + sampled.confidence) / 2
    if claim.accuracy is None or limit >= claim.accuracy or one_sided < confidence:
        return found
    reason = (
        f"Readers judged a random sample of the contested cases. Allowing for sampling, at most {limit:.1%} hold, "
        f"below the claimed {100 * claim.accuracy:g}%."
    )
    return replace(found, ruling=Ruling.REFUTED, reason=reason)
