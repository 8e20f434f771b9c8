"""Importing a bundle: all of it or nothing, and only once."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO

from django.contrib.auth.models import User
from django.core.exceptions import MultipleObjectsReturned, ObjectDoesNotExist
from django.db import DataError, IntegrityError, transaction

from evalsite.audit.bundles.importing import cases, files, history, study
from evalsite.audit.reporting import gathering
from evalsite.bundle_format import integrity, layout
from evalsite.bundle_format.canonical import digest
from evalsite.bundle_format.reader import Bundle, open_bundle
from evalsite.campaigns import access, lifecycle, members
from evalsite.campaigns.curves import storing
from evalsite.campaigns.history import log
from evalsite.campaigns.history.review_log import index_log
from evalsite.campaigns.models import Campaign, Role
from evalsite.campaigns.words.usage import Usage
from solver.errors import InputError

FAULTS_NAMED = 3
WRITERS_OWN = layout.VERSIONS, layout.README, layout.REPORT_PAGE, layout.REPORT_TABLE
CONTRADICTIONS = (
    LookupError,
    TypeError,
    ValueError,
    ArithmeticError,
    StopIteration,
    ObjectDoesNotExist,
    MultipleObjectsReturned,
    IntegrityError,
    DataError,
)
"""What well-formed rows can still raise, by naming something that is not there or by repeating it."""


def import_bundle(source: Path | IO[bytes], by: User | None = None, name: str = "") -> Campaign:
    """The same campaign as before if it has been imported already. `by` becomes its auditor. Raises InputError."""
    with open_bundle(source, name) as bundle, _explained(name or str(source)):
        bundle.keep_to_manifest()
        _require_whole(bundle)
        if campaign := known_as(bundle):
            return _shared(campaign, by)
        stored = files.store_all(bundle)
        try:
            return _shared(_restore(bundle, stored, by), by)
        except IntegrityError:
            if campaign := known_as(bundle):  # by someone else, a moment earlier
                return _shared(campaign, by)
            raise


def known_as(bundle: Bundle) -> Campaign | None:
    return Campaign.objects.filter(bundle_sha256=_identity(bundle)).first()


def _identity(bundle: Bundle) -> str:
    """Writing the same campaign again after an upgrade does not make it another."""
    return digest({name: sha256 for name, sha256 in bundle.manifest.files.items() if name not in WRITERS_OWN})


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name} was not imported. {error}") from None
    except CONTRADICTIONS as error:
        raise InputError(
            f"{name} was not imported. Its tables contradict each other ({type(error).__name__}: {error}). "
            "Run `counterproof audit` on it to see where."
        ) from None
    except OSError as error:
        raise InputError(f"{name} was not imported: {error}. Free some space, and try again.") from None


def _require_whole(bundle: Bundle) -> None:
    for checks in ([integrity.manifest_faults], [integrity.chain_faults, integrity.commitment_faults]):
        if faults := list(islice(chain.from_iterable(check(bundle) for check in checks), FAULTS_NAMED)):
            told = " ".join(f"{fault}." for fault in faults)
            raise InputError(
                f"It has changed since it was written. {told} Get it again from whoever exported it."
            )
    if bundle.campaign.trial:
        raise InputError("It holds a trial, which counts in no report. Import the bundle of its campaign.")


@transaction.atomic
def _restore(bundle: Bundle, stored: files.Stored, by: User | None) -> Campaign:
    campaign = _campaign(bundle, stored)
    past = history.restore(campaign, bundle)
    keys = cases.restore(campaign, bundle, past)
    if bundle.study:
        study.restore(campaign, bundle, keys)
    cases.derive_states(campaign, bundle)
    storing.restore(campaign, bundle.manifest.files, bundle.read)
    index_log(campaign)
    log.append(campaign.pk, "import", by, head=past.head, manifest_sha256=bundle.sha256(layout.MANIFEST))
    gathering.figures(campaign)  # What cannot be reported on is refused now, and not by its pages later.
    return campaign


def _campaign(bundle: Bundle, stored: files.Stored) -> Campaign:
    told, document = bundle.campaign, bundle.document(layout.PROTOCOL)
    Usage(**told.held_out)  # type: ignore[arg-type]
    campaign = Campaign(
        **told.model_dump(include={"name", "status", "launched", "ended", "protocol_sha256", "provable"}),
        notices=told.notices,
        preflight=told.preflight,
        draft=document,
        protocol_json=bundle.read(layout.PROTOCOL).decode(),
        particulars_json=bundle.read(layout.PARTICULARS).decode(),
        bundle_sha256=_identity(bundle),
        origin={"held_out": told.held_out, "versions": bundle.document(layout.VERSIONS)},
    )
    campaign.model_file, campaign.data_file = files.library_rows(bundle, stored)
    lifecycle.classify(campaign, bundle.protocol)
    campaign.save()
    files.attach(campaign, bundle)
    return campaign


def _shared(campaign: Campaign, by: User | None) -> Campaign:
    if by and not access.campaigns_of(by, access.INSPECTORS).filter(pk=campaign.pk).exists():
        members.grant(campaign, by, Role.AUDITOR, by)
    return campaign
