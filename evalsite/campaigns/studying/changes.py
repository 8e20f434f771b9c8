"""The pages that change a study. Each says what will follow, and asks why."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from adjudication import events, managing
from adjudication.models import Enrolment, Study
from evalsite.campaigns import access
from evalsite.campaigns.guards.fetching import fetch_study, frame
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.studying.examples import revisable
from evalsite.campaigns.studying.forms import EditionForm, ReasonForm
from evalsite.campaigns.studying.standing import standing_of
from evalsite.campaigns.words.wording import counted

AMENDMENT = "The study has been locked, so the report will list this as an amendment."

page = require_http_methods(["GET", "POST"])


@dataclass(frozen=True)
class Proposal:
    title: str
    consequence: str
    done: str
    warning: str = ""
    needs_reason: bool = True


@page
def exclude(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    campaign, study, who = _fetch_reader(request, pk, number)
    proposal = Proposal(
        f"Exclude {who.pseudonym}",
        "Their judgments are kept, and stop counting. Items that rested on them go back to other readers, and the "
        "report gives the result with and without them.",
        f"{who.pseudonym} is excluded.",
    )
    return _ask_why(request, campaign, proposal, partial(managing.exclude, study, who.reader))


@page
def reinstate(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    campaign, study, who = _fetch_reader(request, pk, number)
    proposal = Proposal(
        f"Reinstate {who.pseudonym}",
        "Their judgments count again, ahead of any that replaced them. The exclusion stays on record.",
        f"{who.pseudonym} is reinstated.",
    )
    return _ask_why(request, campaign, proposal, partial(managing.reinstate, study, who.reader))


@page
def retrain(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    campaign, study, who = _fetch_reader(request, pk, number)
    proposal = Proposal(
        f"Let {who.pseudonym} train again",
        "They get the training items again, whose answers they have now seen. The failed attempt stays on record.",
        f"{who.pseudonym} may take the training again.",
        needs_reason=events.was_ever_locked(study),
    )
    return _ask_why(request, campaign, proposal, partial(managing.retrain, study, who.reader))


@page
def revise(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, study = fetch_study(request, pk, access.EVALUATORS)
    proposal = Proposal(
        "Revise the instructions",
        "This makes a new edition. Each reader confirms it before their next item, and "
        "every judgment keeps the edition that it was given under.",
        "Readers will see the new edition before their next item.",
        needs_reason=events.was_ever_locked(study),
    )
    by = access.user_of(request)
    form = EditionForm(
        _posted(request), study.edition, revisable(campaign, by), needs_reason=proposal.needs_reason
    )
    return _ask(request, campaign, proposal, form, lambda **typed: managing.revise(study, by, **typed))


@page
def lock(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, study = fetch_study(request, pk, access.EVALUATORS)
    proposal = Proposal(
        "Lock the study",
        "This ends it: readers get no more items, and no answer is taken. Every later change needs a reason, and "
        "the report lists it as an amendment.",
        "The study is locked.",
        _left_undone(campaign),
        needs_reason=False,
    )
    return _ask_why(request, campaign, proposal, partial(managing.lock, study))


@page
def unlock(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, study = fetch_study(request, pk, access.EVALUATORS)
    proposal = Proposal("Unlock the study", "Readers get its open items again.", "The study is open again.")
    return _ask_why(request, campaign, proposal, partial(managing.unlock, study))


def _ask_why(
    request: HttpRequest, campaign: Campaign, proposal: Proposal, change: Callable[[User, str], object]
) -> HttpResponse:
    form, by = ReasonForm(_posted(request), needs_reason=proposal.needs_reason), access.user_of(request)
    return _ask(request, campaign, proposal, form, lambda reason: change(by, reason))


def _ask(
    request: HttpRequest,
    campaign: Campaign,
    proposal: Proposal,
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
            messages.success(request, proposal.done)
            return redirect("campaigns:study", campaign.pk)
    warnings = [proposal.warning, AMENDMENT * events.was_ever_locked(campaign.study)]
    context = {"wording": proposal, "form": form, "warnings": list(filter(None, warnings))}
    return render(request, form.page, frame(request, campaign) | context)


def _fetch_reader(request: HttpRequest, pk: int, number: int) -> tuple[Campaign, Study, Enrolment]:
    campaign, study = fetch_study(request, pk, access.EVALUATORS)
    return campaign, study, get_object_or_404(study.enrolments, number=number)


def _posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def _left_undone(campaign: Campaign) -> str:
    standing = standing_of(campaign)
    unsettled = standing.items - standing.settled
    searching = (
        "The searches have not ended, and what they find later will not be read. " * campaign.is_working
    )
    return searching + f"This leaves {counted(unsettled, 'item')} unsettled." * bool(unsettled)
