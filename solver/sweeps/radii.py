"""The radii of a sweep, and the threat and the referee at each."""

import re
from collections.abc import Iterable
from dataclasses import replace

from pydantic import ValidationError

from solver.encoding import TOP_LEVEL, Encoding
from solver.errors import InputError
from solver.mistakes import first_mistake
from solver.records import write_amount
from solver.referee import Referee
from solver.statistics.curves import declared_radius, norm_of
from solver.sweeps.records import MOST_RADII, Request
from solver.threats import Threat
from solver.threats.ball import Ball
from solver.threats.linf import LInf
from solver.threats.lp import L1, L2
from solver.threats.norms import Norm

LADDER = (0.25, 0.5, 0.75, 1.25, 1.5, 2)
"""As multiples of the declared epsilon."""
BALLS: dict[Norm, type[Ball]] = {Norm.LINF: LInf, Norm.L1: L1, Norm.L2: L2}


def require_ball(threat: Threat) -> Ball:
    if not isinstance(threat, Ball):
        raise InputError(f"Only a norm ball has an epsilon to sweep, and this threat is {threat.family}.")
    return threat


def ball_at(threat: Threat, radius: float | str) -> Ball:
    """Its distances are in its own norm, whatever the campaign reports."""
    ball = require_ball(threat)
    return BALLS[norm_of(ball)].model_validate(
        {"epsilon": radius, "encoding": ball.encoding, "access": ball.access}
    )


def referee_at(referee: Referee, request: Request, radius: float) -> Referee:
    """A random system's case may be measured at every radius, so the radii share the campaign's risk too."""
    sampling = replace(referee.sampling, cases=referee.sampling.cases * len(request.radii))
    return replace(referee, threat=ball_at(referee.threat, radius), sampling=sampling, has_readers=False)


def usual_radii(threat: Ball) -> tuple[float, ...]:
    """Empty if no epsilon is declared to scale them by."""
    declared = declared_radius(threat) or 0.0
    most = 1 if threat.ball_norm is Norm.LINF else 1e9
    radii = {min(_multiple(threat, declared, factor), most) for factor in LADDER}
    return tuple(sorted(radii - {0, declared}))


def _multiple(threat: Ball, declared: float, factor: float) -> float:
    levels = declared * TOP_LEVEL * factor
    is_in_levels = isinstance(write_amount(declared), str) and abs(levels - round(levels)) < 1e-9
    if is_in_levels or (threat.ball_norm is Norm.LINF and threat.encoding is Encoding.UINT8):
        return round(levels) / TOP_LEVEL
    return float(f"{declared * factor:.6g}")


def read_radii(threat: Threat, text: str) -> tuple[float, ...]:
    """From a list such as "0.05, 8/255". An empty one means the usual radii."""
    ball, words = require_ball(threat), re.findall(r"[^,\s]+", text)
    radii = tuple(sorted({_radius(ball, word) for word in words})) or usual_radii(ball)
    if not radii:
        raise InputError("This threat has no usual radii, so list some, as in 0.5,1,2.")
    if len(radii) > MOST_RADII:
        raise InputError(
            f"A sweep takes at most {MOST_RADII} radii, and this has {len(radii):,}. List fewer."
        )
    return radii


def _radius(threat: Ball, word: str) -> float:
    try:
        radius = ball_at(threat, word).radius
    except ValidationError as error:
        raise InputError(f'The radius "{word[:40]}" cannot be used: {first_mistake(error).message}') from None
    if not radius:
        raise InputError("A radius of 0 is the clean run, which is known already. Leave it out.")
    return radius


def write_radii(radii: Iterable[float]) -> str:
    return ", ".join(str(write_amount(radius)) for radius in radii)
