from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from evalsite.campaigns import access
from evalsite.campaigns.bridge import judging, reading
from evalsite.campaigns.figures.study.history import history_of
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_study, frame
from evalsite.campaigns.studying import comments
from evalsite.campaigns.studying.roster import roster_of
from evalsite.campaigns.studying.standing import standing_of
from evalsite.responses import fingerprint


@never_cache
@require_safe
def overview(request: HttpRequest, pk: int) -> HttpResponse:
    """A poll renews the standing and the readers. It shows no comments, and so unblinds nobody."""
    campaign, study = fetch_study(request, pk)
    standing, polled = standing_of(campaign), request.GET.get("version")
    version = fingerprint((campaign.status, standing.progress, standing.awaiting, standing.next_steps))
    if polled == version:
        return HttpResponse(status=204)
    user, veiled = access.user_of(request), veil.hides_cases(request, campaign)
    page = None if veiled or polled else comments.page_of(study, request.GET.get("page"))
    if cases := [comment.case for comment in page or () if comment.case]:
        judging.note_unblinding(campaign, user, cases)
    context = {
        "study": study,
        "standing": standing,
        "version": version,
        "can_judge": reading.can_judge_now(user, campaign),
        "readers": roster_of(study, user if veiled else None),
        "editions": list(study.editions.reverse()),
        "history": history_of(study),
        "veiled": veiled,
        "page": page,
    }
    return render(request, "campaigns/studying/overview.html", frame(request, campaign) | context)


@require_POST
def reveal(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, _ = fetch_study(request, pk)
    veil.lift(request, campaign)
    return redirect(reverse("campaigns:study", args=[pk], fragment="comments"))
