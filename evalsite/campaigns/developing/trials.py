"""A trial is a launched copy of a draft, with another search, on the draft's development cases."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import attachments, drafts
from evalsite.campaigns.inputs.searches import with_search
from evalsite.campaigns.models import Campaign
from solver.errors import InputError

LONGEST_TITLE = 200


def start(draft: Campaign, search: Mapping[str, Any], title: str, by: User | None) -> Campaign:
    """`search` holds the keys of `[search]` to change; None removes one. Raises InputError, and leaves nothing."""
    trial = _copy(draft, search, title[:LONGEST_TITLE], by)
    try:
        return lifecycle.launch(trial, by)
    except BaseException:
        trial.delete()
        raise


@transaction.atomic
def _copy(draft: Campaign, search: Mapping[str, Any], title: str, by: User | None) -> Campaign:
    draft = lifecycle.lock_for_trial(draft.pk)
    if not drafts.protocol_of(draft).data.development:
        raise InputError("A trial runs on development cases, so set some aside first.", "data.development")
    trial = draft.trials.create(
        name=title,
        draft={**with_search(draft.draft, search), "name": title},
        model_file=draft.model_file,
        data_file=draft.data_file,
        created_by=by,
    )
    attachments.copy(draft, trial)
    return trial
