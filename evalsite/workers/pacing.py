"""Answers wait while a job's results are stored, so quick jobs are spaced out while many people are reading."""

from datetime import timedelta

from django.utils import timezone

from adjudication.models import Enrolment
from evalsite.campaigns.models import Job

ANSWERING_WITHIN = timedelta(seconds=2)
SECONDS_FOR_A_CASE_AND_READER = 0.001
"""Storing a case takes some 5 ms, so beside a hundred readers a worker holds the lock a twentieth of the time."""
LONGEST_PAUSE = 1.0


def pause_after(job: Job, seconds: float) -> float:
    """How long a worker should rest after a job that took this long."""
    if job.campaign.study_id is None:
        return 0.0
    since = timezone.now() - ANSWERING_WITHIN
    readers = Enrolment.objects.filter(study=job.campaign.study_id, asked__gt=since).count()
    return min(max(readers * job.size * SECONDS_FOR_A_CASE_AND_READER - seconds, 0.0), LONGEST_PAUSE)
