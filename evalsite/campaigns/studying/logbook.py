"""What a study adds to its campaign's hash-chained log. Readers appear there only under their pseudonyms."""

from collections.abc import Mapping, Sequence
from typing import Any

from adjudication import studies
from adjudication.choices import UNUSABLE, Choice
from adjudication.models import Event, Judgment, Study
from evalsite.audit import log
from evalsite.campaigns import items
from evalsite.campaigns.dossiers import Dossier
from evalsite.campaigns.models import Campaign, Role
from solver.protocol import document_hash

COMMITTED = (
    "round",
    "answer",
    "unusable",
    "blind",
    "elsewhere",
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
    judgments = studies.judgments(campaign.study, [key for _, key, _ in own])
    pseudonyms = _pseudonyms(
        campaign.study, {each.reader_id for found in judgments.values() for each in found}
    )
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
            judgments_sha256=judgments_hash(judgments[key], pseudonyms),
        )


def judgments_hash(judgments: Sequence[Judgment], pseudonyms: Mapping[int, str]) -> str:
    """Of an item's judgments, oldest first, whether they count or not. `pseudonyms` goes by user id."""
    return document_hash(
        [
            {"reader": pseudonyms[each.reader_id]} | {name: getattr(each, name) for name in COMMITTED}
            for each in judgments
        ]
    )


def log_event(study: Study, event: Event, **_: Any) -> None:
    """Runs inside the transaction that changes the study."""
    if (campaign := Campaign.lock_of_study(study)) is None:
        return
    facts: dict[str, Any] = {"reason": event.reason, "amendment": event.amendment, "details": event.facts}
    pseudonym = _pseudonyms(study, {event.by_id}).get(event.by_id) if event.by_id else None
    if pseudonym and not campaign.memberships.filter(user=event.by_id, role=Role.EVALUATOR).exists():
        log.append(campaign.pk, f"study-{event.kind}", None, reader=pseudonym, **facts)
    else:
        log.append(campaign.pk, f"study-{event.kind}", event.by, **facts)


def _pseudonyms(study: Study, user_ids: set[int]) -> dict[int, str]:
    return {each.reader_id: each.pseudonym for each in study.enrolments.filter(reader__in=user_ids)}


def _settled(resolutions: Mapping[str, Choice], key: str) -> int | str:
    if key not in resolutions:
        return "reopened"
    choice = resolutions[key]
    return choice if isinstance(choice, int) else "unusable" if choice is UNUSABLE else "uncertain"
