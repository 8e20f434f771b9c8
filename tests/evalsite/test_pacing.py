from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from evalsite.campaigns.models import Campaign, Job
from evalsite.workers import pacing
from tests.adjudication.reading import study_with


def test_only_quick_jobs_beside_people_who_are_reading_are_spaced_out(db):
    study = study_with([User.objects.create_user(f"reader-{number}") for number in range(10)])
    job = Job(campaign=Campaign(study=study), size=100)
    study.enrolments.update(asked=timezone.now() - timedelta(minutes=1))
    assert pacing.pause_after(job, 0.1) == 0
    study.enrolments.update(asked=timezone.now() + timedelta(hours=1))
    assert pacing.pause_after(job, 0.1) == pytest.approx(0.9)
    assert pacing.pause_after(job, 5) == 0
    assert pacing.pause_after(Job(campaign=Campaign(), size=100), 0.1) == 0
