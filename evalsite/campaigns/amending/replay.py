"""Putting an old campaign's artifacts before a new campaign's referee, with the judgments that they have had."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from adjudication import reusing
from evalsite.batching import batched
from evalsite.campaigns.amending import amendments, label_import
from evalsite.campaigns.bridge import judging, reuse
from evalsite.campaigns.history import log
from evalsite.campaigns.jobs.chunks import new_job
from evalsite.campaigns.models import Amendment, Campaign, Candidate, Job, JobKind, Replay
from evalsite.campaigns.states import case_states
from evalsite.campaigns.words.wording import counted
from solver.errors import InputError
from solver.threats import Parameters
from solver.threats.ball import Ball

CASES_IN_A_JOB = 25
SKIPPED = "replay-skipped"

Counterparts = dict[int, list[int]]
"""By the old case's index, the indexes of the new cases that have its original and its label."""


@dataclass(frozen=True)
class Haul:
    """What an old campaign has that a new one lacks."""

    artifacts: dict[tuple[int, str], Parameters]
    """By the new case and the artifact."""
    known: int
    """Artifacts that the new campaign has stored already."""
    labels: label_import.Labels
    last_judgment: int | None
    """The latest that could be reused, unless an earlier replay has covered it."""


def misfit(campaign: Campaign, old: Campaign) -> str:
    """Why the new campaign's referee could make no sense of the old one's artifacts. Empty if it can."""
    was, now = old.protocol.threat, campaign.protocol.threat
    if old.pk == campaign.pk:
        return "That is this very campaign. Choose an earlier one, or give this one another model."
    if not _shares_a_case(campaign, old):
        return "The two campaigns have no original with the same label in common. Use the same data."
    if was.family != now.family and not isinstance(now, Ball):
        return (
            f"Its artifacts come from a {was.family} threat, so they lack the parameters by which a {now.family} "
            "threat checks a change. Use the same family."
        )
    if was.encoding != now.encoding:
        return (
            f"Its artifacts are {was.encoding}, and this threat takes {now.encoding}. Use the same encoding."
        )
    return ""


def nothing_new(campaign: Campaign, old: Campaign) -> str:
    told = (
        f"“{old.name}” has no artifact or judgment that this campaign has not had, so no amendment is made."
    )
    return " ".join(filter(None, [told, _not_reused(reuse.why_not(campaign, old))]))


@transaction.atomic
def start(campaign: Campaign, old: Campaign, by: User | None) -> Amendment | None:
    """None if nothing is new. Raises InputError, and changes nothing, unless the campaign is finished and fits."""
    # First, or two campaigns that replay each other would wait for each other.
    horizon = reusing.horizon(old.study) if old.study else 0
    campaign = amendments.lock_finished(campaign)
    if reason := misfit(campaign, old):
        raise InputError(reason)
    head = old.log.latest("number").sha256
    haul = _haul(campaign, old, _counterparts(campaign, old), horizon)
    is_new = haul.artifacts or haul.labels or haul.last_judgment
    amendment = _amend(campaign, old, head, haul, by) if is_new else None
    _reuse_judgments(campaign, old)
    return amendment


def plan(draft: Campaign, old: Campaign, by: User) -> None:
    """Have the draft replay the old campaign as soon as its own searches have finished."""
    Replay.objects.create(campaign=draft, old=old, planned_by=by)


def settings_for_reuse(old: Campaign) -> dict[str, str]:
    """A clone starts from the frozen protocol, but the old readers may since have been given a new edition."""
    if old.study is None or (edition := old.study.edition).number == 1:
        return {}
    return {"validity.instructions": edition.instructions, "validity.expertise": edition.expertise}


def start_planned(campaign: Campaign, **_: Any) -> None:
    """Runs inside the transaction that finishes the campaign, which a draft that no longer fits must not undo."""
    for planned in campaign.replays.filter(amendment=None).select_related("old", "planned_by"):
        planned.delete()
        try:
            reason = (
                "" if start(campaign, planned.old, planned.planned_by) else nothing_new(campaign, planned.old)
            )
        except InputError as error:
            reason = error.message
        if reason:
            log.append(campaign.pk, SKIPPED, planned.planned_by, name=planned.old.name, reason=reason)


def notices(campaign: Campaign) -> list[str]:
    """What the campaign's people should know of its replays, beyond the amendments themselves."""
    planned = (
        campaign.replays.filter(amendment=None).values_list("old__name", flat=True)
        if campaign.is_working
        else []
    )
    told = [f"The artifacts of “{name}” will be replayed when the searches finish." for name in planned]
    for facts in campaign.log.filter(event=SKIPPED).values_list("facts", flat=True):
        told.append(f"The planned replay of “{facts['name']}” did not take place. {facts['reason']}")
    excluded = reuse.excluded_since(campaign)
    return [*told, reuse.exclusion_notice(excluded)] if excluded else told


def _shares_a_case(campaign: Campaign, old: Campaign) -> bool:
    own = campaign.cases.values("source")
    for batch in batched(
        old.cases.filter(source__in=own).order_by().values_list("source", "label").iterator()
    ):
        twins = campaign.cases.filter(source__in=[source for source, _ in batch]).order_by()
        if not set(batch).isdisjoint(twins.values_list("source", "label")):
            return True
    return False


