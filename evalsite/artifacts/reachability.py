"""Whether the storage can be used, and is this installation's. Each check raises StorageUnavailable if not."""

from typing import cast

from django.core.files.storage import default_storage

from evalsite.artifacts import location
from evalsite.artifacts.models import Artifact
from evalsite.artifacts.outages import StorageUnavailable
from evalsite.artifacts.storage import NAME, ArtifactStorage, name_of

SAMPLED = 20

_storage = cast(ArtifactStorage, default_storage)


def probe() -> None:
    """Cheap enough for a health check."""
    _storage.probe()


def require_reachable() -> None:
    """Unlike `probe`, it is content with one that is slow, full or read-only."""
    _storage.require_reachable()


def require_own() -> None:
    """That this is the storage that the database's artifacts were put in."""
    require_reachable()
    sample = Artifact.objects.order_by("pk").values_list("pk", flat=True)[:SAMPLED]
    if sample and not any(_storage.exists(name_of(sha256)) for sha256 in sample):
        raise _elsewhere()


def require_any_artifact() -> None:
    """A disk that is not mounted looks like an empty folder, and a mistyped address like an empty bucket."""
    if not any(NAME.fullmatch(name) for name, _, _ in _storage.entries()):
        raise _elsewhere()
    require_reachable()


def _elsewhere() -> StorageUnavailable:
    return StorageUnavailable(
        f"{_storage.address} does not hold this installation's artifacts. Check that its disk is mounted, and that "
        f"every machine has the same {location.URL}. If they are lost, run `counterproof restore BACKUP --repair`."
    )
