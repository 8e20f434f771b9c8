"""Whether the enrolled readers are enough to finish a study."""

from collections import Counter, defaultdict

from django.db.models import Q

from adjudication import blinding
from adjudication.models import Lease, Study


def count_starved(study: Study) -> int:
    """Unsettled items that want more reads than there are enrolled readers still allowed to give them."""
    if blinding.allows_repeats(study):
        return 0
    fresh, covered = _fresh_readers(study), _covered_reads(study)
    starved = 0
    unsettled = study.items.filter(settled=False).order_by("pk")
    for item_id, source, seats in unsettled.values_list("pk", "source", "seats"):
        wanted = max(seats - covered[item_id], 0)
        starved += wanted > fresh[source]
        fresh[source] = max(fresh[source] - wanted, 0)  # whoever reads this item is lost to its siblings
    return starved


def _fresh_readers(study: Study) -> dict[str, int]:
    """For each source, the number of enrolled readers who have seen no item of it in any study."""
    enrolled = study.enrolments.count()
    sources = study.items.filter(settled=False).values("source")
    first_sights = Lease.objects.filter(source__in=sources, reader__enrolments__study=study, repeat=False)
    seen = Counter(first_sights.values_list("source", flat=True))
    return defaultdict(lambda: enrolled, {source: enrolled - count for source, count in seen.items()})


def _covered_reads(study: Study) -> Counter[int]:
    """For each item, the reads that are given, or begun by someone who can still come back to them."""
    leases = Lease.objects.filter(item__study=study, item__settled=False)
    live = leases.filter(Q(answered=True) | Q(reader__in=study.enrolments.values("reader")))
    return Counter(live.values_list("item", flat=True))
