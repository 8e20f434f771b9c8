"""What development changes in a draft: which cases are set aside, and which attacks it will freeze."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from evalsite.campaigns import lifecycle
from evalsite.campaigns.history import log
from evalsite.campaigns.inputs import drafts, held_out, library
from evalsite.campaigns.inputs.documents import with_values
from evalsite.campaigns.inputs.searches import with_search
from evalsite.campaigns.models import Campaign
from solver.protocol import Protocol
from solver.selection import select_cases

USUAL_CASES = 100
LARGEST_SHARE = 5
"""The suggested development cases are at most one in this many."""
ATTACK_KEYS = ("attacks", "max_passes", "selection_draws", "time_limit")


def suggested_cases(cases: str | None, count: int) -> tuple[str, str | None]:
    """Development and held-out cases: the last run that is not held out, or else the end of the data."""
    taken = set(select_cases(cases, None, count)) if cases else set()
    if len(taken) == count:
        return suggested_cases(None, count)
    stop = next(index + 1 for index in reversed(range(count)) if index not in taken)
    earliest = max(0, stop - min(USUAL_CASES, max(1, count // LARGEST_SHARE)))
    start = max((index + 1 for index in range(earliest, stop) if index in taken), default=earliest)
    return f"{start}:{stop}", cases


@transaction.atomic
def set_cases(draft: Campaign, development: str, cases: str) -> None:
    """Raises InputError, and changes nothing, unless the two sets exist and are apart."""
    draft = lifecycle.lock_for_trial(draft.pk)
    draft.draft = with_values(draft.draft, {"data.development": development, "data.cases": cases or None})
    data = drafts.protocol_of(draft).data
    assert draft.data_file, "a whole protocol names it"
    held_out.split_of(draft, data, library.open_data(draft.data_file))
    draft.save(update_fields=["draft"])


@transaction.atomic
def adopt(draft: Campaign, trial: Campaign, by: User | None) -> None:
    """Give the draft a trial's attacks and budgets. Raises InputError if they no longer fit it."""
    draft = lifecycle.lock_for_trial(draft.pk)
    draft.draft = with_search(draft.draft, _adopted_search(trial, drafts.protocol_of(draft)))
    drafts.protocol_of(draft)
    draft.save(update_fields=["draft"])
    log.append(draft.pk, "adopt", by, trial=trial.pk, protocol_sha256=trial.protocol_sha256)


def is_adopted(trial: Campaign, protocol: Protocol) -> bool:
    document = protocol.document()
    return with_search(document, _adopted_search(trial, protocol)) == with_search(document, {})


def _adopted_search(trial: Campaign, protocol: Protocol) -> dict[str, Any]:
    """Choosing attacks takes away neither the draft's verifier nor its comparison with the generic suite."""
    tried, wanted = trial.protocol.document()["search"], protocol.methods
    kept = [method for method in wanted if method in ("verify", "baseline") or method in tried["methods"]]
    added = [method for method in tried["methods"] if method not in kept]
    return {**{key: tried.get(key) for key in ATTACK_KEYS}, "methods": [*added, *kept]}
