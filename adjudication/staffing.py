"""Whether the enrolled readers are enough to finish a study."""

from collections import Counter, defaultdict
from datetime import timedelta

from django.utils import timezone

from adjudication import adjudicating, blinding, drawing
from adjudication.models import Enrolment, Lease, Study

ABSENT_AFTER = timedelta(minutes=10)


def holding_up(study: Study) -> list[Enrolment]:
    """Absent people, if items are being kept for them from a colleague who has seen the answers."""
    since = timezone.now() - ABSENT_AFTER
    found: list[Enrolment] = []
    for adjudicators in (False, True):
        team = blinding.team(study, adjudicators=adjudicators)
        # Only those with an account of their own can have opened a campaign's pages.
        came = team.filter(asked__isnull=False, reader__outsider=None)
        if waiting := [each.pk for each in came if drawing.is_passed_over(each)]:
            found += team.exclude(asked__gte=since).exclude(pk__in=waiting)
    return found


def can_adjudicate(study: Study) -> bool:
    """Whether any adjudicator may still take a disputed item. One who has seen another of its source may not."""
    team = blinding.team(study, adjudicators=True)
    return any(drawing.may_get_dispute(each) or adjudicating.under_review(each) for each in team)


def count_starved(study: Study) -> int:
    """Open questions that want more reads than there are enrolled readers still allowed to give them."""
    team = set(blinding.team(study).values_list("reader", flat=True))
    covered, served = _served(study, team)
    repeats = blinding.allows_repeats(study)
    spent = Counter[str]() if repeats else _sightings(study)
    starved = 0
    for item, source, seats in (
        blinding.open_questions(study).order_by("pk").values_list("pk", "source", "seats")
    ):
        wanted = max(seats - covered[item], 0)
        starved += wanted > max(len(team) - (len(served[item]) if repeats else spent[source]), 0)
        spent[source] += wanted  # whoever reads this item is lost to its siblings
    return starved


def _sightings(study: Study) -> Counter[str]:
    """For each source, how many of the team have seen an item of it in any study."""
    first_sights = Lease.objects.filter(
        source__in=blinding.open_questions(study).values("source"),
        reader__in=blinding.team(study).values("reader"),
        repeat=False,
    )
    return Counter(first_sights.values_list("source", flat=True))


def _served(study: Study, team: set[int]) -> tuple[Counter[int], dict[int, set[int]]]:
    """For each item, the votes that are given or can still be finished, and who of the team has been served it."""
    covered, served = Counter[int](), defaultdict(set)
    leases = Lease.objects.filter(item__in=blinding.open_questions(study))
    for item, reader, seat, answered, skipped in leases.values_list(
        "item", "reader", "seat", "answered", "skipped"
    ):
        covered[item] += seat is not None if answered else reader in team and not skipped
        if reader in team:
            served[item].add(reader)
    return covered, served
