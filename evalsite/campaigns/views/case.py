from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evalsite.artifacts.store import DamagedArtifact
from evalsite.campaigns import access
from evalsite.campaigns.guards.fetching import fetch_case
from evalsite.campaigns.models import Case, Status
from evalsite.campaigns.reviewing.panel import panel_of
from evalsite.campaigns.showing import charts, exhibits, gallery, pictures, texts
from evalsite.campaigns.showing.case_filters import Selection
from evalsite.campaigns.showing.exhibits import Exhibit
from evalsite.campaigns.showing.hearings import hearings_of
from evalsite.campaigns.views import stage_views


@never_cache
@require_safe
def case(request: HttpRequest, pk: int, index: int) -> HttpResponse:
    case = fetch_case(request, pk, index)
    saved = exhibits.exhibits_of(case)
    shown = exhibits.choose(saved, case, request.GET.get("candidate"))
    selection = Selection.of(case.campaign, request.GET)
    previous, following = gallery.neighbours(selection, case)
    is_evaluator = access.is_evaluator(access.user_of(request), case.campaign)
    context = {
        "campaign": case.campaign,
        "case": case,
        "exhibits": saved,
        "shown": shown,
        "scores": charts.score_rows(case.label, case.outputs, shown.candidate.outputs if shown else []),
        "attempts": case.attempts.select_related("amendment"),
        "original_hearing": hearings_of(case.campaign.study, [case.item_key]).get(case.item_key),
        "is_evaluator": is_evaluator,
        "may_amend": case.campaign.status == Status.FINISHED and is_evaluator,
        "selection": selection,
        "stages": stage_views.strips_of(case, shown.candidate if shown else None, request.GET.get("draw")),
        "suspicion": exhibits.suspicions_of(case, shown),
        "review": panel_of(case, access.user_of(request), selection),
        "previous": previous,
        "following": following,
        **(_texts(case, shown) if case.campaign.is_text else _difference(shown)),
    }
    return render(request, "campaigns/case.html", context)


def _texts(case: Case, shown: Exhibit | None) -> dict[str, Any]:
    try:
        return {"texts": texts.texts_of(case, shown.candidate if shown else None)}
    except DamagedArtifact as error:
        return {"texts": texts.texts_of(case, None), "damage": str(error)}


def _difference(shown: Exhibit | None) -> dict[str, Any]:
    if shown is None or not pictures.is_drawable(shown.candidate):
        return {}
    try:
        return {"difference": pictures.difference_of(shown.candidate)}
    except DamagedArtifact as error:
        return {"damage": str(error)}
