"""The requests that the page's script makes. Each may be repeated safely."""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse, QueryDict
from django.views.decorators.http import require_POST, require_safe

from adjudication import adjudicating, answers, leases, lookups, stimuli, turns
from adjudication.models import Enrolment, Lease, Stimulus
from adjudication.views import telling
from adjudication.views.fetching import never_stored, own_enrolment, own_lease


@never_stored
@require_POST
def next_item(request: HttpRequest, study_token: str) -> HttpResponse:
    return JsonResponse(_turn(own_enrolment(request, study_token), request.POST))


@never_stored
@require_POST
def leave(request: HttpRequest, study_token: str) -> HttpResponse:
    enrolment = own_enrolment(request, study_token)
    leases.release(enrolment.study, enrolment.reader)
    return JsonResponse({})


@never_stored
@require_safe
def stimulus(
    request: HttpRequest, study_token: str, lease_token: str, original: bool = False
) -> HttpResponse:
    enrolment = own_enrolment(request, study_token)
    lease = own_lease(enrolment, lease_token)
    is_open = not (lease.answered or lease.skipped) or telling.is_under_review(enrolment, lease)
    shown = lease.item.reference_id if original else lease.item.stimulus_id
    if shown is None or not is_open:
        raise Http404
    content = bytes(lookups.the(Stimulus, sha256=shown).content)
    return HttpResponse(content, stimuli.CONTENT_TYPES[enrolment.study.medium])


@never_stored
@require_POST
def answer(request: HttpRequest, study_token: str, lease_token: str) -> HttpResponse:
    """With the fields of `next_item`, it then does that too, which saves most of a request."""
    enrolment = own_enrolment(request, study_token)
    lease = own_lease(enrolment, lease_token)
    try:
        stored = _record(lease, request.POST)
    except ValueError as error:
        return _refusal(error)
    enrolment = leases.current_enrolment(enrolment.study, enrolment.reader)
    told = telling.of_answer(enrolment, lease, stored=stored)
    if "holding" in request.POST:
        told["turn"] = _turn(enrolment, request.POST)
    return JsonResponse(told)


@never_stored
@require_POST
def resolve(request: HttpRequest, study_token: str, lease_token: str) -> HttpResponse:
    enrolment = own_enrolment(request, study_token)
    lease = own_lease(enrolment, lease_token)
    if not (lease.adjudicating and lease.answered):
        raise Http404
    try:
        choice = telling.choice_from(request.POST.get("answer", ""), enrolment.study)
        resolution = adjudicating.resolve(lease, choice, request.POST.get("reason", ""))
    except ValueError as error:
        return _refusal(error)
    return JsonResponse({"late": resolution is None, "answered": enrolment.answered})


def _turn(enrolment: Enrolment, fields: QueryDict) -> telling.Told:
    holding = fields.getlist("holding")
    # A token with a null character in it is no lease's, and PostgreSQL would refuse to look for it.
    turn = turns.turn_of(enrolment, list(filter(str.isprintable, holding)), ahead="ahead" in fields)
    return telling.of_turn(enrolment, turn, is_holding=bool(holding))


def _record(lease: Lease, fields: QueryDict) -> bool:
    """Whether the lease is now answered or skipped. The first of the two to arrive is the one that holds."""
    comment = fields.get("comment", "")
    if fields.get("answer") == telling.SKIP:
        return answers.skip(lease, comment) or lease.answered
    choice = telling.choice_from(fields.get("answer", ""), lease.item.study)
    edition, seconds = int(fields.get("edition", "")), float(fields.get("seconds", ""))
    judgment = answers.record_answer(lease, choice, comment=comment, edition=edition, seconds=seconds)
    return judgment is not None or lease.skipped


def _refusal(error: ValueError) -> HttpResponse:
    return HttpResponseBadRequest(str(error), content_type="text/plain; charset=utf-8")
