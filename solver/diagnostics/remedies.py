"""What to run next, as changes to `[search]`."""

import math
from collections.abc import Iterable

from solver.access import Access
from solver.attacks import Attack
from solver.attacks.boundary import Boundary
from solver.attacks.square import Square
from solver.diagnostics.diagnosis import Remedy, Steadiness
from solver.diagnostics.subject import Subject, changed, length_of, with_length

ADAPTIVE_DEFAULT = Remedy(title="Adaptive attack", search={"methods": ["attack"], "attacks": None})
BLACK_BOX_QUERIES = 10_000
BLACK_BOX_DRAWS = 8
WANTED_AGREEMENT = 0.7
MOST_DRAWS = 256


def better_attack(subject: Subject) -> Remedy:
    """The adaptive default tries every surrogate and objective. Where it is what failed, ask the real system alone."""
    if not subject.is_adaptive_default:
        return ADAPTIVE_DEFAULT
    system = subject.system
    draws = max(1, BLACK_BOX_DRAWS // system.draws_per_answer) if system.is_random else 1
    kind = Boundary if subject.threat.access is Access.LABELS else Square
    return _adding("Long black-box attack", subject, [kind(queries=BLACK_BOX_QUERIES, draws=draws)])


def no_cap(subject: Subject) -> Remedy:
    attacks = subject.protocol.search.attacks
    search = {
        "methods": ["attack" if "attack" in subject.protocol.methods else "baseline"],
        "max_passes": None,
    }
    return Remedy(
        title="No cap on passes", search=search | {"attacks": _written(attacks) if attacks else None}
    )


def more_steps(subject: Subject, factor: int) -> Remedy:
    longer = [
        with_length(each, factor * length_of(each)) if each in subject.attacks else each
        for each in subject.planned
    ]
    return _running(f"{factor} times as many steps", longer)


def more_draws(subject: Subject, seen: Steadiness) -> Remedy | None:
    """With noise r times the signal in one draw, estimates from k draws have a cosine of about k / (k + r)."""
    agreement = max(seen.agreement, 0.01)
    needed = seen.draws * (1 - agreement) / agreement * WANTED_AGREEMENT / (1 - WANTED_AGREEMENT)
    draws = min(MOST_DRAWS, 2 ** math.ceil(math.log2(needed)))
    if draws <= subject.draws:
        return None
    steadier = [changed(each, draws=draws) if each in subject.attacks else each for each in subject.planned]
    return _running(f"{draws} draws for each step", steadier)


def _adding(title: str, subject: Subject, attacks: list[Attack]) -> Remedy:
    """A trial starts afresh, so what did work must run again."""
    return _running(title, [*subject.planned, *attacks])


def _running(title: str, attacks: Iterable[Attack]) -> Remedy:
    return Remedy(title=title, search={"methods": ["attack"], "attacks": _written(attacks)})


def _written(attacks: Iterable[Attack]) -> list[dict[str, object]]:
    return [attack.model_dump(mode="json", exclude_none=True) for attack in attacks]
