from dataclasses import dataclass

from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from adjudication import turns
from adjudication.models import Enrolment
from evalsite.campaigns import access
from evalsite.campaigns.bridge import reading
from evalsite.campaigns.figures.results import Results, results_of
from evalsite.campaigns.models import Campaign, Status

PAGE_SIZE = 20


@dataclass(frozen=True)
class Row:
    campaign: Campaign
    results: Results | None
    """None for a draft."""


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    user = access.user_of(request)
    page = Paginator(_listed_campaigns(user), PAGE_SIZE).get_page(request.GET.get("page"))
    enrolled = list(
        Enrolment.objects.filter(reader=user, active=True).select_related("study").order_by("-study")
    )
    waiting = [each for each in enrolled if turns.has_work(each.study, user)]
    has_archive = user.is_superuser or access.archive_of(user).exists()
    context = {
        "page": page,
        "rows": [Row(campaign, None if campaign.is_draft else results_of(campaign)) for campaign in page],
        "has_archive": has_archive,
        "only_reads": bool(enrolled) and not (page.object_list or has_archive),
        "is_reader": bool(enrolled),
        "waiting": waiting,
        "more_may_come": not waiting and _may_get_more(user, enrolled),
    }
    return render(request, "campaigns/home.html", context)


def _may_get_more(user: User, enrolled: list[Enrolment]) -> bool:
    able = [each.study_id for each in enrolled if not each.excluded and each.qualified is not False]
    return any(reading.may_yet_judge(user, campaign) for campaign in Campaign.objects.filter(study__in=able))


def _listed_campaigns(user: User) -> QuerySet[Campaign]:
    """A draft has nothing for an auditor to inspect yet."""
    openable = ~Q(status=Status.DRAFT) | Q(pk__in=access.campaigns_of(user, access.EVALUATORS))
    campaigns = access.campaigns_of(user, access.INSPECTORS).filter(openable, trial_of=None, archived=None)
    return campaigns.select_related("study").order_by("-pk")
