"""What is left for one person to judge."""

from django.contrib.auth.models import User

from adjudication import blinding, studies, turns
from evalsite.campaigns.models import Campaign


def may_yet_judge(user: User, campaign: Campaign) -> bool:
    """Whether the user judges for this campaign's study, and it has items open or may still get some."""
    study = campaign.study
    if study is None or study.locked or not studies.studies_of(user).filter(pk=study.pk).exists():
        return False
    return campaign.is_working or blinding.open_questions(study).exists() or turns.has_work(study, user)


def can_judge_now(user: User, campaign: Campaign) -> bool:
    return campaign.study is not None and turns.has_work(campaign.study, user)
