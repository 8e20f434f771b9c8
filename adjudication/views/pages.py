"""The briefing, and the page on which items are read. Fetching either serves no item."""

import io
import json
from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe
from PIL import Image

from adjudication import answers, briefing, leases, shortcuts, stimuli, training
from adjudication.choices import UNUSABLE
from adjudication.design import Mode
from adjudication.models import Edition, Enrolment, Medium, Stimulus, Study
from adjudication.views.fetching import never_stored, own_enrolment, owner_of
from adjudication.views.telling import CANNOT_TELL, SKIP

SMALL_EXAMPLE, LARGEST_EXAMPLE = 128, 256


@dataclass(frozen=True)
class ShownExample:
    answer: str
    note: str
    text: str | None = None
    width: int = 0
    height: int = 0


@never_stored
@require_safe
def read(request: HttpRequest, study_token: str) -> HttpResponse:
    enrolment = own_enrolment(request, study_token)
    study = enrolment.study
    if enrolment.briefed < study.edition.number and leases.may_read(enrolment) and not study.locked:
        return _briefing(request, enrolment)
    keys = shortcuts.assign_keys(study.classes)
    context = {
        "owner": owner_of(enrolment),
        "choices": list(zip(study.classes, keys, strict=True)),
        "has_keys": any(keys),
        "cannot_tell": CANNOT_TELL,
        "unusable": UNUSABLE,
        "skip": SKIP,
        "longest_comment": answers.MAX_COMMENT,
    }
    return render(request, "adjudication/read.html", _instructions(enrolment) | context)


@never_stored
@require_POST
def confirm(request: HttpRequest, study_token: str) -> HttpResponse:
    """A form from an earlier edition confirms nothing, so it leads to the briefing again."""
    enrolment = own_enrolment(request, study_token)
    edition = enrolment.study.edition
    if request.POST.get("edition") == str(edition.number):
        if edition.expertise and not request.POST.get("expertise"):
            return _briefing(request, enrolment, unconfirmed=True)
        briefing.confirm(enrolment.study, enrolment.reader, edition.number)
    return redirect("adjudication:read", study_token)


@never_stored
@require_safe
def example(request: HttpRequest, study_token: str, number: int, index: int) -> HttpResponse:
    enrolment = own_enrolment(request, study_token)
    edition = get_object_or_404(enrolment.study.editions, number=number)
    if index >= len(edition.examples):
        raise Http404
    return HttpResponse(_content(edition.examples[index]), stimuli.CONTENT_TYPES[enrolment.study.medium])


@never_stored
@require_safe
def session(request: HttpRequest, study_token: str) -> HttpResponse:
    """Tells a tab that was open during a sign-in the new CSRF token, and whether the reader is the same."""
    owner = owner_of(own_enrolment(request, study_token))
    return JsonResponse({"owner": owner, "csrfToken": get_token(request)})


def _briefing(request: HttpRequest, enrolment: Enrolment, unconfirmed: bool = False) -> HttpResponse:
    progress = training.progress(enrolment)
    practice = progress.total if training.is_due(enrolment) and not progress.done else 0
    context = _instructions(enrolment) | {"practice": practice, "unconfirmed": unconfirmed}
    return render(request, "adjudication/briefing.html", context)


def _instructions(enrolment: Enrolment) -> dict[str, Any]:
    study = enrolment.study
    edition: Edition = study.edition
    briefing.note_examples_seen(enrolment.reader, edition)
    return {
        "study": study,
        "enrolment": enrolment,
        "edition": edition,
        "paired": study.mode == Mode.PAIRED,
        "examples": [_shown(study, example) for example in edition.examples],
    }


def _shown(study: Study, example: dict[str, Any]) -> ShownExample:
    answer, content = study.classes[example["answer"]], _content(example)
    if study.medium == Medium.TEXT:
        return ShownExample(answer, example["note"], text=json.loads(content))
    width, height = Image.open(io.BytesIO(content)).size
    side = max(width, height)
    scale = SMALL_EXAMPLE // side or min(1, LARGEST_EXAMPLE / side)
    return ShownExample(answer, example["note"], width=round(width * scale), height=round(height * scale))


def _content(example: dict[str, Any]) -> bytes:
    return bytes(Stimulus.objects.get(pk=example["stimulus"]).content)
