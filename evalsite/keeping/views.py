from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from evalsite.campaigns import access
from evalsite.campaigns.models import Campaign, Tombstone
from evalsite.keeping import archiving, deleting
from evalsite.responses import refusal_shown
from solver.errors import InputError

PAGE_SIZE = 50


class DeletionForm(forms.Form):
    name = forms.CharField(
        label="To confirm, type the campaign's name",
        required=False,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )
    with_files = forms.BooleanField(required=False)


@require_safe
def archived(request: HttpRequest) -> HttpResponse:
    campaigns = access.archive_of(access.user_of(request)).order_by("-archived")
    page = Paginator(campaigns, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "keeping/archived.html", {"page": page})


@require_safe
def deleted(request: HttpRequest) -> HttpResponse:
    if not access.user_of(request).is_superuser:
        raise Http404
    tombstones = Tombstone.objects.select_related("deleted_by").order_by("-pk")
    page = Paginator(tombstones, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "keeping/deleted.html", {"page": page})


@require_http_methods(["GET", "HEAD", "POST"])
def archive(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = _fetch(request, pk)
    if request.method != "POST" and not campaign.archived:
        context = {"obstacle": archiving.obstacle(campaign), "closes_study": archiving.closes_study(campaign)}
        return render(request, "keeping/archive.html", {"campaign": campaign, **context})
    with refusal_shown(request):
        if request.method == "POST":
            archiving.archive(campaign, access.user_of(request))
    return redirect(campaign)


@require_POST
def unarchive(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = _fetch(request, pk)
    try:
        archiving.bring_back(campaign, access.user_of(request))
    except InputError:
        raise Http404 from None
    messages.success(request, "The campaign is back among the others, and can be changed again.")
    return redirect(campaign)


@require_http_methods(["GET", "HEAD", "POST"])
def destroy(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = _fetch(request, pk)
    if not campaign.archived:
        raise Http404
    form = DeletionForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            deleting.delete(campaign, access.user_of(request), **form.cleaned_data)
        except InputError as error:
            form.add_error("name", error.message)
        else:
            messages.success(request, f"Deleted the campaign “{campaign.name}”.")
            return redirect("campaigns:archived")
    context = {"form": form, "held": deleting.inventory_of(campaign), "obstacle": deleting.obstacle(campaign)}
    return render(request, "keeping/destroy.html", {"campaign": campaign, **context})


def _fetch(request: HttpRequest, pk: int) -> Campaign:
    return get_object_or_404(access.kept_by(access.user_of(request)), pk=pk)
