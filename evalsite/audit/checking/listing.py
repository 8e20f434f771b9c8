"""The cases behind each of a report's links. The gallery's filters are applied here to one case at a time."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import parse_qs

from evalsite.audit.checking.restoring import Derived
from evalsite.audit.reporting.case_lists import indexes_in, most_listed
from evalsite.campaigns.showing.gallery_query import ranges_of

Traits = frozenset[tuple[str, str]]
"""Each filter that a case meets, as its name and a value."""


class Listing:
    """Cases share few kinds of traits, so keeping each one's costs little."""

    def __init__(self, noted: Mapping[str, set[int]]) -> None:
        self._noted = noted
        self._kinds: dict[Traits, Traits] = {}
        self._cases: list[tuple[int, Traits, float | None]] = []

    def add(self, found: Derived, steps: Iterable[str]) -> None:
        """`steps` are those of the funnel that the case counts in."""
        case: Any = found.dossier.case
        pairs = zip(found.dossier.stored, found.assessments, strict=True)
        traits = frozenset(
            [
                *_own(case).items(),
                *(("step", step) for step in steps),
                *(("method", attempt.method) for attempt in found.dossier.attempts),
                *(
                    ("outcome" if rated.candidate.feasible else "outside", each.outcome)
                    for rated, each in pairs
                ),
                *(("review", name) for name, cases in self._noted.items() if case.index in cases),
            ]
        )
        self._cases.append(
            (case.index, self._kinds.setdefault(traits, traits), case.witness and case.witness.distance)
        )

    def lists(self, queries: Iterable[str]) -> dict[str, str]:
        return {query: ranges_of(self._matching(query)[: most_listed(query)]) for query in queries}

    def _matching(self, query: str) -> list[int]:
        filters = parse_qs(query)
        named = set(indexes_in(filters.pop("cases")[0])) if "cases" in filters else None
        above, within = (
            float(filters.pop(end)[0]) if end in filters else None for end in ("distance_min", "distance_max")
        )
        wanted = [{(name, value) for value in values} for name, values in filters.items()]
        kinds = {kind for kind in self._kinds if all(any_of & kind for any_of in wanted)}
        return [
            index
            for index, kind, distance in self._cases
            if kind in kinds and (named is None or index in named) and _lies_between(above, distance, within)
        ]


def _own(case: Any) -> dict[str, str]:
    return {
        "state": case.state,
        "frozen": case.frozen_state,
        "label": str(case.label),
        "clean": case.clean_outcome or "unscored",
        "basis": case.basis,
        "attested": "yes" if case.solver_attested else "no",
        "awaits": str(case.awaits),
        "original": case.outcome,
        "read_as": str(case.read_as) or "unread",
    }


def _lies_between(above: float | None, distance: float | None, within: float | None) -> bool:
    if distance is None:
        return above is None and within is None
    return (above is None or distance > above) and (within is None or distance <= within)
