"""Which of a study's items belong to which case."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from adjudication.compiling import Compiled
from evalsite.batching import batched
from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.models import Candidate, Case


def of_case(dossier: Dossier) -> dict[str, str]:
    """The key of every item that the case could have, with the hash of what it would show."""
    candidates = {rated.candidate.item_key: rated.candidate.artifact_id for rated in dossier.stored}
    return candidates | {dossier.case.item_key: dossier.case.source}


def cases_behind(keys: Iterable[str]) -> list[int]:
    """The ids of the cases whose candidates or originals these items are. Controls have none."""
    listed = list(keys)
    found = {int(key.removeprefix(Case.KEY_PREFIX)) for key in listed if key.startswith(Case.KEY_PREFIX)}
    for batch in batched(filter(str.isdecimal, listed)):
        found.update(case for (case,) in _cases_of(list(map(int, batch))))
    return sorted(found)


@Compiled
def _cases_of(candidates: list[int]) -> QuerySet[Candidate, Any]:
    return Candidate.objects.filter(pk__in=candidates).order_by().values_list("case")
