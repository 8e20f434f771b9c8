"""When diagnostics run."""

from evalsite.campaigns.jobs.chunks import new_job
from evalsite.campaigns.models import UNFINISHED, Amendment, Campaign, Job, JobKind, JobStatus
from solver.protocol import SearchSpec
from solver.threats.ball import Ball

ATTACKING_METHODS = {"attack", "baseline"}


def jobs_for(campaign: Campaign, search: SearchSpec) -> list[Job]:
    """The diagnostics that go with running `search`. Where a verifier runs, a weak attack costs only time."""
    is_wanted = not campaign.provable if search.diagnostics is None else search.diagnostics
    if _runs_attacks(campaign, search) and (is_wanted or campaign.trial_of_id):
        return [new_job(campaign, JobKind.DIAGNOSE, [])]
    return []


def undiagnosed(campaign: Campaign) -> list[Amendment | None]:
    """The attacks that have no diagnosis and none on its way. None stands for the frozen protocol's."""
    jobs = campaign.jobs.filter(kind=JobKind.DIAGNOSE).exclude(
        status__in=[JobStatus.FAILED, JobStatus.CANCELLED]
    )
    covered = set(jobs.values_list("amendment", flat=True))
    frozen = [None] if _runs_attacks(campaign, campaign.protocol.search) and None not in covered else []
    return [*frozen, *(amendment for amendment in attack_amendments(campaign) if amendment.pk not in covered)]


def is_under_way(campaign: Campaign) -> bool:
    return campaign.jobs.filter(kind=JobKind.DIAGNOSE, status__in=UNFINISHED).exists()


def _runs_attacks(campaign: Campaign, search: SearchSpec) -> bool:
    methods = search.methods or campaign.protocol.methods
    return isinstance(campaign.protocol.threat, Ball) and not ATTACKING_METHODS.isdisjoint(methods)


def attack_amendments(campaign: Campaign) -> list[Amendment]:
    return [amendment for amendment in campaign.amendments.all() if "plan" in amendment.document]
