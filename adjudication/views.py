from typing import cast

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from adjudication import answers, shortcuts, stimuli, studies, turns
from adjudication.choices import UNUSABLE, Choice
from adjudication.models import Lease, Study

CANNOT_TELL = "cannot-tell"


@never_cache
@require_safe
def read(request: HttpRequest, study_token: str) -> HttpResponse:
    study = _own_study(request, study_token)
    keys = shortcuts.assign_keys(study.classes)
    context = {
        "study": study,
        "choices": list(zip(study.classes, keys, strict=True)),
        "has_keys": any(keys),
        "cannot_tell": CANNOT_TELL,
        "unusable": UNUSABLE,
    }
    return render(request, "adjudication/read.html", context)


@never_cache
@require_POST
def next_item(request: HttpRequest, study_token: str) -> HttpResponse:
    return JsonResponse(_next_turn(request, _own_study(request, study_token)))


@never_cache
@require_safe
def stimulus(request: HttpRequest, study_token: str, lease_token: str) -> HttpResponse:
    lease = _own_lease(request, study_token, lease_token)
    if lease.answered:
        raise Http404
    return HttpResponse(bytes(lease.item.stimulus.content), stimuli.CONTENT_TYPES[lease.item.study.medium])


@never_cache
@require_POST
def answer(request: HttpRequest, study_token: str, lease_token: str) -> HttpResponse:
    lease = _own_lease(request, study_token, lease_token)
    study = lease.item.study
    choices: dict[str, Choice] = {CANNOT_TELL: None, UNUSABLE: UNUSABLE}
    choices |= {str(index): index for index in range(len(study.classes))}
    choice = request.POST.get("answer", "")
    if choice not in choices:
        return HttpResponseBadRequest("The answer is not one of the study's classes.")
    judgment = answers.record_answer(lease, choices[choice])
    return JsonResponse({"late": judgment is None, **_next_turn(request, study)})


def _own_study(request: HttpRequest, study_token: str) -> Study:
    return get_object_or_404(studies.studies_of(cast(User, request.user)), token=study_token)


def _own_lease(request: HttpRequest, study_token: str, lease_token: str) -> Lease:
    study = _own_study(request, study_token)
    leases = Lease.objects.select_related("item__study", "reader")
    return get_object_or_404(leases, token=lease_token, item__study=study, reader=request.user)


def _next_turn(request: HttpRequest, study: Study) -> dict[str, object]:
    turn = turns.next_turn(study, cast(User, request.user))
    told: dict[str, object] = {"status": turn.status, "answered": turn.answered}
    if turn.lease:
        tokens = [study.token, turn.lease.token]
        told["stimulusUrl"] = reverse("adjudication:stimulus", args=tokens)
        told["answerUrl"] = reverse("adjudication:answer", args=tokens)
    return told
