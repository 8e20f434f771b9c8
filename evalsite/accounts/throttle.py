"""Limits on guessing, kept in the database so that every process counts together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import salted_hmac

from evalsite.accounts.models import Guess

WINDOW = timedelta(minutes=15)


@dataclass(frozen=True)
class Limit:
    subject: tuple[str, ...]
    most: int

    @property
    def key(self) -> str:
        """Hashed, because people sometimes type their password as their name."""
        return salted_hmac("throttle", ascii(self.subject), algorithm="sha256").hexdigest()


class Throttled(Exception):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = max(1, math.ceil(wait.total_seconds()))
        minutes = math.ceil(self.seconds / 60)
        super().__init__(f"Too many tries. Try again in {minutes} minute{'s' * (minutes > 1)}.")


def begin(limits: Sequence[Limit]) -> list[int]:
    """Count a guess before it is checked, so that simultaneous ones cannot all slip under a limit.

    Raises Throttled. A refused guess is not counted, so it never lengthens the wait.
    """
    require_room(limits)
    counted = count(limits)
    try:
        require_room(limits, besides=counted)
    except Throttled:
        forgive(counted)
        raise
    return counted


def count(limits: Sequence[Limit]) -> list[int]:
    now = timezone.now()
    Guess.objects.filter(expires__lte=now).delete()
    return [Guess.objects.create(key=limit.key, expires=now + WINDOW).pk for limit in limits]


def forgive(counted: Sequence[int]) -> None:
    Guess.objects.filter(pk__in=counted).delete()


def require_room(limits: Sequence[Limit], besides: Sequence[int] = ()) -> None:
    now = timezone.now()
    live = Guess.objects.filter(expires__gt=now).exclude(pk__in=besides).order_by("-expires")
    in_the_way = [
        guess.expires for limit in limits for guess in live.filter(key=limit.key)[limit.most - 1 : limit.most]
    ]
    if in_the_way:
        raise Throttled(max(in_the_way) - now)
