"""Putting the first step's files where they will be read, and keeping those that wait for something more.

A browser cannot refill a file input, so the form carries a token for each. It is signed for one user.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.contrib.auth.models import User
from django.core import signing
from django.core.files.move import file_move_safe
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.http import HttpRequest

from evalsite.artifacts import scratch
from evalsite.campaigns import access
from evalsite.campaigns.inputs import deliveries, intake

LONGEST_NAME_BYTES = 250


@dataclass(frozen=True)
class Held:
    name: str
    token: str


def stage(request: HttpRequest) -> Path:
    """A new scratch folder with the request's files in it, laid out as `intake` expects."""
    folder = scratch.new_folder()
    with scratch.removed_on_failure(folder):
        for place in deliveries.PLACES:
            _gather(request, place, folder / place)
    return folder


def held(delivery: deliveries.Delivery, user: User) -> dict[str, Held]:
    names = {place: ", ".join(path.name for path in delivery.files(place)) for place in deliveries.PLACES}
    return {place: Held(name, _signer(user).sign(delivery.folder)) for place, name in names.items() if name}


def _gather(request: HttpRequest, place: str, target: Path) -> None:
    sent = request.FILES.getlist(place)[: None if place == deliveries.MODEL else 1]
    are_weights = place == deliveries.MODEL and all(_may_be_weights(each.name or "") for each in sent)
    _take_held(request, place, target)
    if sent and not are_weights:
        scratch.remove(target)
    for upload in sent:
        target.mkdir(exist_ok=True)
        _write(upload, target / _file_name(upload))


def _may_be_weights(name: str) -> bool:
    return not (intake.is_onnx(name) or name.lower().endswith(".zip"))


def _take_held(request: HttpRequest, place: str, target: Path) -> None:
    with suppress(signing.BadSignature, OSError):
        earlier = scratch.root() / _signer(access.user_of(request)).unsign(
            request.POST.get(f"{place}:held", "")
        )
        (earlier / place).rename(target)
        earlier.rmdir()


def _file_name(upload: UploadedFile) -> str:
    """Django has already taken off any folders. The name matters, because a model finds its weights by it."""
    return (upload.name or "upload").encode(errors="replace")[-LONGEST_NAME_BYTES:].decode(errors="ignore")


def _write(upload: UploadedFile, path: Path) -> None:
    if isinstance(upload, TemporaryUploadedFile):
        file_move_safe(upload.temporary_file_path(), str(path), allow_overwrite=True)
    else:
        path.write_bytes(upload.read())


def _signer(user: User) -> signing.Signer:
    return signing.Signer(salt=f"staged upload of user {user.pk}")
