"""What a reviewer does on a case's page. Each action returns to it, with the filter kept."""

from collections.abc import Callable

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from evalsite.campaigns import access
from evalsite.campaigns.guards.fetching import fetch_case
from evalsite.campaigns.models import Case
from evalsite.campaigns.reviewing import rechecks, remarks
from evalsite.campaigns.reviewing.forms import RemarkForm
from evalsite.campaigns.reviewing.panel import panel_of
from evalsite.campaigns.showing import gallery
from evalsite.campaigns.showing.case_filters import Selection
from solver.errors import InputError


@require_POST
def flag(request: HttpRequest, pk: int, index: int) -> HttpResponse:
    return _remark(request, fetch_case(request, pk, index), remarks.flag)


@require_POST
def clear_flag(request: HttpRequest, pk: int, index: int) -> HttpResponse:
    return _remark(request, fetch_case(request, pk, index), remarks.clear_flag)


@require_POST
def comment(request: HttpRequest, pk: int, index: int) -> HttpResponse:
    return _remark(request, fetch_case(request, pk, index), remarks.comment)


@require_POST
def mark_reviewed(request: HttpRequest, pk: int, index: int) -> HttpResponse:
    case = fetch_case(request, pk, index)
    selection = Selection.of(case.campaign, request.GET)
    remarks.mark_reviewed(case, access.user_of(request))
    if (following := gallery.neighbours(selection, case)[1]) is not None:
        return redirect(f"{reverse('campaigns:case', args=[pk, following])}?{selection.query()}")
    messages.success(request, f"Case {index} is marked as reviewed. It was the last of these.")
    return redirect("campaigns:review", pk)


@require_POST
def recheck(request: HttpRequest, pk: int, index: int) -> HttpResponse:
    case = fetch_case(request, pk, index)
    try:
        rechecks.request(case, access.user_of(request))
    except InputError as error:
        messages.error(request, error.message)
        return _back(request, case)
    return _back(request, case, "recheck")


@never_cache
@require_safe
def recheck_status(request: HttpRequest, pk: int, index: int) -> HttpResponse:
    """Only a new alarm reloads the page, which would lose a half-written comment."""
    case = fetch_case(request, pk, index)
    review = panel_of(case, access.user_of(request), Selection.of(case.campaign, request.GET))
    if review.alarm and review.alarm == review.recheck and not review.waiting:
        return HttpResponseClientRefresh()
    context = {"campaign": case.campaign, "case": case, "review": review}
    return render(request, "campaigns/reviewing/recheck.html", context)


def _remark(request: HttpRequest, case: Case, act: Callable[[Case, User, str], None]) -> HttpResponse:
    form = RemarkForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError(str(form.errors["text"][0]))
        act(case, access.user_of(request), form.cleaned_data["text"])
    except InputError as error:
        messages.error(request, error.message)
        return _back(request, case)
    return _back(request, case, "review")


def _back(request: HttpRequest, case: Case, fragment: str | None = None) -> HttpResponse:
    arguments = [case.campaign_id, case.index]
    return redirect(reverse("campaigns:case", args=arguments, query=request.GET, fragment=fragment))
