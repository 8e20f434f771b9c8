"""Reads cases' dossiers from the database."""

from collections import defaultdict

from adjudication import lookups
from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.deriving.verdicts import Rated, Testimony, rate
from evalsite.campaigns.models import Attempt, Campaign, Candidate, Case, Job, JobKind
from evalsite.campaigns.states import verdicts


def gather(campaign: Campaign, cases: list[Case]) -> list[Dossier]:
    """Read the evidence of a job's worth of cases, in a fixed number of queries."""
    attempts, ids = defaultdict(list), [case.pk for case in cases]
    for attempt in lookups.rows(Attempt, case_id=ids):
        attempts[attempt.case_id].append(attempt)
    candidates = lookups.rows(Candidate, case_id=ids)
    testimony = verdicts.testimony_on(campaign, cases, candidates)
    stored = _stored(cases, candidates, testimony)
    regenerations = _regenerations({each.amendment_id for found in attempts.values() for each in found})
    return [Dossier(case, attempts[case.pk], stored[case.pk], regenerations, testimony) for case in cases]


def _regenerations(amendment_ids: set[int | None]) -> frozenset[int]:
    if not (ids := amendment_ids - {None}):
        return frozenset()
    jobs = Job.objects.filter(amendment__in=ids, kind=JobKind.REGENERATE)
    return frozenset(jobs.values_list("amendment", flat=True).distinct())


def _stored(cases: list[Case], candidates: list[Candidate], testimony: Testimony) -> dict[int, list[Rated]]:
    by_id, stored = {case.pk: case for case in cases}, defaultdict(list)
    for candidate in candidates:
        candidate.case = by_id[candidate.case_id]
        stored[candidate.case_id].append(rate(candidate, testimony))
    return stored
