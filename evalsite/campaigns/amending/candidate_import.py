"""Putting another tool's candidates before a finished campaign's referee."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import IO

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from evalsite.artifacts import store
from evalsite.campaigns.amending import amendments, label_import
from evalsite.campaigns.bridge import reuse
from evalsite.campaigns.jobs.chunks import new_job
from evalsite.campaigns.models import Amendment, Campaign, Candidate, Job, JobKind
from evalsite.campaigns.words.wording import counted
from solver.candidates import CandidateFile, Imported, read_candidates
from solver.errors import InputError
from solver.threats import Threat
from solver.threats.ball import Ball

TRUE_LABELS = ("original_label", "original_labels", "true_label", "true_labels", "y_true")
ROUNDING = 1e-6
NOTHING_NEW = "Every candidate in it has been imported already, so nothing changed."

Fresh = dict[tuple[int, str], Imported]
"""By case and artifact."""


def can_import(campaign: Campaign) -> bool:
    """Other threats are checked from a change's parameters, which an image alone does not give."""
    return isinstance(campaign.protocol.threat, Ball) and not campaign.trial_of_id


def read_for(campaign: Campaign, source: Path | IO[bytes]) -> CandidateFile:
    """Raises InputError unless the file holds candidates for this campaign's cases."""
    assert campaign.data_file, "a launched campaign has data"
    if not can_import(campaign):
        raise InputError("Candidates can only be imported into a campaign whose threat is a norm ball.")
    file = read_candidates(source, tuple(campaign.data_file.shape), campaign.protocol.threat.encoding)
    _require_same_cases(file.candidates, dict(campaign.cases.values_list("index", "label")))
    label_import.labels_in(campaign, file.candidates)
    return file


def import_candidates(
    campaign: Campaign, file: CandidateFile, name: str, by: User | None
) -> Amendment | None:
    """None if nothing in it is new. Raises InputError, and changes nothing, unless the campaign is finished."""
    scored = set(campaign.cases.exclude(clean_outcome="").values_list("index", flat=True))
    own = [each for each in file.candidates if each.index in scored]
    store.put_all(each.content for each in own)  # before the lock, as files are slow to write
    with transaction.atomic():
        campaign = amendments.lock_finished(campaign)
        fresh = _not_yet_judged(campaign, own)
        labels = label_import.not_yet_stored(campaign, label_import.labels_in(campaign, own))
        if not (fresh or labels):
            return None
        told = _summary(name, fresh, len(labels), len(own), len(file.candidates))
        facts = {
            "file": name,
            "candidates": _listed(fresh),
            "labels": label_import.listed(labels),
            "notes": file.notes,
        }
        jobs, search = _jobs(campaign, fresh), campaign.protocol.search
        amendment = amendments.amend(campaign, " ".join([told, *file.notes]), search, jobs, by, **facts)
        label_import.store(campaign, amendment, labels)
        return amendment


def outcome_of(amendment: Amendment) -> str:
    """What came of an import's or a replay's candidates. Empty for any other amendment, and until it has begun."""
    if "candidates" not in amendment.document:
        return ""
    return " ".join(
        filter(
            None, [_referees_word(amendment), label_import.outcome_of(amendment), reuse.outcome_of(amendment)]
        )
    )


def _referees_word(amendment: Amendment) -> str:
    judged = Candidate.objects.filter(attempt__amendment=amendment)
    if not (total := judged.count()):
        return ""
    outside, failing = judged.filter(feasible=False), judged.filter(feasible=True, failing=True).count()
    told = f"The referee confirmed {failing:,} of {total:,} as failing"
    if not outside.exists():
        return f"{told}."
    hair = _by_a_hair(amendment.campaign.protocol.threat, outside)
    return f"{told}, and rejected {outside.count():,} as outside the threat.{hair}"


def _by_a_hair(threat: Threat, outside: QuerySet[Candidate]) -> str:
    """Other tools add epsilon in float32, which often lands just beyond it."""
    if not (isinstance(threat, Ball) and threat.distance_norm is threat.ball_norm):
        return ""
    wider = threat.radius + ROUNDING * max(1, threat.radius)
    if not (count := outside.filter(distance__gt=threat.radius, distance__lte=wider).count()):
        return ""
    return (
        f" Of those, {count:,} overshot by no more than float32 rounding. "
        f"A campaign with epsilon {wider:.9g} would admit them."
    )


def _require_same_cases(candidates: list[Imported], labels: dict[int, int]) -> None:
    own = [each for each in candidates if each.index in labels]
    if not own:
        raise InputError(
            f"None of its candidates is for a case of this campaign: the first is for {candidates[0].index}. "
            "An index is a position in the whole data set, counted from 0."
        )
    for each in own:
        stated = next((str(each.columns[key]) for key in TRUE_LABELS if key in each.columns), "")
        if stated.isdecimal() and int(stated) != labels[each.index]:
            raise InputError(
                f"It gives case {each.index} the true label {stated}, but here that is {labels[each.index]}. "
                "Check that it is about this data, and that its indexes count from 0."
            )


def _not_yet_judged(campaign: Campaign, candidates: list[Imported]) -> Fresh:
    earlier = Candidate.objects.filter(case__campaign=campaign, attempt__job__kind=JobKind.JUDGE)
    known = set(earlier.values_list("case__index", "artifact"))
    keyed = {(each.index, hashlib.sha256(each.content).hexdigest()): each for each in candidates}
    return {key: each for key, each in keyed.items() if key not in known}


def _listed(fresh: Fresh) -> list[dict[str, object]]:
    return [
        {"case": case, "artifact": artifact, "name": each.name} for (case, artifact), each in fresh.items()
    ]


def _jobs(campaign: Campaign, fresh: Fresh) -> list[Job]:
    by_case = defaultdict(list)
    for case, artifact in fresh:
        by_case[case].append({"case": case, "artifact": artifact, "parameters": []})
    return [new_job(campaign, JobKind.JUDGE, [case], candidates=by_case[case]) for case in sorted(by_case)]


def _summary(name: str, fresh: Fresh, labels: int, own: int, offered: int) -> str:
    cases = len({case for case, _ in fresh})
    told = f"Import {counted(len(fresh), 'candidate')} for {counted(cases, 'case')} from {name}."
    told += f" It brings {counted(labels, 'label')} from people, collected elsewhere." * bool(labels)
    left_out = [(offered - own, "for other cases"), (own - len(fresh), "already seen")]
    reasons = " and ".join(f"{count:,} {reason}" for count, reason in left_out if count)
    return f"{told} Left out: {reasons}." if reasons else told
