"""What a signed-in reader may reach. Anything else is not found."""

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import cache_control

from adjudication import leases, lookups
from adjudication.models import Enrolment, Item, Lease, Study

# Unlike `never_cache`, it adds no header that varies.
never_stored = cache_control(no_store=True, private=True)


def own_enrolment(request: HttpRequest, study_token: str) -> Enrolment:
    assert isinstance(request.user, User), "every reader's page needs a sign-in"
    study = lookups.row(Study, token=study_token)
    enrolment = leases.enrolment_of(study, request.user) if study else None
    if enrolment is None or not enrolment.active:
        raise Http404
    return enrolment


def own_lease(enrolment: Enrolment, lease_token: str) -> Lease:
    lease = lookups.row(Lease, token=lease_token)
    if lease is None or lease.reader_id != enrolment.reader_id:
        raise Http404
    if (item := lookups.the(Item, id=lease.item_id)).study_id != enrolment.study_id:
        raise Http404
    item.study, lease.item, lease.reader = enrolment.study, item, enrolment.reader
    return lease


def owner_of(enrolment: Enrolment) -> str:
    """The name under which a browser keeps this reader's unsent answers to this study.

    It owes nothing to the secret key, so those answers are still sent after a move to another installation.
    """
    named = f"{enrolment.study.token} {enrolment.reader_id}"
    return salted_hmac("outbox", named, secret=f"{enrolment.created.timestamp():.6f}").hexdigest()[:20]
