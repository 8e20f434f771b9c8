"""Who may see and do what. To anyone else, a campaign does not exist."""

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from evalsite.campaigns.models import Campaign, DataFile, Membership, ModelFile, Role, Status

EVALUATORS = (Role.EVALUATOR,)
INSPECTORS = (Role.EVALUATOR, Role.AUDITOR)
"""The roles that see a campaign's answers. Readers only ever see its study."""
DELETED = "delete"
"""The last event of a deleted draft whose row has to stay, because it has a log."""


def user_of(request: HttpRequest) -> User:
    assert isinstance(request.user, User), "the sign-in middleware lets nobody else this far"
    return request.user


def campaigns_of(user: User, roles: tuple[Role, ...]) -> QuerySet[Campaign]:
    """An administrator is an evaluator of every campaign, those started from the command line included.

    A trial has no people of its own: it takes its roles from the campaign that it was run for.
    An imported campaign has only auditors, so nobody can change it.
    """
    held = (
        Campaign.objects.exclude(status=Status.DRAFT, log__event=DELETED).values("pk")
        if user.is_superuser and Role.EVALUATOR in roles
        else Membership.objects.filter(user=user, role__in=roles).values("campaign")
    )
    trials = Q(trial_of__in=held) & ~Q(status=Status.DRAFT)
    found = Campaign.objects.filter(Q(pk__in=held, trial_of=None) | trials)
    return found if Role.AUDITOR in roles else found.filter(bundle_sha256=None)


def fetch_campaign(request: HttpRequest, campaign_id: int, roles: tuple[Role, ...]) -> Campaign:
    return get_object_or_404(campaigns_of(user_of(request), roles), pk=campaign_id)


def has_evaluators_role(user: User, campaign: Campaign) -> bool:
    return campaigns_of(user, EVALUATORS).filter(pk=campaign.pk).exists()


def is_evaluator(user: User, campaign: Campaign) -> bool:
    """Whether pages offer them its controls. Those of an archived campaign would only be refused."""
    return not campaign.archived and has_evaluators_role(user, campaign)


def is_auditor(user: User, campaign: Campaign) -> bool:
    """Nobody here ran an imported campaign, so an administrator audits it like anyone else who may see it."""
    roles = INSPECTORS if campaign.is_imported else (Role.AUDITOR,)
    return campaigns_of(user, roles).filter(pk=campaign.pk).exists()


def archive_of(user: User) -> QuerySet[Campaign]:
    return campaigns_of(user, INSPECTORS).filter(trial_of=None, archived__isnull=False)


def models_of(user: User) -> QuerySet[ModelFile]:
    """The models that a user may build on: their own uploads, and those of campaigns that they evaluate."""
    return ModelFile.objects.filter(_reusable(user, "model_file")).order_by("-pk")


def data_of(user: User) -> QuerySet[DataFile]:
    return DataFile.objects.filter(_reusable(user, "data_file")).order_by("-pk")


def _reusable(user: User, field: str) -> Q:
    return Q(uploaded_by=user) | Q(pk__in=campaigns_of(user, EVALUATORS).values(field))


def kept_by(user: User) -> QuerySet[Campaign]:
    """Those that the user may archive, bring back and delete. An imported one is left to the administrators."""
    roles = INSPECTORS if user.is_superuser else EVALUATORS
    return campaigns_of(user, roles).filter(trial_of=None).exclude(status=Status.DRAFT)
