"""Asking for a sweep. It changes no state, so it is not an amendment, but it is a use of the held-out cases."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet, Sum

from evalsite.campaigns import lifecycle
from evalsite.campaigns.curves import storing
from evalsite.campaigns.figures import curves
from evalsite.campaigns.figures.progress import seems_unattended
from evalsite.campaigns.history import log
from evalsite.campaigns.inputs import held_out
from evalsite.campaigns.jobs import chunks
from evalsite.campaigns.models import Campaign, Case, Job, JobKind, Status, Sweep
from solver.errors import InputError
from solver.evidence import CleanOutcome
from solver.protocol import LONGEST_TIME_LIMIT, document_hash
from solver.sweeps.radii import read_radii, require_ball, write_radii
from solver.sweeps.records import ASKED, Gap, Request, gaps_of
from solver.sweeps.sampling import drawn_cases

USUAL_SECONDS = 10.0
MOST_CASES = 32
"""In one job, which also runs the complete method and stores nothing until it ends."""
NOTHING_TO_DO = "No sweep is needed: every case is settled at those radii, or has had this very sweep."


@dataclass(frozen=True)
class Wish:
    radii: tuple[float, ...]
    time_limit: float
    sample: int | None = None

    @classmethod
    def read(
        cls, campaign: Campaign, radii: str = "", time_limit: float | None = None, sample: int | None = None
    ) -> "Wish":
        """What is left out takes its usual value. Raises InputError."""
        seconds = usual_time_limit(campaign) if time_limit is None else time_limit
        if not 0 < seconds <= LONGEST_TIME_LIMIT:
            raise InputError(
                f"The time limit must be more than 0 seconds, and at most {LONGEST_TIME_LIMIT:,}."
            )
        if sample is not None and sample < 1:
            raise InputError("A sample needs at least one case.")
        is_all = sample is None or sample >= campaign.cases.count()
        return cls(read_radii(campaign.protocol.threat, radii), seconds, None if is_all else sample)


@dataclass(frozen=True)
class Progress:
    """How far a sweep has come."""

    request: Request
    done: int
    errors: int

    @property
    def is_whole(self) -> bool:
        return self.done == len(self.request.cases) and not self.errors


def usual_time_limit(campaign: Campaign) -> float:
    return min(campaign.protocol.search.time_limit, USUAL_SECONDS)


def obstacle(campaign: Campaign) -> str:
    """Why no sweep can start now, or nothing."""
    if campaign.is_imported:
        return "An imported campaign is read-only, so it cannot be swept."
    if campaign.trial_of_id:
        return "A trial cannot be swept. Sweep the campaign once it has run."
    if campaign.status != Status.FINISHED:
        return f"Only a finished campaign can be swept, and this one is {campaign.status}."
    return ""


@transaction.atomic
def start(campaign: Campaign, wish: Wish, by: User | None) -> Sweep | None:
    """None if there is nothing to do. Raises InputError."""
    campaign = Campaign.lock(campaign.pk)
    if reason := obstacle(campaign):
        raise InputError(reason)
    indexes = [] if _has_had(campaign, wish) else _open_cases(campaign, wish)
    if not indexes:
        return None
    number, frozen = campaign.sweeps.count() + 1, campaign.protocol_sha256
    request = Request(protocol_sha256=frozen, number=number, cases=tuple(indexes), **vars(wish))
    Job.objects.bulk_create(_jobs(campaign, request))
    sweep = storing.add_request(campaign, request)
    log.append(
        campaign.pk,
        ASKED,
        by,
        sweep=number,
        request_sha256=document_hash(request.document()),
        cases=len(indexes),
    )
    sources = dict(campaign.cases.values_list("index", "source"))
    held_out.record(campaign, (sources[index] for index in indexes), held_out=True)
    lifecycle.reopen(campaign, by)
    return sweep


def gaps_among(campaign: Campaign, cases: QuerySet[Case]) -> dict[int, Gap]:
    """By index, of those that are right when clean."""
    rows = list(
        cases.filter(clean_outcome=CleanOutcome.CORRECT).values_list("index", *curves.STANDING_FIELDS)
    )
    gaps = gaps_of(require_ball(campaign.protocol.threat), [(1, *row[1:]) for row in rows])
    return {row[0]: gap for row, gap in zip(rows, gaps, strict=True)}


def progress_of(campaign: Campaign) -> list[Progress]:
    sweeps = campaign.sweeps.annotate(
        done=Sum("results__cases", default=0), failed=Sum("results__errors", default=0)
    )
    return [Progress(sweep.request, sweep.done, sweep.failed) for sweep in sweeps.order_by("number")]


def stamp_of(campaign: Campaign) -> str:
    """Changes whenever a page that follows a sweep has something new to show."""
    done = sum(each.done for each in progress_of(campaign))
    return f"{campaign.status}-{seems_unattended(campaign)}-{done}"


def describe(request: Request) -> str:
    count = len(request.cases)
    cases = f"{count:,} open case{'s' * (count != 1)}"
    drawn = f" from a sample of {request.sample:,}" if request.sample else ""
    return (
        f"Sweep {request.number}: {cases}{drawn} at {write_radii(request.radii)}, "
        f"with a {request.time_limit:g}-second limit for each case at each radius."
    )


def _has_had(campaign: Campaign, wish: Wish) -> bool:
    """So that running a command again does not wear the held-out cases."""
    whole = (each.request for each in progress_of(campaign) if each.is_whole)
    return any(Wish(request.radii, request.time_limit, request.sample) == wish for request in whole)


def _open_cases(campaign: Campaign, wish: Wish) -> list[int]:
    drawn = set(drawn_cases(campaign.protocol.seed, curves.indexes_of(campaign), wish.sample))
    gaps = gaps_among(campaign, campaign.cases.all())
    return [index for index, gap in gaps.items() if index in drawn and any(map(gap.holds, wish.radii))]


def _jobs(campaign: Campaign, request: Request) -> list[Job]:
    assert campaign.data_file, "a launched campaign has data"
    return [
        chunks.new_job(campaign, JobKind.SWEEP, job.indexes[at : at + MOST_CASES], sweep=request.number)
        for job in chunks.chunked(
            campaign, JobKind.SWEEP, list(request.cases), tuple(campaign.data_file.shape)
        )
        for at in range(0, job.size, MOST_CASES)
    ]
