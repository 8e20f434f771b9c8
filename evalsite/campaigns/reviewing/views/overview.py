"""The Review tab: sign-offs, alarms, flags, samples and comments."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from evalsite.campaigns import access
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.figures.versions import version_of
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_launched, frame
from evalsite.campaigns.history import review_log
from evalsite.campaigns.models import Campaign, NoteKind
from evalsite.campaigns.reviewing import samples, sign_offs
from evalsite.campaigns.reviewing.forms import SampleForm, SignOffForm
from evalsite.campaigns.showing.case_filters import Selection
from evalsite.campaigns.showing.gallery_query import gallery_query
from solver.errors import InputError

LISTED = 10


@never_cache
@require_safe
def review(request: HttpRequest, pk: int) -> HttpResponse:
    """`version` is the one that the auditor has been reading, if they come from the report."""
    campaign = fetch_launched(request, pk)
    version = request.GET.get("version") or version_of(campaign)
    return _page(request, campaign, SignOffForm(initial={"version": version}))


@require_POST
def sign_off(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, user, form = fetch_launched(request, pk), access.user_of(request), SignOffForm(request.POST)
    if not access.is_auditor(user, campaign):
        raise PermissionDenied
    try:
        if form.is_valid():
            sign_offs.sign(campaign, user, **form.cleaned_data)
            return redirect("campaigns:review", pk)
    except InputError as error:
        messages.error(request, error.message)
        form = SignOffForm(initial={**form.cleaned_data, "version": version_of(campaign)})
    return _page(request, campaign, form)


@require_POST
def draw_sample(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, form = fetch_launched(request, pk), SampleForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError(
                " ".join(f"{name.capitalize()}: {each[0]}" for name, each in form.errors.items())
            )
        size, seed, query = (form.cleaned_data[name] for name in ("size", "seed", "filter"))
        selection = Selection.of(campaign, QueryDict(query))
        sample = samples.draw(campaign, access.user_of(request), selection, size, seed)
    except InputError as error:
        messages.error(request, error.message)
        return redirect("campaigns:review", pk)
    return redirect(
        f"{reverse('campaigns:cases', args=[pk])}?{gallery_query(sample=sample.number, sort='index')}"
    )


def _page(request: HttpRequest, campaign: Campaign, form: SignOffForm) -> HttpResponse:
    user, version = access.user_of(request), version_of(campaign)
    signed = sign_offs.sign_offs_of(campaign, version)
    context = {
        **frame(request, campaign),
        "may_sign": access.is_auditor(user, campaign) and not campaign.trial_of_id,
        "has_evaluated": sign_offs.has_evaluated(user, campaign),
        "imported_at": review_log.imported_at(campaign),
        "version": version,
        "form": form,
        "sign_offs": signed,
        "signers": sorted({each.by for each in signed if not each.is_stale}),
        "flagged": review_log.flagged_count(campaign),
        "alarms": review_log.alarm_count(campaign),
        "reviewed": review_log.count_cases(review_log.notes_of(campaign, NoteKind.REVIEWED)),
        "rechecked": review_log.count_cases(review_log.notes_of(campaign, *review_log.RECHECKED)),
        "samples": _samples(campaign, user),
        "sample_form": SampleForm(),
        **({"veiled": True} if veil.hides_cases(request, campaign) else _remarks(campaign, user)),
    }
    return render(request, "campaigns/reviewing/review.html", context)


def _samples(campaign: Campaign, user: User) -> list[dict[str, Any]]:
    return [
        {
            "sample": sample,
            "next": sample.next_for(user),
            "filter": Selection.of(campaign, QueryDict(sample.entry.facts["filter"])).in_words().values(),
        }
        for sample in samples.samples_of(campaign)
    ]


def _remarks(campaign: Campaign, user: User) -> dict[str, Any]:
    """A remark may give away a case's answer."""
    notes = {
        "flags": review_log.open_flags(campaign),
        "comments": review_log.notes_of(campaign, NoteKind.COMMENT),
    }
    latest = {
        name: list(each.select_related("entry", "case").reverse()[:LISTED]) for name, each in notes.items()
    }
    if cases := [note.case for each in latest.values() for note in each]:
        judging.note_unblinding(campaign, user, cases)
    return latest
