"""Short ways to set up a study and read it."""

from datetime import timedelta

import numpy as np
from django.utils import timezone

from adjudication import studies
from adjudication.answers import record_answer
from adjudication.leases import next_lease
from adjudication.models import Lease

CLASSES = ["cat", "dog", "deer"]


def add(study, key, source=None, pixels=None):
    if pixels is None:
        pixels = np.random.default_rng(list(key.encode())).integers(0, 256, (1, 8, 8), dtype=np.uint8)
    source = source or f"source-{key}"
    return studies.add_item(study, key=key, source=source, stimulus=pixels, artifact_sha256=f"artifact-{key}")


def study_with(readers, keys="a", reads=2, classes=CLASSES):
    study = studies.create_study(classes, reads=reads)
    for reader in readers:
        studies.enrol(study, reader)
    for key in keys:
        add(study, key)
    return study


def read(study, reader, answer=0):
    return record_answer(next_lease(study, reader), answer)


def let_leases_lapse():
    Lease.objects.update(expires=timezone.now() - timedelta(seconds=1))
