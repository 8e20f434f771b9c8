"""What is left for one person to judge."""

from django.contrib.auth.models import User

from adjudication import blinding, drawing, leases, studies
from adjudication.models import Study
from evalsite.campaigns.models import Campaign


def has_items_for(user: User, study: Study) -> bool:
    """It takes no lease, so asking spoils nothing."""
    enrolment = leases.enrolment_of(study, user)
    if enrolment is None or study.locked or not leases.may_read(enrolment):
        return False
    if enrolment.adjudicator:
        return drawing.disputes(enrolment).exists()
    readable = blinding.unanswered_items if blinding.allows_repeats(study) else blinding.unspoiled_items
    return readable(study, user).exists()


def may_yet_judge(user: User, campaign: Campaign) -> bool:
    """Whether the user judges for this campaign's study, and it has items open or may still get some."""
    study = campaign.study
    if study is None or study.locked or not studies.studies_of(user).filter(pk=study.pk).exists():
        return False
    return campaign.is_working or blinding.open_questions(study).exists() or has_items_for(user, study)


def can_judge_now(user: User, campaign: Campaign) -> bool:
    return campaign.study is not None and has_items_for(user, campaign.study)
