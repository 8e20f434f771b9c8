"""What a study adds to its campaign's hash-chained log. Readers appear there only under their pseudonyms."""

from collections.abc import Mapping
from typing import Any

from adjudication.choices import UNUSABLE, Choice
from adjudication.models import Enrolment, Event, Judgment, Study
from evalsite.audit import log
from evalsite.campaigns import items
from evalsite.campaigns.batching import batched
from evalsite.campaigns.dossiers import Dossier
from evalsite.campaigns.models import Campaign, Role
from solver.protocol import document_hash

COMMITTED = (
    "round",
    "answer",
    "unusable",
    "blind",
    "elsewhere",
    "reused",
    "artifact_sha256",
    "stimulus_sha256",
    "reference_sha256",
    "classes_sha256",
    "mode",
    "instructions_sha256",
)


def log_verdicts(campaign: Campaign, dossiers: list[Dossier], keys: set[str]) -> None:
    """One entry for each of these items. The caller holds the campaign's lock."""
    assert campaign.study, "only a study has items"
    own = [
        (each, key, sha256) for each in dossiers for key, sha256 in items.of_case(each).items() if key in keys
    ]
    judgments = committed_judgments(campaign.study, [key for _, key, _ in own])
    for dossier, key, sha256 in own:
        log.append(
            campaign.pk,
            "verdict",
            case=dossier.case.index,
            item="original" if key == dossier.case.item_key else "candidate",
            artifact=sha256,
            settled=_settled(dossier.testimony.resolutions, key),
            state=dossier.case.state,
            judgments=len(judgments[key]),
            judgments_sha256=document_hash(judgments[key]),
        )


def committed_judgments(study: Study, keys: list[str]) -> dict[str, list[dict[str, Any]]]:
    """What a verdict's hash covers: each item's judgments, oldest first, whether they count or not."""
    found: dict[str, list[dict[str, Any]]] = {key: [] for key in keys}
    for batch in batched(keys):
        rows = Judgment.objects.filter(
            item__study=study, item__key__in=batch, reader__enrolments__study=study
        )
        columns = rows.order_by("pk").values_list("item__key", "reader__enrolments__number", *COMMITTED)
        for key, number, *values in columns:
            reader = Enrolment(number=number).pseudonym
            found[key].append({"reader": reader} | dict(zip(COMMITTED, values, strict=True)))
    return found


def log_event(study: Study, event: Event, **_: Any) -> None:
    """Runs inside the transaction that changes the study."""
    if (campaign := Campaign.lock_of_study(study)) is None:
        return
    facts: dict[str, Any] = {"reason": event.reason, "amendment": event.amendment, "details": event.facts}
    enrolment = study.enrolments.filter(reader=event.by).first() if event.by else None
    if enrolment and not campaign.memberships.filter(user=event.by, role=Role.EVALUATOR).exists():
        log.append(campaign.pk, f"study-{event.kind}", None, reader=enrolment.pseudonym, **facts)
    else:
        log.append(campaign.pk, f"study-{event.kind}", event.by, **facts)


def _settled(resolutions: Mapping[str, Choice], key: str) -> int | str:
    if key not in resolutions:
        return "reopened"
    choice = resolutions[key]
    return choice if isinstance(choice, int) else "unusable" if choice is UNUSABLE else "uncertain"
