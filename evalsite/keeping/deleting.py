"""Deleting an archived campaign for good, and leaving what other campaigns rely on."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import IntegrityError, models, transaction
from django.db.models import QuerySet

from adjudication.append_only import erase, unguarded
from adjudication.models import Judgment
from evalsite.artifacts import discards
from evalsite.campaigns.bridge import reuse
from evalsite.campaigns.models import (
    Campaign,
    DataFile,
    ModelFile,
    Replay,
    System,
    ThreatSpec,
    Tombstone,
    Use,
)
from evalsite.keeping import archiving, belongings, references, studies
from evalsite.keeping.schema import Table
from solver.errors import InputError

Rows = dict[Table, QuerySet]
DESCRIPTIONS: dict[Table, str] = {System: "system", ThreatSpec: "threat"}
FILES: dict[Table, str] = {ModelFile: "model_file", DataFile: "data_file"}


@dataclass(frozen=True)
class Inventory:
    """What would go, and what would stay."""

    cases: int
    trials: int
    judgments: int
    entries: int
    artifacts: int
    size: int
    shared_artifacts: int
    files: list[str]
    """The names of its model and data, unless another campaign has them too."""
    replays: int
    """How many other campaigns have replayed it."""


def inventory_of(campaign: Campaign) -> Inventory:
    rows = _rows_of(campaign, with_files=False)
    sizes = references.artifacts_in(rows.values())
    own = references.unneeded(sizes, ignoring=rows)
    return Inventory(
        cases=campaign.cases.count(),
        trials=campaign.trials.count(),
        judgments=_judgments(campaign),
        entries=campaign.log.count(),
        artifacts=len(own),
        size=sum(sizes[sha256] for sha256 in own),
        shared_artifacts=len(sizes) - len(own),
        files=[file.name for files in _unshared(campaign, FILES).values() for file in files],
        replays=Replay.objects.filter(old=campaign).values("campaign").distinct().count(),
    )


def obstacle(campaign: Campaign) -> str:
    """Why it cannot be deleted now. Empty if it can. Others are named by number, as the user may not see them."""
    if not campaign.archived:
        return "Only an archived campaign can be deleted. Archive it first."
    for replay in Replay.objects.filter(old=campaign).select_related("campaign"):
        other = replay.campaign
        if other.is_working or (other.is_draft and other.memberships.exists()):
            return f"Campaign {other.pk} has yet to finish replaying this one. Wait for it, or end it first."
        if readers := reuse.excluded_since(other):
            return (
                f"Campaign {other.pk} still counts reused judgments of {', '.join(readers)}, who were excluded "
                "since, and deleting would silence that warning. Exclude them there too, or delete it first."
            )
    return ""


def delete(campaign: Campaign, by: User | None, name: str, *, with_files: bool = False) -> Tombstone:
    """`name` must be the campaign's. Its artifacts are only discarded. Raises InputError, and changes nothing."""
    if name.split() != campaign.name.split():
        raise InputError("That is not this campaign's name, so nothing was deleted. Type it as it is shown.")
    archived = campaign.archived
    # An archived campaign gains no artifact, so this long read needs no lock.
    artifacts = references.artifacts_in(_rows_of(campaign, with_files).values()) if archived else {}
    try:
        with transaction.atomic():
            campaign = archiving.lock(campaign)
            if reason := obstacle(campaign):
                raise InputError(reason)
            if campaign.archived != archived:
                raise InputError(
                    "Someone has just brought it back and archived it again. Look at it once more."
                )
            discards.add(artifacts)
            return _delete(campaign, by, with_files)
    except IntegrityError:
        raise InputError(
            "Another campaign has just come to rely on it, so nothing was deleted. Try again."
        ) from None


def _delete(campaign: Campaign, by: User | None, with_files: bool) -> Tombstone:
    tombstone, study = _tombstone(campaign, by), campaign.study
    rows = _rows_of(campaign, with_files)
    unguarded(Use).filter(campaign__in=rows[Campaign]).update(
        campaign=None, amendment=None, tombstone=tombstone
    )
    erase(Replay.objects.filter(old=campaign))
    for table, own in reversed(rows.items()):
        for key in belongings.keys_to(table):
            if key.remote_field.on_delete is models.SET_NULL:
                unguarded(key.model).filter(**{f"{key.name}__in": own}).update(**{key.name: None})
        erase(own)
    if study:
        studies.erase_study(study)
    return tombstone


def _rows_of(campaign: Campaign, with_files: bool) -> Rows:
    family = list(archiving.with_trials(campaign).values_list("pk", flat=True))
    return _unshared(campaign, DESCRIPTIONS | (FILES if with_files else {})) | belongings.rows_of(family)


def _unshared(campaign: Campaign, tables: dict[Table, str]) -> Rows:
    """Of the rows that campaigns can share, those that only this one and its trials have."""
    family, found = archiving.with_trials(campaign), {}
    for table, key in tables.items():
        others = Campaign.objects.exclude(pk__in=family).values_list(key, flat=True).distinct()
        own = set(family.values_list(key, flat=True)) - set(others)
        found[table] = table._base_manager.filter(pk__in=own - {None})
    return found


def _tombstone(campaign: Campaign, by: User | None) -> Tombstone:
    return Tombstone.objects.create(
        number=campaign.pk,
        name=campaign.name,
        protocol_sha256=campaign.protocol_sha256,
        log_head=campaign.log.latest("number").sha256,
        cases=campaign.cases.count(),
        judgments=_judgments(campaign),
        deleted_by=by,
    )


def _judgments(campaign: Campaign) -> int:
    return Judgment.objects.filter(item__study=campaign.study).count() if campaign.study else 0
