"""A browser cannot refill a file input, so an upload is stored at once, and the form carries a token for it.

A token is signed for one user, so it can name no other stored file.
"""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.core import signing
from django.http import HttpRequest, QueryDict

from evalsite.campaigns import access
from evalsite.campaigns.inputs import attachments
from evalsite.campaigns.inputs.attachments import Attached, Stored
from evalsite.campaigns.inputs.documents import leaves, with_values
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup.fields import Named

UPLOAD = ":upload"


def token_for(file: Stored, user: User) -> str:
    return _signer(user).sign_object([file.name, file.sha256])


def redeem(token: str, user: User) -> Stored | None:
    try:
        return Stored(*_signer(user).unsign_object(token))
    except signing.BadSignature:
        return None


def posted(request: HttpRequest) -> QueryDict:
    """The form's values, in which each newly attached file stands as its name and its token."""
    values = request.POST.copy()
    for key, uploads in request.FILES.lists():
        if key.endswith(UPLOAD):
            place, file = (
                key.removesuffix(UPLOAD),
                attachments.put(uploads[0].name or "upload", uploads[0]),
            )
            values[place], values[f"{place}:held"] = file.name, token_for(file, access.user_of(request))
    return values


def attached_in(values: Mapping[str, Any], user: User) -> Attached:
    """The files that these values of a form hold."""
    found = {place: redeem(name.token, user) for place, name in leaves(values) if isinstance(name, Named)}
    return {place: file for place, file in found.items() if file}


def document_of(draft: Campaign, user: User) -> dict[str, Any]:
    """The draft as a form shows it, with a token for each attached file."""
    places = dict(leaves(draft.draft))
    files = {place: file for place, file in attachments.of(draft).items() if place in places}
    return with_values(
        draft.draft, {place: Named(file.name, token_for(file, user)) for place, file in files.items()}
    )


def _signer(user: User) -> signing.Signer:
    return signing.Signer(salt=f"held upload of user {user.pk}")
