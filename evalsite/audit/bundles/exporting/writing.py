"""Writing a campaign's bundle. The same state always gives the same bytes."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from evalsite.artifacts.store import DamagedArtifact
from evalsite.audit.bundles.exporting.contents import File, files_of
from evalsite.bundle_format import saving
from evalsite.bundle_format.listing import with_manifest
from evalsite.bundle_format.zipping import zipped
from evalsite.campaigns.models import Campaign
from evalsite.snapshot import snapshot
from solver.errors import InputError


def write_bundle(campaign: Campaign, path: Path) -> str:
    """As a zip if the name ends so, and otherwise as a folder. Returns the head of its log. Raises InputError."""
    try:
        with snapshot(), closing(_files(campaign)) as files:
            saving.save(files, path)
            return campaign.log.values_list("sha256", flat=True).last() or ""
    except DamagedArtifact as error:
        raise InputError(f"The bundle could not be written. {error}") from None
    except OSError as error:
        fix = "Free some space or choose another place, and try again"
        raise InputError(f"The bundle could not be written to {path} ({error.strerror}). {fix}.") from None


def zipped_bundle(campaign: Campaign) -> Generator[bytes, None, None]:
    with closing(_files(campaign)) as files:
        yield from zipped(files)


def _files(campaign: Campaign) -> Generator[File, None, None]:
    with snapshot():
        yield from with_manifest(files_of(Campaign.objects.get(pk=campaign.pk)))
