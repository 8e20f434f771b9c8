"""The page at the end of a panel's link."""

import re
from urllib.parse import urlencode

from django import forms
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from adjudication.models.outside import Panel
from adjudication.outside import panels, passes, people
from adjudication.outside.errors import Refused

# It leaves out a placeholder that the panel did not fill, such as {{%PROLIFIC_PID%}}, ${id} or [ID].
AN_ID = re.compile(r"\A[A-Za-z0-9][A-Za-z0-9_.@+-]{0,63}\Z")


class EntryForm(forms.Form):
    participant = forms.RegexField(
        AN_ID,
        strip=True,
        label="Your participant id",
        help_text="The one that the panel gave you. It is needed to pay you, so check it.",
        error_messages={"invalid": "An id has up to 64 letters and digits, with no spaces or brackets."},
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}),
    )


@login_not_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def enter(request: HttpRequest, secret: str) -> HttpResponse:
    """Chat and mail programs fetch links to preview them, so only a POST admits anyone."""
    panel = get_object_or_404(Panel.objects.select_related("study"), secret=secret)
    if isinstance(request.user, User) and not people.is_outsider(request.user):
        return _page(request, panel, {"on_the_team": True}, 403 if request.method == "POST" else 200)
    given = _given(request, "PROLIFIC_PID") or _given(request, "participant")
    form = EntryForm(_typed(request, given))
    if not form.is_valid():
        return _page(request, panel, {"form": form, "given": given})
    try:
        return _admit(request, panel, form.cleaned_data["participant"].lower())
    except Refused as refusal:
        return _page(request, panel, {"refusal": refusal}, 403)


def _typed(request: HttpRequest, given: str) -> dict[str, str] | None:
    return {"participant": given or request.POST.get("participant", "")} if request.method == "POST" else None


def _given(request: HttpRequest, name: str) -> str:
    values = (value.strip() for value in request.GET.getlist(name))
    return next(filter(AN_ID.match, values), "")


def _admit(request: HttpRequest, panel: Panel, participant: str) -> HttpResponse:
    arrival = panels.Arrival(participant, _given(request, "STUDY_ID"), _given(request, "SESSION_ID"))
    auth.login(request, panels.admit(panel, arrival))
    response = redirect("adjudication:read", panel.study.token)
    passes.grant(request, response, panel.study, f"{request.path}?{urlencode({'participant': participant})}")
    return response


def _page(request: HttpRequest, panel: Panel, context: dict[str, object], status: int = 200) -> HttpResponse:
    return render(
        request, "adjudication/outside/enter.html", {"study": panel.study, **context}, status=status
    )
