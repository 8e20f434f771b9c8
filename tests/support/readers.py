"""Scripted readers, who answer by what an item is. No person's judgment comes from here."""

import io

import numpy as np
from django.contrib.auth.models import User
from PIL import Image

from adjudication import answers, leases
from evalsite.campaigns import members
from evalsite.campaigns.models import Candidate, Case, Role

LABEL = object()
"""Stands for the label of the item's case."""


def enlist(campaign, count, prefix="scripted", role=Role.READER):
    users = [User.objects.get_or_create(username=f"{prefix}{number}")[0] for number in range(count)]
    for user in users:
        members.grant(campaign, user, role, None)
    return users


def subject_of(item):
    """The Candidate that an item shows, the Case if it shows an original, or None for a control."""
    if item.key.startswith(Case.KEY_PREFIX):
        return Case.objects.get(pk=item.key.removeprefix(Case.KEY_PREFIX))
    return Candidate.objects.get(pk=item.key) if item.key.isdecimal() else None


def grey_levels(stimulus):
    """[H, W], as readers get a grey picture."""
    return np.asarray(Image.open(io.BytesIO(stimulus.content)).convert("L")).astype(int)


def script(candidates=LABEL, originals=LABEL, by_key=None):
    """Each answer is a choice, LABEL, or a function from the Candidate or Case to one. Controls are got right."""

    def answer(item):
        subject = subject_of(item)
        if subject is None:
            return item.expected
        case = subject if isinstance(subject, Case) else subject.case
        given = (by_key or {}).get(item.key, originals if subject is case else candidates)
        given = given(subject) if callable(given) else given
        return case.label if given is LABEL else given

    return answer


def read_one(campaign, reader, answer):
    """The item that they answered, or None if they had none. `answer` is a choice, or a script."""
    study = campaign.study
    study.enrolments.filter(reader=reader).update(briefed=study.edition.number)
    lease = leases.next_lease(study, reader)
    if lease is not None:
        answers.record_answer(lease, answer(lease.item) if callable(answer) else answer)
    return lease and lease.item


def read_all(campaign, readers, answer=None):
    """They take turns until none has anything left. By default they give every item its case's label."""
    while [reader for reader in readers if read_one(campaign, reader, answer or script())]:
        pass
