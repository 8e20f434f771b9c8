"""Where a report's counts lead: to the gallery in the site, and to an appendix in an exported file.

`case_lists` in report.json gives, for each gallery query that the report links to, its first cases by index,
written as ranges.
"""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.showing.gallery_query import gallery_query
from evalsite.campaigns.words.wording import name_among, state_name
from solver.outcomes import TITLES, InputOutcome

MOST_OF_A_CLASS, MOST_OTHERWISE = 100, 1000
MOST_RANGES = 60
STEPS = {
    "searched": "searched",
    "generated": "with a candidate",
    "unknown": "with candidates unjudged, and none known to keep its label",
    "label_preserving": "with a label-preserving candidate",
    "failing": "with a label-preserving failure",
    "feasible_failing": "with a feasible failure",
}
OTHERS = {
    "attested=yes": "solver-attested",
    "attested=no": "checkable",
    "awaits=regeneration": "awaiting more saved failures",
    "cases": "missed by the generic suite",
    "clean=correct": "right when clean",
    "clean=wrong": "wrong",
    "clean=rejected": "rejected when clean",
    "clean=unscored": "not run",
    "read_as=label": "original read as its label",
    "read_as=other": "original read as another class",
    "read_as=unusable": "as unusable",
    "read_as=uncertain": "as uncertain",
    "review=disagreed": "with a recheck that disagreed",
    "review=flagged": "flagged",
}


@dataclass
class Links:
    """It remembers each link that it makes, so that the appendix has exactly the lists that are linked to."""

    gallery: str | None = None
    """The gallery's address. None in an exported file."""
    counts: dict[str, int] = field(default_factory=dict)

    def to(self, count: int, **filters: Any) -> SafeString:
        if not count:
            return mark_safe("0")
        query = gallery_query(**filters)
        self.counts[query] = count
        address = f"{self.gallery}?{query}" if self.gallery else f"#{_anchor(list(self.counts).index(query))}"
        return format_html('<a href="{}">{}</a>', address, f"{count:,}")


@dataclass(frozen=True)
class CaseList:
    anchor: str
    title: str
    count: int
    ranges: list[str]
    more: int


def most_listed(query: str) -> int:
    return MOST_OF_A_CLASS if "label=" in query else MOST_OTHERWISE


def appendix(links: Links, document: Document) -> list[CaseList]:
    return [
        _listed(
            _anchor(number), _title(query, document["classes"]), count, document["case_lists"].get(query, "")
        )
        for number, (query, count) in enumerate(links.counts.items())
    ]


def indexes_in(ranges: str) -> list[int]:
    return [index for run in _runs(ranges) for index in run]


def _anchor(number: int) -> str:
    return f"cases-{number + 1}"


def _runs(ranges: str) -> list[range]:
    ends = [[int(end) for end in part.split(":")] for part in ranges.split(",") if part]
    return [range(first, rest[0] if rest else first + 1) for first, *rest in ends]


def _listed(anchor: str, title: str, count: int, ranges: str) -> CaseList:
    runs = _runs(ranges)[:MOST_RANGES]
    spelt = [f"{run[0]}\N{EN DASH}{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return CaseList(anchor, title, count, spelt, max(count - sum(map(len, runs)), 0))


def _title(query: str, classes: list[str]) -> str:
    words: dict[str, list[str]] = {}
    for name, value in parse_qsl(query):
        words.setdefault(name, []).append(_in_words(name, value, classes))
    title = ", ".join(" or ".join(values) for values in words.values())
    return title[:1].upper() + title[1:]


def _in_words(name: str, value: str, classes: list[str]) -> str:
    match name:
        case "state":
            return state_name(value).lower()
        case "frozen":
            return f"{state_name(value).lower()} as frozen"
        case "label":
            return f"class {name_among(classes, int(value))}"
        case "step":
            return STEPS.get(value, f"with a{'n' * (value == 'assumed')} {value} candidate")
        case "method":
            return f"tried by {value}"
        case "distance_max":
            return f"within {float(value):.4g}"
        case "outcome" | "original":
            return f"{'candidate' if name == 'outcome' else name}: {TITLES[InputOutcome(value)].lower()}"
    return OTHERS.get(f"{name}={value}") or OTHERS[name]
