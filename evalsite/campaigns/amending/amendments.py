"""Recording an amendment. The frozen protocol and its result stay as they are."""

import json
from typing import Any

from django.contrib.auth.models import User

from evalsite.batching import batched
from evalsite.campaigns import lifecycle
from evalsite.campaigns.history import log
from evalsite.campaigns.inputs import held_out
from evalsite.campaigns.models import Amendment, Campaign, Case, Job, Status
from evalsite.campaigns.states import case_states
from solver.errors import InputError
from solver.protocol import SearchSpec, document_hash

FORMAT = 1


def lock_finished(campaign: Campaign) -> Campaign:
    locked = Campaign.lock(campaign.pk)
    if locked.trial_of_id:
        raise InputError("A trial cannot be amended. Start another trial instead.")
    if locked.is_imported:
        raise InputError("An imported campaign is read-only. Replay its artifacts in a campaign of your own.")
    if locked.status != Status.FINISHED:
        raise InputError(f"Only a finished campaign can be amended, and this one is {locked.status}.")
    return locked


def amend(
    campaign: Campaign, summary: str, search: SearchSpec, jobs: list[Job], by: User | None, **facts: Any
) -> Amendment:
    """Queue `jobs` as an amendment, in the transaction that called `lock_finished`."""
    indexes = [index for job in jobs for index in job.indexes]
    searched = {"search": search.model_dump(mode="json", exclude_none=True), "cases": indexes}
    amendment = _create(campaign, summary, searched | facts, by)
    for job in jobs:
        job.amendment = amendment
    Job.objects.bulk_create(jobs)
    cases = _unfinish(campaign, indexes)
    told = {"summary": summary, "regeneration": amendment.is_regeneration, "cases": len(indexes)}
    log.append(campaign.pk, "amend", by, amendment_sha256=amendment.sha256, **told)
    if jobs:
        held_out.record(campaign, (case.source for case in cases), held_out=True, amendment=amendment)
        lifecycle.reopen(campaign, by)
    return amendment


def _create(campaign: Campaign, summary: str, facts: dict[str, Any], by: User | None) -> Amendment:
    number = campaign.amendments.count() + 1
    document = {"format": FORMAT, "protocol_sha256": campaign.protocol_sha256, "number": number, **facts}
    return campaign.amendments.create(
        number=number,
        document_json=json.dumps(document),
        sha256=document_hash(document),
        summary=summary,
        created_by=by,
    )


def _unfinish(campaign: Campaign, indexes: list[int]) -> list[Case]:
    cases = [
        case for batch in batched(sorted(set(indexes))) for case in campaign.cases.filter(index__in=batch)
    ]
    for batch in batched(cases):
        case_states.mark(campaign, batch, finished=False)
    return cases
