"""Changing, copying and deleting drafts."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from evalsite.campaigns import access, lifecycle
from evalsite.campaigns.history import log
from evalsite.campaigns.inputs import attachments, drafts
from evalsite.campaigns.inputs.attachments import Attached
from evalsite.campaigns.models import Campaign, DataFile, ModelFile
from evalsite.campaigns.setup.fields import with_values
from solver.errors import InputError
from solver.protocol import Protocol


class Frozen(Exception):
    """The campaign has been launched, perhaps from another tab."""


@transaction.atomic
def save_values(draft: Campaign, values: Mapping[str, Any], attached: Attached | None = None) -> None:
    """Only these places change, so two people can work on different steps.

    If `attached` is given, it takes the place of every file within them.
    """
    campaign = _lock_draft(draft)
    if attached is not None:
        attachments.attach(campaign, attached, replacing=values.keys())
    campaign.draft = with_values(campaign.draft, values)
    if "name" in values:
        campaign.name = values["name"] or Protocol.model_fields["name"].default
    campaign.save(update_fields=["draft", "name"])


@transaction.atomic
def save_system(
    draft: Campaign,
    values: Mapping[str, Any],
    model_file: ModelFile | None,
    data_file: DataFile | None,
    attached: Attached,
) -> None:
    campaign = _lock_draft(draft)
    campaign.model_file, campaign.data_file = model_file, data_file
    campaign.save(update_fields=["model_file", "data_file"])
    save_values(campaign, values, attached)


def clone(campaign: Campaign, by: User) -> Campaign:
    """A new draft with the same set-up, and none of the people or evidence."""
    document = _with_claim_spelt_out(campaign) if campaign.is_draft else campaign.protocol.document()
    name = f"Copy of {campaign.name}"[: Campaign._meta.get_field("name").max_length]
    return drafts.create_draft(
        {**document, "name": name}, campaign.model_file, campaign.data_file, by, attachments.of(campaign)
    )


def _with_claim_spelt_out(draft: Campaign) -> dict[str, Any]:
    """So that the copy's claim does not follow a change of its threat. An incomplete draft has no set yet."""
    try:
        return with_values(draft.draft, {"claim": drafts.protocol_of(draft).document().get("claim")})
    except InputError:
        return dict(draft.draft)


@transaction.atomic
def delete(draft: Campaign, by: User) -> None:
    """A log is never erased. A draft that has one gets a last entry, which puts it out of everyone's reach."""
    campaign = _lock_draft(draft)
    if not campaign.log.exists():
        campaign.delete()
        return
    lifecycle.cancel_trials(campaign, by)
    campaign.memberships.all().delete()
    campaign.invited_roles.all().delete()
    log.append(campaign.pk, access.DELETED, by)


def _lock_draft(draft: Campaign) -> Campaign:
    campaign = Campaign.lock(draft.pk)
    if not campaign.is_draft:
        raise Frozen
    return campaign
