"""A study's evidence as a bundle's records. Readers appear only under their pseudonyms."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.db.models import F, Q, QuerySet
from django.db.models.lookups import Exact

from adjudication.choices import from_columns
from adjudication.compiling import Compiled
from adjudication.models import Enrolment, Judgment, Lease, Medium, Resolution, Stimulus, Study
from adjudication.settling import Basis
from adjudication.studies import having_keys
from evalsite.batching import batched
from evalsite.bundle_format import layout, records
from evalsite.campaigns.figures.study.loading import TEAM
from evalsite.campaigns.models import Candidate, Case
from evalsite.campaigns.states import item_keys

STIMULI_AT_ONCE = 50
HASHES = "artifact_sha256", "stimulus_sha256", "reference_sha256", "classes_sha256"
Keys = Mapping[str, str]
"""A bundle's name for each item, by its key in the database."""


def readers(study: Study) -> Iterator[records.ReaderRecord]:
    fields = "adjudicator", "qualified", "excluded", "active", "briefed", "attempt", "quota"
    for number, origin, *rest in study.enrolments.values_list("number", "reader__outsider__origin", *fields):
        yield records.ReaderRecord(_pseudonym(number), origin or TEAM, *rest)


def item_rows(study: Study) -> Iterator[records.ItemRecord]:
    fields = (
        "purpose",
        "expected",
        "source",
        "artifact_sha256",
        "stimulus",
        "reference",
        "seats",
        "settled",
        "disputed",
    )
    for row in _named(study.items.order_by("pk").values_list("key", *fields)):
        record = records.ItemRecord(*row)
        yield record._replace(reference_sha256=record.reference_sha256 or "")


def judgments(study: Study, keys: Keys | None = None) -> Iterator[records.JudgmentRecord]:
    """Oldest first, and only of those items if any are given."""
    rows = (
        _judged(Q(item__study=study), study.pk).iterator() if keys is None else _judged_of(study.pk, [*keys])
    )
    for item, reader, round_, answer, unusable, taken, at, comment, attempt, reused, *rest in _named(
        rows, keys
    ):
        said = item, _pseudonym(reader), round_, from_columns(answer, unusable)
        seconds = None if taken is None else taken.total_seconds()
        yield records.JudgmentRecord._make(
            (*said, *rest, seconds, at, comment, attempt, json.loads(reused) if reused else None)
        )


def resolutions(study: Study, keys: Keys | None = None) -> Iterator[records.ResolutionRecord]:
    rows = _resolved(Q(item__study=study)).iterator() if keys is None else _resolved_of(study.pk, [*keys])
    adjudicators: dict[int, str] = {}
    for item, answer, unusable, basis, by, at, reason in _named(rows, keys):
        if by and by not in adjudicators:
            adjudicators[by] = study.enrolments.get(reader=by).pseudonym
        choice = from_columns(answer, unusable)
        yield records.ResolutionRecord(item, choice, Basis(basis), adjudicators.get(by, ""), at, reason)


def skips(study: Study) -> Iterator[records.SkipRecord]:
    found = Lease.objects.filter(item__study=study, skipped=True, reader__enrolments__study=study)
    rows = found.order_by("pk").values_list("item__key", "reader__enrolments__number", "served", "comment")
    for item, reader, at, comment in _named(rows.iterator()):
        yield records.SkipRecord(item, _pseudonym(reader), at, comment)


def label_files(study: Study) -> Iterator[records.LabelFileRecord]:
    return map(
        records.LabelFileRecord._make,
        study.imports.values_list("number", "sha256", "human", "blank", "created"),
    )


def stimuli(study: Study) -> Iterator[tuple[str, bytes]]:
    """The path and the content of every file that readers were sent, or could be."""
    examples = {example["stimulus"] for edition in study.editions.all() for example in edition.examples}
    of_items = Q(pk__in=study.items.values("stimulus")) | Q(pk__in=study.items.values("reference"))
    hashes = (
        Stimulus.objects.filter(of_items | Q(pk__in=examples)).order_by("pk").values_list("pk", flat=True)
    )
    for batch in batched(hashes.iterator(), STIMULI_AT_ONCE):
        for sha256, content in sorted(Stimulus.objects.filter(pk__in=batch).values_list("pk", "content")):
            yield layout.stimulus_path(sha256, study.medium == Medium.TEXT), bytes(content)


def _judged(items: Q, study_id: int) -> QuerySet[Judgment, Any]:
    # Adding nothing keeps SQLite from starting at the readers, and walking all of their judgments.
    is_enrolled = Exact(F("reader__enrolments__study_id") + 0, study_id)
    found = Judgment.objects.filter(items, is_enrolled).order_by("pk")
    first = "item__key", "reader__enrolments__number", "round", "answer", "unusable"
    same = "blind", "elsewhere", *HASHES, "mode", "edition__number", "instructions_sha256"
    return found.values_list(*first, "time_taken", "created", "comment", "attempt", "reused", *same)


def _resolved(items: Q) -> QuerySet[Resolution, Any]:
    found = Resolution.objects.filter(items).order_by("pk")
    return found.values_list("item__key", "answer", "unusable", "basis", "by", "created", "reason")


@Compiled
def _judged_of(study_id: int, keys: list[str]) -> QuerySet[Judgment, Any]:
    return _judged(having_keys(study_id, keys), study_id)


@Compiled
def _resolved_of(study_id: int, keys: list[str]) -> QuerySet[Resolution, Any]:
    return _resolved(having_keys(study_id, keys))


def _named(rows: Iterable[Sequence[Any]], keys: Keys | None = None) -> Iterator[tuple[Any, ...]]:
    """The rows, whose first column is an item's key, with its name in a bundle there."""
    for batch in batched(rows):
        names = _names({row[0] for row in batch}) if keys is None else keys
        yield from ((names.get(key, key), *rest) for key, *rest in batch)


def _names(keys: Iterable[str]) -> Keys:
    cases = dict(Case.objects.filter(pk__in=item_keys.cases_behind(keys)).values_list("pk", "index"))
    names = {f"{Case.KEY_PREFIX}{pk}": records.original_item(index) for pk, index in cases.items()}
    counts: Counter[int] = Counter()
    for pk, case in Candidate.objects.filter(case__in=list(cases)).order_by("pk").values_list("pk", "case"):
        counts[case] += 1
        names[str(pk)] = records.candidate_item(cases[case], counts[case])
    return names


def _pseudonym(number: int) -> str:
    return Enrolment(number=number).pseudonym
