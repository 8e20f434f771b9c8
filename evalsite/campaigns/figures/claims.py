"""The evidence that bears on the claim in a campaign's protocol."""

from typing import Any

from evalsite.campaigns.deriving.claim import ruling_on
from evalsite.campaigns.figures.expected import expected_accuracy
from evalsite.campaigns.figures.results import Results
from evalsite.campaigns.models import Campaign
from solver.claim_answer import ClaimAnswer, reach_of
from solver.evidence import CleanOutcome
from solver.states import State


def answer_of(campaign: Campaign, results: Results) -> ClaimAnswer | None:
    return ruling_on(results.as_facts() | {"within_claim": within_claim(campaign)}, campaign.protocol)


def within_claim(campaign: Campaign) -> dict[str, Any] | None:
    """A trial answers nothing, since its cases were used to design the attack."""
    claim = campaign.protocol.claim
    if claim is None or campaign.trial_of_id:
        return None
    reach = reach_of(claim, campaign.protocol)
    broken = campaign.cases.filter(state=State.BROKEN, clean_outcome=CleanOutcome.CORRECT)
    expected = expected_accuracy(campaign, reach)
    return {
        "beyond": 0 if reach is None else broken.exclude(witness__distance__lte=reach).count(),
        "expected": expected.attacked.share if expected else None,
    }
