"""Storing more of the failures that the frozen search only counted, so that readers can judge them."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from evalsite.campaigns.amending import amendments
from evalsite.campaigns.jobs import chunks
from evalsite.campaigns.models import Amendment, Awaits, Campaign, Case, JobKind
from evalsite.campaigns.words.wording import counted

TITLE = "Save more failures for readers"
NOT_NEEDED = "No case needs more: each has a saved failure still to judge, or no unsaved ones."


def cases_for(campaign: Campaign) -> QuerySet[Case]:
    """Contested, with every saved failure judged, and more that are not saved."""
    return campaign.cases.filter(awaits=Awaits.REGENERATION)


@transaction.atomic
def start(campaign: Campaign, by: User | None, only: int | None = None) -> Amendment | None:
    """For every case that needs it, or `only` one. None if there is none. Raises InputError unless finished."""
    campaign = amendments.lock_finished(campaign)
    assert campaign.data_file, "a launched campaign has data"
    cases = cases_for(campaign) if only is None else cases_for(campaign).filter(index=only)
    if not (indexes := list(cases.values_list("index", flat=True))):
        return None
    jobs = chunks.chunked(campaign, JobKind.REGENERATE, indexes, tuple(campaign.data_file.shape))
    summary = f"{TITLE}: {counted(len(indexes), 'case')}."
    return amendments.amend(campaign, summary, campaign.protocol.search, jobs, by, regenerate=True)