def _counterparts(campaign: Campaign, old: Campaign) -> Counterparts:
    """A case that has had no clean run is left out, as the referee could not score its candidates either."""
    own = defaultdict(list)
    for index, *key in campaign.cases.exclude(clean_outcome="").values_list("index", "source", "label"):
        own[tuple(key)].append(index)
    cases = old.cases.values_list("index", "source", "label")
    return {index: own[source, label] for index, source, label in cases if (source, label) in own}


def _haul(campaign: Campaign, old: Campaign, counterparts: Counterparts, horizon: int) -> Haul:
    artifacts = dict(_artifacts(campaign, old, counterparts))
    stored = set(Candidate.objects.filter(case__campaign=campaign).values_list("case__index", "artifact"))
    fresh = {key: parameters for key, parameters in artifacts.items() if key not in stored}
    labels = _labels(campaign, old, counterparts)
    return Haul(fresh, len(artifacts) - len(fresh), labels, _last_judgment(campaign, old, horizon))


def _artifacts(
    campaign: Campaign, old: Campaign, counterparts: Counterparts
) -> Iterator[tuple[tuple[int, str], Parameters]]:
    """Failing or not, and inside the old threat or not: under a new system and threat, either may change."""
    needs_parameters = not isinstance(campaign.protocol.threat, Ball)
    well_formed = Candidate.objects.filter(case__campaign=old, prediction__isnull=False).order_by(
        "feasible", "pk"
    )
    for case, artifact, parameters in well_formed.values_list("case__index", "artifact", "parameters"):
        for index in counterparts.get(case, []):
            yield (index, artifact), parameters if needs_parameters else []


def _labels(campaign: Campaign, old: Campaign, counterparts: Counterparts) -> label_import.Labels:
    """Those that were collected elsewhere. None supersedes a label that this campaign has."""
    if old.class_names != campaign.class_names:
        return {}
    own = label_import.stored_in(campaign)
    return {
        (index, artifact): label
        for (case, artifact), label in label_import.stored_in(old).items()
        for index in counterparts.get(case, [])
        if (index, artifact) not in own
    }


def _last_judgment(campaign: Campaign, old: Campaign, horizon: int) -> int | None:
    if not (old.study and campaign.study) or campaign.study.locked:
        return None
    covered = campaign.replays.filter(old=old).aggregate(last=Max("last_judgment"))["last"] or 0
    later = reusing.reusable(old.study, campaign.study).filter(pk__gt=covered, pk__lte=horizon)
    last: int | None = later.filter(item__source__in=campaign.cases.values("source")).aggregate(
        last=Max("pk")
    )["last"]
    return last


def _amend(campaign: Campaign, old: Campaign, head: str, haul: Haul, by: User | None) -> Amendment:
    not_reused = reuse.why_not(campaign, old)
    listed = [
        {"case": case, "artifact": artifact, "parameters": parameters}
        for (case, artifact), parameters in sorted(haul.artifacts.items())
    ]
    facts = {
        "replay": {"name": old.name, "protocol_sha256": old.protocol_sha256, "log_head": head},
        "candidates": listed,
        "labels": label_import.listed(haul.labels),
        "judgments_not_reused": not_reused,
    }
    summary, jobs = _summary(old, haul, not_reused), _jobs(campaign, listed)
    amendment = amendments.amend(campaign, summary, campaign.protocol.search, jobs, by, **facts)
    Replay.objects.create(campaign=campaign, old=old, amendment=amendment, last_judgment=haul.last_judgment)
    label_import.store(campaign, amendment, haul.labels)
    return amendment


def _jobs(campaign: Campaign, listed: list[dict[str, Any]]) -> list[Job]:
    by_case = defaultdict(list)
    for each in listed:
        by_case[each["case"]].append(each)
    return [
        new_job(campaign, JobKind.JUDGE, cases, candidates=[each for case in cases for each in by_case[case]])
        for cases in batched(by_case, CASES_IN_A_JOB)
    ]


def _reuse_judgments(campaign: Campaign, old: Campaign) -> None:
    """For what the campaign's own search found. Replayed artifacts get theirs as the referee's findings are stored."""
    if old.study and campaign.study:
        judged = campaign.cases.filter(finished=True, source__in=old.study.items.values("source"))
        for batch in batched(judged):
            judging.offer_next(campaign, case_states.refresh(campaign, batch))


def _summary(old: Campaign, haul: Haul, not_reused: str) -> str:
    cases = counted(len({case for case, _ in haul.artifacts}), "case")
    sentences = [
        f"Replay {counted(len(haul.artifacts), 'artifact')} for {cases} from “{old.name}”."
        if haul.artifacts
        else f"Replay “{old.name}”.",
        haul.known and f"Left out: {counted(haul.known, 'artifact')} that this campaign had already.",
        haul.labels and f"It brings {counted(len(haul.labels), 'label')} from people, collected elsewhere.",
        haul.last_judgment and "Its judgments are reused wherever the bytes are the same.",
        _not_reused(not_reused),
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)


def _not_reused(reason: str) -> str:
    return reason and f"Its judgments are not reused, because {reason}."
