"""Whether a campaign's evidence refutes a claim, proves it, or does neither."""

from dataclasses import dataclass
from enum import StrEnum

from solver.claim import Claim
from solver.encoding import Encoding
from solver.protocol import Protocol
from solver.records import write_amount
from solver.statistics.intervals import clopper_pearson
from solver.threats.ball import Ball


class Ruling(StrEnum):
    REFUTED = "refuted"
    NOT_REFUTED = "not refuted by this search"
    PROVED = "proved"


@dataclass(frozen=True)
class Standing:
    """Counts of cases, under the claim's own threat."""

    cases: int
    ceiling: int
    """Right when clean, and with no valid witness inside the claim's reach."""
    certified: int
    expected: float = 0.0
    """A random system's accuracy on fresh draws, against the candidates inside the claim's reach."""


@dataclass(frozen=True)
class ClaimAnswer:
    ruling: Ruling
    reason: str
    cautions: list[str]


def reach_of(claim: Claim, protocol: Protocol) -> float | None:
    """The greatest distance at which a witness speaks against the claim. None if every witness does."""
    threat = protocol.threat
    if not claim.access.includes(threat.access):
        return -1.0
    if claim.epsilon is None:
        return None
    if not isinstance(threat, Ball):
        return -1.0
    if threat.radius <= claim.epsilon:
        return None
    return claim.epsilon if threat.distance_norm is threat.ball_norm else -1.0


def answer(claim: Claim, protocol: Protocol, standing: Standing) -> ClaimAnswer:
    return ClaimAnswer(*_rule(claim, protocol, standing), _larger(claim, protocol) + _weaker(claim, protocol))


def _rule(claim: Claim, protocol: Protocol, standing: Standing) -> tuple[Ruling, str]:
    """The cases are a sample, so falling just short of the claimed figure on them refutes nothing."""
    if claim.accuracy is None:
        return Ruling.NOT_REFUTED, "The claim gives no accuracy to test."
    cases, claimed = standing.cases, f"the claimed {100 * claim.accuracy:g}%"
    if not _weaker(claim, protocol) and standing.certified / cases >= claim.accuracy:
        proved = f"{standing.certified:,} of these {cases:,} cases are certified, which meets {claimed}."
        return Ruling.PROVED, proved + _beyond_these_cases(claim.accuracy, protocol, standing)
    holding = max(standing.ceiling, round(standing.expected * cases))
    _, limit = clopper_pearson(holding, cases, 2 * (1 - protocol.failure.confidence))
    found = f"At most {holding:,} of {cases:,} cases hold"
    if limit < claim.accuracy:
        return (
            Ruling.REFUTED,
            f"{found}. Allowing for sampling, that is at most {limit:.1%}, below {claimed}.",
        )
    if holding / cases < claim.accuracy:
        return (
            Ruling.NOT_REFUTED,
            f"{found}. That is below {claimed}, but too few cases were run to rule it out.",
        )
    return (
        Ruling.NOT_REFUTED,
        f"{found}, which leaves room for {claimed}. That is no evidence that it is true.",
    )


def _beyond_these_cases(accuracy: float, protocol: Protocol, standing: Standing) -> str:
    limit, _ = clopper_pearson(standing.certified, standing.cases, 2 * (1 - protocol.failure.confidence))
    if limit >= accuracy:
        return ""
    return (
        f" That is for these cases only: allowing for sampling, on others it could be as low as {limit:.1%}."
    )


def _larger(claim: Claim, protocol: Protocol) -> list[str]:
    reach = reach_of(claim, protocol)
    if reach is None:
        return []
    if reach < 0:
        return [
            "This threat is not contained in the claim's, so only errors on untouched inputs count against it."
        ]
    return [
        f"This threat is larger than the claim's, so only failures within {write_amount(reach)} count against it."
    ]


def _weaker(claim: Claim, protocol: Protocol) -> list[str]:
    threat, failure = protocol.threat, protocol.failure
    is_ball = isinstance(threat, Ball)
    smaller = claim.epsilon is not None and not (isinstance(threat, Ball) and threat.radius >= claim.epsilon)
    ways = {
        f"it sees only {threat.access}, not {claim.access}": not threat.access.includes(claim.access),
        f"it does not use the whole of epsilon {write_amount(claim.epsilon or 0)}": smaller,
        "it sends only 8-bit images": is_ball and threat.encoding is Encoding.UINT8,
        "only some wrong answers count as failures": bool(failure.describe()),
    }
    found = [way for way, applies in ways.items() if applies]
    return [f"This attacker is weaker than the claim allows: {'; '.join(found)}."] if found else []
