"""What a study adds to its campaign's hash-chained log. Readers appear there only under their pseudonyms."""

from collections.abc import Mapping
from typing import Any

from adjudication import events
from adjudication.choices import UNUSABLE, Choice
from adjudication.models import Event, Study
from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.history import log
from evalsite.campaigns.models import Campaign, Role
from evalsite.campaigns.states import item_keys
from evalsite.campaigns.transcribing import pledges


def log_verdicts(campaign: Campaign, dossiers: list[Dossier], keys: set[str]) -> None:
    """One entry for each of these items. Do this last: other verdicts then wait until the transaction ends."""
    assert campaign.study, "only a study has items"
    own = [
        (each, key, sha256)
        for each in dossiers
        for key, sha256 in item_keys.of_case(each).items()
        if key in keys
    ]
    names = {key: pledges.item_names(dossier)[key] for dossier, key, _ in own}
    pledged = pledges.of_items(campaign.study, names)
    campaign.lock_log()
    for dossier, key, sha256 in own:
        log.append(
            campaign.pk,
            "verdict",
            case=dossier.case.index,
            item="original" if key == dossier.case.item_key else "candidate",
            artifact=sha256,
            settled=_settled(dossier.testimony.resolutions, key),
            state=dossier.case.state,
            **pledged[key],
        )


def log_event(study: Study, event: Event, **_: Any) -> None:
    """Runs inside the transaction that changes the study."""
    if (campaign := Campaign.of_study(study)) is None:
        return
    campaign.lock_log()
    facts: dict[str, Any] = {"reason": event.reason, "amendment": event.amendment, "details": event.facts}
    if event.kind == events.LOCK:
        facts |= pledges.of_lock(study)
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
