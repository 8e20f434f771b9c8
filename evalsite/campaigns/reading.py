"""What is left for one person to judge."""

from django.contrib.auth.models import User

from adjudication import blinding, studies
from adjudication.models import Study
from evalsite.campaigns.models import Campaign, Status


def has_items_for(user: User, study: Study) -> bool:
    readable = blinding.unanswered_items if blinding.allows_repeats(study) else blinding.unspoiled_items
    return readable(study, user).exists()


def may_yet_judge(user: User, campaign: Campaign) -> bool:
    """Whether the user reads for this campaign's study, and it has items open or may still get some."""
    study = campaign.study
    if study is None or not studies.studies_of(user).filter(pk=study.pk).exists():
        return False
    return campaign.status in (Status.RUNNING, Status.PAUSED) or study.items.filter(settled=False).exists()


def can_judge_now(user: User, campaign: Campaign) -> bool:
    study = campaign.study
    return study is not None and may_yet_judge(user, campaign) and has_items_for(user, study)
