"""A report's answer to the claim in its protocol."""

from dataclasses import replace

from evalsite.campaigns.deriving.counts import Document, accuracy_of
from evalsite.campaigns.deriving.study.accuracy import Sampled
from evalsite.campaigns.deriving.study.document import sampled_from
from solver.claim import Claim
from solver.claim_answer import ClaimAnswer, Ruling, Standing, answer, reach_of
from solver.protocol import Protocol
from solver.states import State


def ruling_on(facts: Document, protocol: Protocol) -> ClaimAnswer | None:
    """`within_claim` is None if there is no claim to answer.

    Its `beyond` counts the broken cases, right when clean, whose witness lies beyond the claim's reach. Its
    `expected` is a random system's accuracy against the candidates within that reach, and otherwise None.
    """
    claim, within = protocol.claim, facts["within_claim"]
    if claim is None or within is None:
        return None
    accuracy, sampled = accuracy_of(facts), sampled_from(facts["sampled"])
    # A conflict shows that some certificate or witness is wrong, so the other certificates prove nothing.
    certified = 0 if facts["states"][State.CONFLICT] else accuracy.floor
    standing = Standing(
        accuracy.cases, accuracy.ceiling + within["beyond"], certified, within["expected"] or 0.0
    )
    found = answer(claim, protocol, standing)
    is_plain = reach_of(claim, protocol) is None and within["expected"] is None
    if found.ruling is Ruling.NOT_REFUTED and is_plain and sampled:
        return _by_sample(found, claim, sampled, protocol.failure.confidence)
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
