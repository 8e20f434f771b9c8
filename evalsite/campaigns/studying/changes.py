"""The pages that change a study. Each says what will follow, and asks why."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from adjudication import events, managing
from adjudication.models import Enrolment, Study
from evalsite.campaigns import access
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.studying.examples import revisable
from evalsite.campaigns.studying.fetching import fetch_study, frame
from evalsite.campaigns.studying.forms import EditionForm, ReasonForm
from evalsite.campaigns.studying.standing import standing_of
from evalsite.campaigns.words.wording import counted

AMENDMENT = "The study has been locked, so the report will list this as an amendment."

page = require_http_methods(["GET", "POST"])


@dataclass(frozen=True)
class Wording:
    title: str
    consequence: str
    done: str
    warning: str = ""


@page
def exclude(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    campaign, study, who = _fetch_reader(request, pk, number)
    wording = Wording(
        f"Exclude {who.pseudonym}",
        "Their judgments are kept, and stop counting. Items that rested on them go back to other readers, and the "
        "report gives the result with and without them.",
        f"{who.pseudonym} is excluded.",
    )
    form, by = _form(request, needs_reason=True), access.user_of(request)
    return _ask(
        request, campaign, wording, form, lambda reason: managing.exclude(study, who.reader, by, reason)
    )


@page
def reinstate(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    campaign, study, who = _fetch_reader(request, pk, number)
    wording = Wording(
        f"Reinstate {who.pseudonym}",
        "Their judgments count again, ahead of any that replaced them. The exclusion stays on record.",
        f"{who.pseudonym} is reinstated.",
    )
    form, by = _form(request, needs_reason=True), access.user_of(request)
    return _ask(
        request, campaign, wording, form, lambda reason: managing.reinstate(study, who.reader, by, reason)
    )


@page
def retrain(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    campaign, study, who = _fetch_reader(request, pk, number)
    wording = Wording(
        f"Let {who.pseudonym} train again",
        "They get the training items again, whose answers they have now seen. The failed attempt stays on record.",
        f"{who.pseudonym} may take the training again.",
    )
    form, by = _form(request, events.was_ever_locked(study)), access.user_of(request)
    return _ask(
        request, campaign, wording, form, lambda reason: managing.retrain(study, who.reader, by, reason)
    )


@page
def revise(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, study = fetch_study(request, pk, access.EVALUATORS)
    wording = Wording(
        "Revise the instructions",
        "This makes a new edition. Each reader confirms it before their next item, and "
        "every judgment keeps the edition that it was given under.",
        "Readers will see the new edition before their next item.",
    )
    by, is_amendment = access.user_of(request), events.was_ever_locked(study)
    form = EditionForm(_posted(request), study.edition, revisable(campaign, by), needs_reason=is_amendment)
    return _ask(request, campaign, wording, form, lambda **typed: managing.revise(study, by, **typed))


@page
def lock(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, study = fetch_study(request, pk, access.EVALUATORS)
    wording = Wording(
        "Lock the study",
        "This ends it: readers get no more items, and no answer is taken. Every later change needs a reason, and "
        "the report lists it as an amendment.",
        "The study is locked.",
        _left_undone(campaign),
    )
    form, by = _form(request, needs_reason=False), access.user_of(request)
    return _ask(request, campaign, wording, form, lambda reason: managing.lock(study, by, reason))


@page
def unlock(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, study = fetch_study(request, pk, access.EVALUATORS)
    wording = Wording("Unlock the study", "Readers get its open items again.", "The study is open again.")
    form, by = _form(request, needs_reason=True), access.user_of(request)
    return _ask(request, campaign, wording, form, lambda reason: managing.unlock(study, by, reason))


def _ask(
    request: HttpRequest,
    campaign: Campaign,
    wording: Wording,
    form: ReasonForm,
    change: Callable[..., object],
) -> HttpResponse:
    """`change` takes the form's values."""
    assert campaign.study, "it was fetched with one"
    if form.is_valid():
        try:
            change(**form.cleaned_data)
        except ValueError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, wording.done)
            return redirect("campaigns:study", campaign.pk)
    warnings = [wording.warning, AMENDMENT * events.was_ever_locked(campaign.study)]
    context = {"wording": wording, "form": form, "warnings": list(filter(None, warnings))}
    return render(request, form.page, frame(request, campaign) | context)


def _fetch_reader(request: HttpRequest, pk: int, number: int) -> tuple[Campaign, Study, Enrolment]:
    campaign, study = fetch_study(request, pk, access.EVALUATORS)
    return campaign, study, get_object_or_404(study.enrolments, number=number)


def _posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def _form(request: HttpRequest, needs_reason: bool) -> ReasonForm:
    return ReasonForm(_posted(request), needs_reason=needs_reason)


def _left_undone(campaign: Campaign) -> str:
    standing = standing_of(campaign)
    unsettled = standing.items - standing.settled
    searching = (
        "The searches have not ended, and what they find later will not be read. " * campaign.is_working
    )
    return searching + f"This leaves {counted(unsettled, 'item')} unsettled." * bool(unsettled)
