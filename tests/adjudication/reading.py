"""Short ways to set up a study and read it."""

from datetime import timedelta

import numpy as np
from django.utils import timezone

from adjudication import briefing, studies
from adjudication.answers import record_answer
from adjudication.design import Design
from adjudication.leases import next_lease
from adjudication.models import Lease

CLASSES = ["cat", "dog", "deer"]


def add(study, key, source=None, pixels=None, **options):
    if pixels is None:
        pixels = np.random.default_rng(list(key.encode())).integers(0, 256, (1, 8, 8), dtype=np.uint8)
    options = {"source": source or f"source-{key}", "original": np.zeros_like(pixels)} | options
    return studies.add_item(study, key=key, stimulus=pixels, artifact_sha256=f"artifact-{key}", **options)


def join(study, reader, **options):
    """Enrol a reader who has confirmed the instructions."""
    studies.enrol(study, reader, **options)
    briefing.confirm(study, reader, study.edition.number)


def study_with(readers, keys="a", reads=2, classes=CLASSES, **design):
    study = studies.create_study(classes, Design(reads=reads, **design))
    for reader in readers:
        join(study, reader)
    for key in keys:
        add(study, key)
    return study


def read(study, reader, answer=0):
    return record_answer(next_lease(study, reader), answer)


def let_leases_lapse():
    Lease.objects.update(expires=timezone.now() - timedelta(seconds=1))
