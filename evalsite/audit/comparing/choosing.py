"""The campaigns that a user may set beside one, or replay in it."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet

from evalsite.campaigns import access
from evalsite.campaigns.amending import replay
from evalsite.campaigns.models import Campaign, Case, Status

PROBES = 200


@dataclass(frozen=True)
class Option:
    campaign: Campaign
    is_alike: bool
    """It has the same threat, and the same data or some of this campaign's first cases."""


def comparable(user: User, campaign: Campaign) -> QuerySet[Campaign]:
    return access.campaigns_of(user, access.INSPECTORS).exclude(status=Status.DRAFT).exclude(pk=campaign.pk)


def may_replay(user: User, old: Campaign) -> bool:
    """A replay shows the old readers' accounts to the new evaluators. An imported campaign has only pseudonyms."""
    return not old.trial_of_id and (old.is_imported or access.has_evaluators_role(user, old))


def offers_replay(user: User, campaign: Campaign, old: Campaign) -> bool:
    may_amend = (
        campaign.status == Status.FINISHED
        and not campaign.trial_of_id
        and access.is_evaluator(user, campaign)
    )
    return may_amend and may_replay(user, old) and not replay.misfit(campaign, old)


def options_for(user: User, campaign: Campaign) -> list[Option]:
    """Those that are alike first, and then the newest. Trials are offered only beside their own kind."""
    probes = list(campaign.cases.values_list("source", flat=True)[:PROBES])
    shares = Exists(Case.objects.filter(campaign=OuterRef("pk"), source__in=probes))
    others = comparable(user, campaign).filter(trial_of=campaign.trial_of_id).order_by("-pk")
    sharing = set(others.filter(shares).values_list("pk", flat=True))
    options = [
        Option(
            each,
            each.threat_id == campaign.threat_id
            and (each.pk in sharing or each.data_file_id == campaign.data_file_id),
        )
        for each in others
    ]
    return sorted(options, key=lambda option: not option.is_alike)
