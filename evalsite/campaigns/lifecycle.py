"""Launching, pausing, resuming and cancelling a campaign."""

import json

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from evalsite.campaigns import access
from evalsite.campaigns.bridge import controls, frames, opening
from evalsite.campaigns.bridge.spares import Spares
from evalsite.campaigns.history import log
from evalsite.campaigns.inputs import drafts, held_out
from evalsite.campaigns.jobs import chunks, queueing
from evalsite.campaigns.models import (
    UNFINISHED,
    Campaign,
    Case,
    Job,
    JobKind,
    JobStatus,
    Status,
    System,
    ThreatSpec,
)
from evalsite.campaigns.signals import campaign_finished
from evalsite.campaigns.states import case_states
from evalsite.campaigns.transcribing import pledges
from evalsite.celery import wake_workers
from solver.errors import InputError
from solver.preflight import Observation
from solver.protocol import Protocol, document_hash
from solver.statistics.funnel import sample_cases
from solver.validity.spec import Oracle


def launch(draft: Campaign, by: User | None) -> Campaign:
    """Freeze the protocol and queue the work. Launching twice does nothing more. Raises InputError."""
    plan = drafts.plan(draft)
    split = held_out.split_of(draft, plan.protocol.data, plan.dataset)
    cases = _case_rows(draft, plan, split)
    materials = study_materials(draft, plan, split)
    observed = _pass_preflight(plan) if draft.is_draft else []
    with transaction.atomic():
        campaign = Campaign.lock(draft.pk)
        if not campaign.is_draft:
            return campaign
        if drafts.protocol_of(campaign) != plan.protocol:
            raise InputError("Someone changed the draft just now. Review it again.")
        campaign.preflight = [observation.model_dump() for observation in observed]
        _freeze(campaign, plan, materials)
        Case.objects.bulk_create(cases, batch_size=2000)
        chunks.queue_screening(campaign, plan.indexes, plan.dataset.shape)
        Job.objects.bulk_create(queueing.jobs_for(campaign, plan.protocol.search))
        _record_uses(campaign, split)
        _log_freeze(campaign, by)
        transaction.on_commit(wake_workers, robust=True)
    return campaign


def study_materials(draft: Campaign, plan: drafts.Plan, split: held_out.Split) -> opening.Materials | None:
    """None if nobody will read. Raises InputError if the examples or the training cannot be had."""
    if not _has_readers(draft, plan):
        return None
    classes = plan.evaluation.referee.system.model.class_count
    return opening.materials_from(Spares(plan.protocol, plan.dataset, classes, set(split.held_out.values())))


def classify(campaign: Campaign, protocol: Protocol) -> None:
    """Give it the rows that it shares with campaigns of the same system, and of the same threat."""
    assert campaign.model_file, "a whole protocol names it"
    document = protocol.document()
    around = {key: value for key, value in document["system"].items() if key not in ("model", "model_sha256")}
    system = {"model_id": campaign.model_file.artifact_id, "parameters": around}
    threat = {"family": protocol.threat.family, "parameters": document["threat"]}
    campaign.system, _ = System.objects.get_or_create(sha256=document_hash(system), defaults=system)
    campaign.threat, _ = ThreatSpec.objects.get_or_create(sha256=document_hash(threat), defaults=threat)


def lock_for_trial(draft_id: int) -> Campaign:
    draft = Campaign.lock(draft_id)
    if not draft.is_draft:
        raise InputError("This campaign is frozen, so its trials are over. Clone it to try other attacks.")
    if draft.log.filter(event=access.DELETED).exists():
        raise InputError("This draft has been deleted.")
    return draft


def cancel_trials(draft: Campaign, by: User | None) -> None:
    for trial in draft.trials.filter(status__in=[Status.RUNNING, Status.PAUSED]):
        cancel(trial, by)


def pause(campaign: Campaign, by: User | None) -> None:
    """No new job starts. Those that are running finish, and their results are kept."""
    _move(campaign, [Status.RUNNING], Status.PAUSED, "pause", by)


def resume(campaign: Campaign, by: User | None) -> None:
    if _move(campaign, [Status.PAUSED], Status.RUNNING, "resume", by):
        transaction.on_commit(wake_workers, robust=True)


