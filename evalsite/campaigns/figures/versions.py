"""Which version of its report a campaign is at."""

from adjudication.models import Item, Judgment, Purpose
from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.deriving.version import EVIDENCE_EVENTS, version_from
from evalsite.campaigns.models import Campaign


def version_of(campaign: Campaign) -> str:
    return version_from(campaign.protocol_sha256, evidence_of(campaign))


def evidence_of(campaign: Campaign) -> Document:
    """A judgment is logged only once it settles its item, so judgments are counted too."""
    entries = campaign.log.values_list("sha256", flat=True)
    # One look-up for each kind of event, since each has an index, and a long tail of others may follow.
    lasts = (entries.filter(event=event).values_list("number", "sha256").last() for event in EVIDENCE_EVENTS)
    return {
        "entry": max(filter(None, lasts), default=(0, None))[1],
        "judgments": _judgments(campaign.study_id) if campaign.study_id else 0,
        "disagreements": entries.filter(event="recheck", facts__outcome="disagreed").count(),
    }


def _judgments(study_id: int) -> int:
    """Indexes alone answer these two counts, but not one count that leaves the training out."""
    training = Item.objects.filter(study=study_id, purpose=Purpose.TRAINING)
    return (
        Judgment.objects.filter(item__study=study_id).count()
        - Judgment.objects.filter(item__in=training).count()
    )
