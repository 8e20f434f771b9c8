"""What a signed-in reader may reach. Anything else is not found."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import cache_control

from adjudication.models import Enrolment, Lease

# Unlike `never_cache`, it adds no header that varies.
never_stored = cache_control(no_store=True, private=True)


def own_enrolment(request: HttpRequest, study_token: str) -> Enrolment:
    enrolments = Enrolment.objects.select_related("study", "reader")
    return get_object_or_404(enrolments, study__token=study_token, reader=request.user, active=True)


def own_lease(enrolment: Enrolment, lease_token: str) -> Lease:
    leases = Lease.objects.select_related("item__study", "reader")
    return get_object_or_404(leases, token=lease_token, item__study=enrolment.study, reader=enrolment.reader)


def owner_of(enrolment: Enrolment) -> str:
    """The name under which a browser keeps this reader's unsent answers to this study."""
    return salted_hmac("outbox", f"{enrolment.study.token} {enrolment.reader_id}").hexdigest()[:20]