@transaction.atomic
def cancel(campaign: Campaign, by: User | None) -> None:
    """Stop for good. Finished cases keep their results, and the rest stay pending.

    During an amendment or later diagnostics only that work stops: the campaign had finished, and is finished again.
    """
    amending = Campaign.lock(campaign.pk).log.filter(event="finish").exists()
    end = Status.FINISHED if amending else Status.CANCELLED
    if _move(campaign, [Status.RUNNING, Status.PAUSED], end, "cancel", by):
        _open_jobs(campaign).update(status=JobStatus.CANCELLED)
        if amending:
            case_states.mark(campaign, list(campaign.cases.filter(finished=False)), finished=True)


def reopen(campaign: Campaign, by: User | None) -> None:
    """Set a finished campaign running again, for the jobs of an amendment."""
    if _move(campaign, [Status.FINISHED], Status.RUNNING, "rerun", by):
        transaction.on_commit(wake_workers, robust=True)


def finish_if_done(campaign: Campaign) -> None:
    if _open_jobs(campaign).exists():
        return
    if _move(campaign, [Status.RUNNING, Status.PAUSED], Status.FINISHED, "finish", None):
        campaign_finished.send(sender=Campaign, campaign=campaign)


def _pass_preflight(plan: drafts.Plan) -> list[Observation]:
    observed = plan.preflight()
    for blocking in (observation for observation in observed if observation.level == "blocking"):
        raise InputError(blocking.message, blocking.place)
    return observed


def _open_jobs(campaign: Campaign) -> QuerySet[Job]:
    """A review is no part of the run: it neither holds up its end nor is cancelled with it."""
    return campaign.jobs.filter(status__in=UNFINISHED).exclude(kind=JobKind.REVIEW)


@transaction.atomic
def _move(campaign: Campaign, starts: list[Status], end: Status, event: str, by: User | None) -> bool:
    if Campaign.lock(campaign.pk).status not in starts or campaign.is_imported:
        return False
    campaign.status = end
    campaign.ended = timezone.now() if end in (Status.CANCELLED, Status.FINISHED) else None
    campaign.save(update_fields=["status", "ended"])
    log.append(campaign.pk, event, by)
    if campaign.ended:
        frames.freeze_if_due(campaign)
        controls.add_from_cases(campaign)
    return True


def _case_rows(campaign: Campaign, plan: drafts.Plan, split: held_out.Split) -> list[Case]:
    sources, labels = split.held_out | split.development, plan.dataset.labels
    size = plan.protocol.validity.sampled_cases if _has_readers(campaign, plan) else 0
    sampled = sample_cases(plan.indexes, size, plan.protocol.seed)
    return [
        Case(
            campaign_id=campaign.pk,
            index=index,
            label=int(labels[index]),
            source=sources[index],
            sampled=index in sampled,
        )
        for index in plan.indexes
    ]


def _has_readers(campaign: Campaign, plan: drafts.Plan) -> bool:
    return plan.protocol.oracle is Oracle.HUMAN and not campaign.trial_of_id


def _record_uses(campaign: Campaign, split: held_out.Split) -> None:
    """Trials, calibration and diagnostics, now or later, all run on the development cases."""
    if split.development:
        held_out.record(campaign, split.development.values(), held_out=False)
    if not campaign.trial_of_id:
        held_out.record(campaign, split.held_out.values(), held_out=True)


def _log_freeze(campaign: Campaign, by: User | None) -> None:
    """A trial is logged by its parent too, whose history so shows all that was tried before its own freeze."""
    hashes = {
        "protocol_sha256": campaign.protocol_sha256,
        "particulars_sha256": document_hash(json.loads(campaign.particulars_json)),
    }
    log.append(campaign.pk, "freeze", by, **hashes, **pledges.of_freeze(campaign))
    if campaign.trial_of_id:
        parent = lock_for_trial(campaign.trial_of_id)
        log.append(parent.pk, "trial", by, trial=campaign.pk, title=campaign.name, **hashes)


def _freeze(campaign: Campaign, plan: drafts.Plan, materials: opening.Materials | None) -> None:
    classify(campaign, plan.protocol)
    document = plan.protocol.document()
    campaign.protocol_json, campaign.protocol_sha256 = json.dumps(document), document_hash(document)
    campaign.particulars_json = plan.evaluation.particulars.model_dump_json()
    campaign.notices, campaign.provable = plan.evaluation.notices, plan.evaluation.can_prove
    campaign.status, campaign.launched = Status.RUNNING, timezone.now()
    if materials:
        campaign.notices = [*campaign.notices, *materials.notices]
        opening.open_study(campaign, materials)
    campaign.save()
