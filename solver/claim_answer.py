"""Whether a campaign's evidence refutes a claim, proves it, or does neither."""

from dataclasses import dataclass
from enum import StrEnum

from solver.claim import Claim
from solver.encoding import Encoding
from solver.intervals import clopper_pearson
from solver.protocol import Protocol
from solver.records import write_amount
from solver.threats.ball import Ball
from solver.threats.containment import fits, lies_within
from solver.threats.provable import Provable
from solver.threats.semantic import Semantic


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
    threat, claimed = protocol.threat_by_content, protocol.claimed
    if not claim.access.includes(threat.access):
        return -1.0
    if lies_within(threat, claimed):
        return None
    if not isinstance(claimed, Ball):
        return -1.0
    ball = claimed.ball_norm, claimed.radius
    if isinstance(threat, Semantic) and threat.within:
        return None if fits(threat.within.norm, threat.within.epsilon, *ball) else -1.0
    if isinstance(threat, Provable) and fits(threat.distance_norm, claimed.radius, *ball):
        return claimed.radius
    return -1.0


def answer(claim: Claim, protocol: Protocol, standing: Standing) -> ClaimAnswer:
    return ClaimAnswer(*_rule(claim, protocol, standing), cautions_of(claim, protocol))


def cautions_of(claim: Claim, protocol: Protocol) -> list[str]:
    """How the campaign's threat differs from the claim's. It is known before anything has run."""
    return (
        _larger(claim, protocol)
        + _weaker(claim, protocol)
        + _across_norms(protocol)
        + _of_rejections(protocol)
    )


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
    assert isinstance(protocol.threat, Provable), "only these measure a witness by a norm"
    distance = f"an {protocol.threat.distance_norm.in_words} distance of {write_amount(reach)}"
    return [f"This threat goes beyond the claim's, so only failures within {distance} count against it."]


def _weaker(claim: Claim, protocol: Protocol) -> list[str]:
    threat, failure = protocol.threat_by_content, protocol.failure
    ways = {
        f"it sees only {threat.access}, not {claim.access}": not threat.access.includes(claim.access),
        "its changes may leave out some of the claim's": not lies_within(protocol.claimed, threat),
        "it sends only 8-bit images": isinstance(threat, Ball) and threat.encoding is Encoding.UINT8,
        "only some wrong answers count as failures": bool(failure.describe()),
    }
    found = "; ".join(way for way, applies in ways.items() if applies)
    if not found:
        return []
    return [f"This attacker is weaker than the claim allows, so no certificate proves it: {found}."]


def _of_rejections(protocol: Protocol) -> list[str]:
    """A claim has no failure event of its own."""
    if protocol.system.reject is None or protocol.failure.rejection != "failure":
        return []
    return ["A rejection counts as a failure here. This answer applies only if the claim counts it so too."]


def _across_norms(protocol: Protocol) -> list[str]:
    """The argument by which evidence in one norm speaks of another."""
    threat, claimed = protocol.threat, protocol.claimed
    if not (isinstance(threat, Ball) and isinstance(claimed, Ball)) or threat.ball_norm is claimed.ball_norm:
        return []
    inner, outer = sorted((threat.ball_norm, claimed.ball_norm), key=lambda norm: norm.order)
    return [
        f"The claim is in the {claimed.ball_norm.in_words} norm, and the threat in {threat.ball_norm.in_words}. "
        f"Evidence carries over only because an {inner.in_words} ball lies inside the {outer.in_words} ball of the "
        "same radius."
    ]
