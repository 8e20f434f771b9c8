"""How long and how much a worker may take. An operator sets each in the environment."""

import math
import os
from dataclasses import dataclass

from pydantic import ByteSize, TypeAdapter, ValidationError

from evalsite.campaigns.models import Job, JobKind
from solver.errors import InputError


def _seconds(name: str, default: float) -> float:
    text = os.environ.get(name) or str(default)
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 1 <= seconds <= 10**8:
        raise InputError(f'{name} is "{text}". Set it to a number of seconds, 1 or more.')
    return seconds


def _bytes(name: str) -> int | None:
    text = os.environ.get(name)
    try:
        return int(TypeAdapter(ByteSize).validate_python(text)) if text else None
    except ValidationError:
        raise InputError(f'{name} is "{text}". Set it to a size, such as 8GB.') from None


LEASE_SECONDS = _seconds("COUNTERPROOF_LEASE_SECONDS", 30)
HANG_SECONDS = _seconds("COUNTERPROOF_HANG_SECONDS", 900)
WORKER_BYTES = _bytes("COUNTERPROOF_WORKER_MEMORY")

PASSES_PER_ALLOWANCE = 1000
DIAGNOSED_CASES = 100
"""More than the diagnostics sample."""


@dataclass(frozen=True)
class Deadline:
    quiet: float = math.inf
    """Seconds without a sign of progress. A search gives one whenever it looks at its budget."""
    whole: float = math.inf


READING = Deadline(whole=24 * HANG_SECONDS)
"""For an upload, and for opening a campaign's files, which may have to be fetched first."""


def deadline_of(job: Job) -> Deadline:
    """The referee's passes are under no time limit, so they are allowed for by number."""
    cases = DIAGNOSED_CASES if job.kind == JobKind.DIAGNOSE else job.size
    time_limit, searches = _searches(job)
    quiet = time_limit + HANG_SECONDS * (1 + _untimed_passes(job, cases) / PASSES_PER_ALLOWANCE)
    return Deadline(quiet, 4 * cases * searches * quiet)


def _searches(job: Job) -> tuple[float, int]:
    """The time limit of a search, and how many each case may get."""
    if job.kind == JobKind.SWEEP:
        request = job.campaign.sweeps.get(number=job.arguments["sweep"]).request
        return request.time_limit, len(request.radii)
    return (job.amendment.search if job.amendment else job.campaign.protocol.search).time_limit, 1


def _untimed_passes(job: Job, cases: int) -> int:
    protocol = job.campaign.protocol
    candidates = cases * (1 + protocol.search.keep + protocol.search.sample)
    candidates += len(job.arguments.get("candidates", ()))
    if not protocol.system.is_random:
        return candidates
    return candidates * protocol.search.selection_draws + 2 * cases * protocol.failure.draws
