"""A report for someone who is waiting for it, and what seeing it tells them."""

from django.contrib.auth.models import User

from adjudication import studies
from evalsite.audit.reporting import case_lists, gathering
from evalsite.batching import batched
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.deriving.version import version_from
from evalsite.campaigns.figures import validity
from evalsite.campaigns.figures.remembering import memory, study_figures, study_stamp
from evalsite.campaigns.figures.versions import evidence_of
from evalsite.campaigns.models import Campaign
from evalsite.snapshot import snapshot

WAIT_UP_TO = 2000
"""Cases. With more, a page comes without the details if they are not known yet, and then asks for them."""


@snapshot()
def for_page(campaign: Campaign, wait: bool) -> Document:
    """Its version is that of the very evidence that it counts. `is_whole` says whether the details are in."""
    campaign.refresh_from_db()
    evidence = evidence_of(campaign)
    version = version_from(campaign.protocol_sha256, evidence)
    measured = _measured(campaign, evidence)
    needed = _shows_details(campaign, measured)
    is_known = memory(campaign, "details").has(study_stamp(campaign, version))
    fetched = needed and (wait or is_known or measured["cases"] <= WAIT_UP_TO)
    details = _details(campaign, version) if fetched else {"outcomes": None, "generic_suite": None}
    more = {"evidence": evidence, "is_whole": fetched or not needed}
    return gathering.assembled(campaign, gathering.current(campaign), measured, details, more)


@snapshot()
def for_export(campaign: Campaign) -> Document:
    campaign.refresh_from_db()
    evidence = evidence_of(campaign)
    version = version_from(campaign.protocol_sha256, evidence)
    return gathering.for_export(campaign, _measured(campaign, evidence), _details(campaign, version))


def note_what_is_shown(campaign: Campaign, user: User, document: Document) -> None:
    """The instructions' examples count too, since another campaign might have them judged."""
    if campaign.study:
        editions = campaign.study.editions.all()
        studies.record_unblinding(user, [example["source"] for each in editions for example in each.examples])
    for batch in batched(sorted(_named_cases(document))):
        judging.note_unblinding(
            campaign, user, campaign.cases.filter(index__in=batch).only("campaign", "source")
        )


def _named_cases(document: Document) -> set[int]:
    """Only an export has lists of cases, and with them the disputed labels and what the generic suite missed."""
    named = [*document["examples"]]
    if (lists := document.get("case_lists")) is not None:
        named += (document["study"] or {}).get("findings", {}).get("disputed_labels", [])
        named += (document["generic_suite"] or {}).get("missed", [])
    listed = (index for ranges in (lists or {}).values() for index in case_lists.indexes_in(ranges))
    return {*(each["case"] for each in named), *listed}


def _shows_details(campaign: Campaign, measured: Document) -> bool:
    methods = measured["cost"]["by_method"]
    return validity.is_in_question(campaign) or any(line["baseline"] for line in methods)


def _measured(campaign: Campaign, evidence: Document) -> Document:
    """A judgment changes none of it until a verdict is logged. The end of a run can answer a diagnostic."""
    found: Document = memory(campaign, "measured").get(
        (evidence["entry"], campaign.status), lambda: gathering.measured(campaign)
    )
    return found


def _details(campaign: Campaign, version: str) -> Document:
    study = campaign.study
    found: Document = memory(campaign, "details").get(
        study_stamp(campaign, version),
        lambda: gathering.details(campaign, study_figures(campaign, study) if study else None),
    )
    return found
