"""What a signed-in reader may reach. Anything else is not found."""

from django.contrib.auth.middleware import get_user
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import cache_control

from adjudication import lookups
from adjudication.models import Enrolment, Lease

# Unlike `never_cache`, it adds no header that varies.
never_stored = cache_control(no_store=True, private=True)


def own_enrolment(request: HttpRequest, study_token: str) -> Enrolment:
    reader = get_user(request)  # `request.user` is a proxy, which slows every use
    assert isinstance(reader, User), "every reader's page needs a sign-in"
    where = "other.token = %s AND own.reader_id = %s AND own.active"
    for enrolment in lookups.joined(Enrolment, "study", where, [study_token, reader.pk]):
        enrolment.reader = reader
        return enrolment
    raise Http404


def own_lease(enrolment: Enrolment, lease_token: str) -> Lease:
    lease = next(iter(lookups.joined(Lease, "item", "own.token = %s", [lease_token])), None)
    if lease is None or (lease.reader_id, lease.item.study_id) != (enrolment.reader_id, enrolment.study_id):
        raise Http404
    lease.item.study, lease.reader = enrolment.study, enrolment.reader
    return lease


def owner_of(enrolment: Enrolment) -> str:
    """The name under which a browser keeps this reader's unsent answers to this study.

    It owes nothing to the secret key, so those answers are still sent after a move to another installation.
    """
    named = f"{enrolment.study.token} {enrolment.reader_id}"
    return salted_hmac("outbox", named, secret=f"{enrolment.created.timestamp():.6f}").hexdigest()[:20]
