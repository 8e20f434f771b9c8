"""A study's readers and their agreement, in three queries. The arithmetic is in `agreement`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from adjudication.agreement import Agreement, Triple, agreement
from adjudication.agreement.readers import Read, Reader, ReaderQuality, assess, first_reads
from adjudication.choices import from_columns
from adjudication.design import Design
from adjudication.models import Enrolment, Judgment, Lease, Purpose, Study


@dataclass(frozen=True)
class Records:
    """All that the figures depend on. Items go by their keys, and readers by their pseudonyms."""

    design: Design
    enrolments: list[Enrolment]
    readers: list[Reader]
    reads: list[Read]

    def qualities(self) -> dict[Enrolment, ReaderQuality]:
        return dict(zip(self.enrolments, assess(self.readers, self.reads, self.design), strict=True))

    def first_reads(self, with_excluded: bool = False) -> list[Triple]:
        return first_reads(self.readers, self.reads, with_excluded)

    def agreement(self, with_excluded: bool = False) -> Agreement:
        """Its labels are choices, so "cannot tell" and "unusable" count as answers."""
        return agreement(self.first_reads(with_excluded))


def records(study: Study) -> Records:
    enrolments = list(Enrolment.objects.filter(study=study).select_related("reader"))
    skipped = Lease.objects.filter(item__study=study, skipped=True)
    skips = Counter(skipped.values_list("reader", "item__purpose", "attempt"))
    reads = _reads(study, {each.reader_id: each.pseudonym for each in enrolments})
    return Records(study.design, enrolments, [_reader(each, skips) for each in enrolments], reads)


def _reader(enrolment: Enrolment, skips: Counter[tuple[int, str, int]]) -> Reader:
    return Reader(
        pseudonym=enrolment.pseudonym,
        excluded=enrolment.excluded,
        qualified=enrolment.qualified,
        adjudicator=enrolment.adjudicator,
        skips=sum(skips[enrolment.reader_id, purpose, 1] for purpose in (Purpose.QUESTION, Purpose.CONTROL)),
        attempt=enrolment.attempt,
        training_skips=skips[enrolment.reader_id, Purpose.TRAINING, enrolment.attempt],
    )


def _reads(study: Study, pseudonyms: Mapping[int, str]) -> list[Read]:
    columns = "item__key", "reader", "answer", "unusable", "item__purpose", "round", "item__expected"
    rows = (
        Judgment.objects.filter(item__study=study)
        .order_by("pk")
        .values_list(*columns, "time_taken", "blind", "attempt")
    )
    return [
        Read(
            item=key,
            reader=pseudonyms[reader],
            choice=from_columns(answer, unusable),
            purpose=purpose,
            round=round_,
            expected=expected,
            seconds=None if taken is None else taken.total_seconds(),
            blind=blind,
            attempt=attempt,
        )
        for key, reader, answer, unusable, purpose, round_, expected, taken, blind, attempt in rows
        if reader in pseudonyms  # someone may have joined and answered since the enrolments were read
    ]
