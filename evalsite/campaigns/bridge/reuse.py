"""Bringing the judgments of replayed campaigns to a campaign's own items.

A copy stands on its own. If the old study later excludes its reader, nothing changes here until someone excludes
them here too, since no campaign's result may move without an entry in its own log.
"""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Q, QuerySet

from adjudication import locks, lookups, reusing
from adjudication.models import Enrolment, Item, Judgment, Study
from adjudication.reusing import Lent
from evalsite.batching import batched
from evalsite.campaigns.bridge import items, logbook
from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.models import Amendment, Campaign, Candidate, Case, Replay
from evalsite.campaigns.states import case_states, item_keys
from evalsite.campaigns.words.wording import counted

OnOffer = dict[tuple[str, str], list[Lent]]
"""By the hashes of the source and of what was shown, oldest first."""


def on_offer(campaign: Campaign, cases: list[Case]) -> OnOffer:
    """What the campaign's replays can lend to these cases."""
    offered: OnOffer = defaultdict(list)
    for replay in _lending(campaign):
        for each in _lent(campaign, replay, {case.source for case in cases}):
            offered[each.judgment.item.source, each.judgment.artifact_sha256].append(each)
    return dict(offered)


def settle(campaign: Campaign, dossiers: list[Dossier], offered: OnOffer) -> list[Dossier]:
    """The cases in which reused judgments have now settled something, derived anew.

    It enrols other readers and moves their seats, so it needs the whole study.
    """
    assert campaign.study, "only a study is offered judgments"
    locks.lock_study(campaign.study)
    if campaign.study.locked:
        return []
    settled = {each.case: keys for each in dossiers if (keys := _settle_case(campaign, each, offered))}
    changed = case_states.refresh(campaign, list(settled)) if settled else []
    logbook.log_verdicts(campaign, changed, {key for keys in settled.values() for key in keys})
    return changed


def why_not(campaign: Campaign, old: Campaign) -> str:
    """Why none of the old campaign's judgments can be reused, as a clause. Empty if some can, or it has none."""
    lender, study = old.study, campaign.study
    if lender is None or not reusing.counting(lender).exists():
        return ""
    if study is None:
        return "this campaign has no readers"
    if lender.classes != study.classes:
        return "the class lists differ"
    if lender.mode != study.mode:
        return f"its readers judged in {lender.mode} mode, and these do in {study.mode} mode"
    if not reusing.reusable(lender, study).exists():
        return "its readers had other instructions, examples or required expertise"
    return "the study here is locked" if study.locked else ""


def reused_in(study: Study) -> QuerySet[Judgment]:
    return Judgment.objects.filter(item__study=study).exclude(reused="")


def reused_count(campaign: Campaign) -> int:
    return reused_in(campaign.study).count() if campaign.study else 0


def outcome_of(amendment: Amendment) -> str:
    """Empty unless it is a replay whose judgments have been reused."""
    study = amendment.campaign.study
    if study is None or "replay" not in amendment.document:
        return ""
    own = reused_in(study).filter(reused__startswith=f'{{"amendment": {amendment.number},')
    count, shown = own.count(), own.values("item").distinct().count()
    return f"It reused {counted(count, 'judgment')}, of {counted(shown, 'item')}." if count else ""


def excluded_since(campaign: Campaign) -> list[str]:
    """By their pseudonyms here, readers whose reused judgments count although the old study has since excluded them."""
    if campaign.study is None:
        return []
    reused = reused_in(campaign.study).filter(reader__in=_excluded_upstream(campaign))
    counting = campaign.study.enrolments.filter(excluded=False, reader__in=reused.values("reader"))
    return [enrolment.pseudonym for enrolment in counting]


def exclusion_notice(pseudonyms: list[str]) -> str:
    return (
        f"A replayed campaign's study has since excluded {', '.join(pseudonyms)}, as they are known here. "
        "Their reused judgments still count in this campaign until you exclude them on its Study page too."
    )


def _excluded_upstream(campaign: Campaign) -> list[int]:
    """The users excluded by any study that this campaign has replayed, directly or through another."""
    reached: set[int] = set()
    latest = {campaign.pk}
    while latest := set(Replay.objects.filter(campaign__in=latest).values_list("old", flat=True)) - reached:
        reached |= latest
    studies = Campaign.objects.filter(pk__in=reached).values("study")
    return list(Enrolment.objects.filter(study__in=studies, excluded=True).values_list("reader", flat=True))


def _lending(campaign: Campaign) -> list[Replay]:
    return [each for each in lookups.rows(Replay, campaign_id=campaign.pk) if each.last_judgment is not None]


def _lent(campaign: Campaign, replay: Replay, sources: set[str]) -> Iterator[Lent]:
    lender, study = replay.old.study, campaign.study
    assert lender and study and replay.amendment, "it lends judgments"
    given = reusing.reusable(lender, study).filter(pk__lte=replay.last_judgment)
    given = given.exclude(~Q(reused=""), reader__in=_excluded_upstream(replay.old))
    origin, occasion = {"protocol_sha256": replay.old.protocol_sha256}, {"amendment": replay.amendment.number}
    pseudonyms = {each.reader_id: each.pseudonym for each in lender.enrolments.all()}
    for batch in batched(sources):
        for judgment in given.filter(item__source__in=batch).select_related("item", "reader").order_by("pk"):
            yield reusing.lend(judgment, pseudonyms[judgment.reader_id], origin, occasion)


def _settle_case(campaign: Campaign, dossier: Dossier, offered: OnOffer) -> list[str]:
    """The keys of the items that were settled."""
    lent = {
        key: offered.get((dossier.case.source, sha256), [])
        for key, sha256 in item_keys.of_case(dossier).items()
    }
    return [item.key for item in _open_items(campaign, dossier, lent) if reusing.take(item, lent[item.key])]


def _open_items(campaign: Campaign, dossier: Dossier, lent: dict[str, list[Lent]]) -> list[Item]:
    """Those that readers have already, and any witness that needs no reader. The rest come in the reading order."""
    study, resolved = campaign.study, dossier.testimony.resolutions
    assert study, "only a study is offered judgments"
    if not (keys := [key for key in lent if lent[key] and key not in resolved]):
        return []
    witnesses: list[Candidate] = [rated.candidate for rated in dossier.witnesses]
    for witness in witnesses:
        if witness.item_key in keys and reusing.would_settle(study, lent[witness.item_key]):
            items.offer_candidate(campaign, witness)
    return [
        item
        for batch in batched(keys)
        for item in study.items.filter(key__in=batch, settled=False).order_by("pk")
    ]
