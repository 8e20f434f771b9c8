"""A campaign's answer to the claim in its protocol."""

from dataclasses import replace

from evalsite.campaigns.expected import expected_accuracy
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.results import Results
from solver.claim_answer import ClaimAnswer, Standing, answer, reach_of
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
    return answer(claim, campaign.protocol, standing)
