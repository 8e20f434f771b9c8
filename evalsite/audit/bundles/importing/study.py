"""An imported campaign's study. Its readers are stand-ins, who cannot sign in and are on no list of people."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from itertools import count
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Model

from adjudication import consensus, seats
from adjudication.choices import Choice, Columns, check_choice, to_columns
from adjudication.design import MAX_SEATS
from adjudication.models import Item, Judgment, Lease, Purpose, Resolution, Round, Stimulus, Study
from adjudication.models.outside import Origin
from adjudication.outside.people import stand_in
from evalsite.audit.bundles.importing.cases import Keys
from evalsite.batching import batched
from evalsite.bundle_format import layout, records
from evalsite.bundle_format.cells import malformed
from evalsite.bundle_format.documents import StudyDescription
from evalsite.bundle_format.reader import Bundle
from evalsite.campaigns.models import Campaign, Frame
from evalsite.campaigns.transcribing.study_rows import HASHES, STIMULI_AT_ONCE
from solver.protocol import document_hash


@dataclass(frozen=True)
class Known:
    """The study's rows, by what the bundle calls them."""

    study: Study
    editions: dict[int, int]
    readers: dict[str, int]
    items: dict[str, Item]

    def answer(self, choice: Choice) -> Columns:
        check_choice(choice, self.study.classes)
        return to_columns(choice)


def restore(campaign: Campaign, bundle: Bundle, keys: Keys) -> None:
    assert bundle.study
    campaign.study = study = _study(bundle.study)
    campaign.save(update_fields=["study"])
    _stimuli(bundle)
    editions = dict(study.editions.values_list("number", "pk"))
    readers = {each.reader: _reader(campaign, study, each).pk for each in bundle.rows(layout.READERS)}
    known = Known(
        study, editions, readers, {each.item: _item(study, each, keys) for each in bundle.rows(layout.ITEMS)}
    )
    _save(known.items.values())
    _save(_judgment(known, each) for each in bundle.rows(layout.JUDGMENTS))
    _save(_resolution(known, each) for each in bundle.rows(layout.RESOLUTIONS))
    _save(_leases(known, bundle))
    _seat(study)
    for each in bundle.rows(layout.LABEL_FILES):
        study.imports.create(
            number=each.number, sha256=each.sha256, human=each.human, blank=each.blank, created=each.at
        )
    if bundle.frame is not None:
        _frame(campaign, bundle.frame)


def _save(rows: Iterable[Model]) -> None:
    for batch in batched(rows):
        type(batch[0])._default_manager.bulk_create(batch)


def _study(told: StudyDescription) -> Study:
    fields = told.model_dump(include={"title", "medium", "classes", "locked"})
    study = Study.objects.create(**fields, **asdict(told.design))
    for edition in told.editions:
        study.editions.create(**edition.model_dump(exclude={"sha256", "at"}), created=edition.at)
    for event in told.events:
        study.events.create(**event.model_dump(exclude={"at"}), created=event.at)
    return study


def _stimuli(bundle: Bundle) -> None:
    assert bundle.study
    shown = {each["stimulus"] for edition in bundle.study.editions for each in edition.examples}
    for item in bundle.rows(layout.ITEMS):
        shown |= {item.stimulus_sha256, item.reference_sha256 or item.stimulus_sha256}
    for batch in batched(sorted(shown), STIMULI_AT_ONCE):
        rows = [
            Stimulus(sha256, bundle.read(layout.stimulus_path(sha256, bundle.is_text))) for sha256 in batch
        ]
        Stimulus.objects.bulk_create(rows, ignore_conflicts=True)


def _reader(campaign: Campaign, study: Study, record: records.ReaderRecord) -> User:
    enrolment = study.enrolments.create(
        reader=stand_in(Origin(record.origin), f"{record.reader} of imported campaign {campaign.pk}"),
        number=int(record.reader.removeprefix("R")),
        briefed=record.edition_confirmed,
        attempt=record.training_attempt,
        **{
            name: getattr(record, name)
            for name in ("adjudicator", "qualified", "excluded", "active", "quota")
        },
    )
    return enrolment.reader


