"""Freezing the contested cases, and drawing those that readers get."""

import json
from typing import Any

from evalsite.batching import batched
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.deriving import reading_order
from evalsite.campaigns.history import log
from evalsite.campaigns.models import Awaits, Campaign, Case, Frame
from evalsite.campaigns.states import case_states, dossiers
from solver.evidence import CleanOutcome
from solver.protocol import document_hash
from solver.states import State
from solver.validity.drawing import draw_cases

FORMAT = 1


def freeze_if_due(campaign: Campaign) -> None:
    """Call this when the machines' work ends, holding the campaign's lock. Only the first call does anything."""
    size = campaign.protocol.validity.judged_cases
    if campaign.study_id is None or size is None or Frame.objects.filter(campaign=campaign).exists():
        return
    contested = campaign.cases.filter(state=State.CONTESTED, clean_outcome=CleanOutcome.CORRECT)
    indexes = list(contested.values_list("index", flat=True))
    drawn = draw_cases(indexes, size, campaign.protocol.seed)
    campaign.cases.update(drawn=False)
    campaign.cases.filter(awaits=Awaits.DRAW).update(awaits=Awaits.UNDRAWN)
    _store(campaign, indexes, _fix_orders(campaign, drawn))
    sampled = campaign.cases.filter(sampled=True).values_list("index", flat=True)
    for batch in batched(sorted({*drawn, *sampled})):
        judging.offer_next(
            campaign, case_states.refresh(campaign, list(campaign.cases.filter(index__in=batch)))
        )


def _fix_orders(campaign: Campaign, drawn: list[int]) -> list[dict[str, Any]]:
    fixed = []
    for batch in batched(drawn):
        cases = list(campaign.cases.filter(index__in=batch))
        for dossier in dossiers.gather(campaign, cases):
            case, queue = dossier.case, reading_order.queue_of(dossier)
            case.drawn, case.queue = True, [witness.pk for witness in queue]
            fixed.append({"case": case.index, "artifacts": [witness.artifact_id for witness in queue]})
        Case.objects.bulk_update(cases, ["drawn", "queue"])
    return fixed


def _store(campaign: Campaign, contested: list[int], drawn: list[dict[str, Any]]) -> None:
    right = campaign.cases.filter(clean_outcome=CleanOutcome.CORRECT)
    totals = {
        "cases": campaign.cases.count(),
        "standing": right.exclude(state__in=[State.BROKEN, State.CLEAN_FAILURE]).count(),
        "unscored": campaign.cases.filter(clean_outcome="").count(),
    }
    document = {
        "format": FORMAT,
        "protocol_sha256": campaign.protocol_sha256,
        "seed": campaign.protocol.seed,
        "size": campaign.protocol.validity.judged_cases,
        **totals,
        "contested": contested,
        "drawn": drawn,
    }
    counts, sha256 = totals | {"contested": len(contested), "drawn": len(drawn)}, document_hash(document)
    Frame.objects.create(campaign=campaign, document_json=json.dumps(document), sha256=sha256, **counts)
    log.append(campaign.pk, "frame", None, frame_sha256=sha256, **counts)