def _item(study: Study, record: records.ItemRecord, keys: Keys) -> Item:
    """A question's key is the id of its case or candidate, so it is never taken from the bundle."""
    purpose = Purpose(record.purpose)
    is_question = purpose is Purpose.QUESTION
    if not (record.item in keys if is_question else record.item.startswith(f"{purpose}-")):
        raise malformed(layout.ITEMS.path, f"{record.item!r} names no case and no candidate")
    check_choice(record.expected, study.classes)
    return Item(
        study=study,
        key=keys[record.item] if is_question else record.item,
        source=record.source_sha256,
        stimulus_id=record.stimulus_sha256,
        reference_id=record.reference_sha256 or None,
        **{
            name: getattr(record, name)
            for name in ("purpose", "expected", "artifact_sha256", "settled", "disputed")
        },
        seats=min(record.seats, MAX_SEATS),
    )


def _judgment(known: Known, record: records.JudgmentRecord) -> Judgment:
    same = "blind", "elsewhere", "comment", "mode", "instructions_sha256", *HASHES
    return Judgment(
        **{name: getattr(record, name) for name in same},
        **known.answer(record.choice),
        item=known.items[record.item],
        reader_id=known.readers[record.reader],
        edition_id=known.editions[record.edition],
        round=Round(record.round),
        attempt=record.training_attempt,
        time_taken=None if record.seconds is None else timedelta(seconds=record.seconds),
        reused=json.dumps(record.reused, sort_keys=True) if record.reused else "",
        created=record.at,
    )


def _resolution(known: Known, record: records.ResolutionRecord) -> Resolution:
    return Resolution(
        **known.answer(record.choice),
        item=known.items[record.item],
        basis=record.basis,
        by_id=known.readers[record.adjudicator] if record.adjudicator else None,
        reason=record.reason,
        created=record.at,
    )


def _leases(known: Known, bundle: Bundle) -> Iterator[Lease]:
    """The study's pages count what each reader was shown from these."""
    seen: set[tuple[str, str]] = set()

    def lease(name: str, reader: str, at: datetime, **facts: Any) -> Lease:
        item, sightings = known.items[name], len(seen)
        seen.add((reader, item.source))
        facts |= {"source": item.source, "repeat": len(seen) == sightings, "served": at, "expires": at}
        return Lease(item=item, reader_id=known.readers[reader], **facts)

    answered = set()
    for each in bundle.rows(layout.JUDGMENTS):
        answered.add((each.item, each.reader, each.training_attempt))
        is_ruling = each.round == Round.ADJUDICATOR
        yield lease(
            each.item,
            each.reader,
            each.at,
            answered=True,
            attempt=each.training_attempt,
            adjudicating=is_ruling,
        )
    for skip in bundle.rows(layout.SKIPS):
        attempt = next(number for number in count(1) if (skip.item, skip.reader, number) not in answered)
        answered.add((skip.item, skip.reader, attempt))
        yield lease(skip.item, skip.reader, skip.at, skipped=True, attempt=attempt, comment=skip.comment)


def _seat(study: Study) -> None:
    begun = study.items.filter(purpose=Purpose.QUESTION, settled=False, judgments__isnull=False).distinct()
    for item in begun:
        seats.rearrange(item, [vote.reader_id for vote in consensus.votes_on(study, item)])


def _frame(campaign: Campaign, document: dict[str, Any]) -> None:
    Frame.objects.create(
        campaign=campaign,
        document_json=json.dumps(document),
        sha256=document_hash(document),
        created=campaign.log.get(event="frame").at,
        **{name: document[name] for name in ("cases", "standing", "unscored")},
        **{name: len(document[name]) for name in ("contested", "drawn")},
    )
