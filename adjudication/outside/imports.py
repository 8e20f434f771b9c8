"""Taking in a file of answers: all of it, or none."""

from collections import defaultdict

from django.contrib.auth.models import User
from django.db import transaction

from adjudication import answers, events, locks
from adjudication.choices import to_columns
from adjudication.design import Mode
from adjudication.models import VOTES, Judgment, Purpose, Study
from adjudication.models.outside import Import, ImportedRow, Origin
from adjudication.outside import checking, people
from adjudication.outside.checking import Checked
from adjudication.outside.errors import Refused
from adjudication.outside.fates import Fate
from adjudication.outside.rows import Upload

Accounts = dict[str, User]
"""By the rater's name. A script or a model has none, so it can make no judgment."""


@transaction.atomic
def take(study: Study, upload: Upload, by: User, *, human: bool, site: str = "") -> tuple[Import, bool]:
    """The import, and whether it is new. Where an item has fewer seats than answers, the earlier rows get them."""
    locks.lock_study(study)
    if earlier := _earlier(study, upload, human):
        return earlier, False
    if study.locked:
        raise Refused("The study is locked. Unlock it first, with a reason; the import is then an amendment.")
    checked = checking.check(study, upload.rows, human=human, site=site)
    raters = dict.fromkeys(each.rater for each in checked if human and not each.no_judgment)
    accounts = {name: people.account_for(Origin.ELSEWHERE, name) for name in raters}
    batch = _create(study, upload, human)
    _log(batch, _store(batch, checked, accounts), accounts, by)
    return batch, True


def _earlier(study: Study, upload: Upload, human: bool) -> Import | None:
    earlier = study.imports.filter(sha256=upload.sha256).first()
    if earlier and earlier.human != human:
        makers = "people" if earlier.human else "a script or a model"
        raise Refused(f"It was import {earlier.number}, whose labels were declared as made by {makers}.")
    return earlier


def _create(study: Study, upload: Upload, human: bool) -> Import:
    number = study.imports.count() + 1
    return study.imports.create(
        number=number, file_name=upload.name, sha256=upload.sha256, human=human, blank=upload.blank
    )


def _store(batch: Import, checked: list[Checked], accounts: Accounts) -> list[ImportedRow]:
    seen = _sightings(batch.study, checked, accounts)
    return ImportedRow.objects.bulk_create(
        ImportedRow(
            batch=batch,
            place=each.row.place[:60],
            task=each.task,
            rater=each.rater,
            mark=each.row.mark,
            **to_columns(each.choice),
            fate=each.no_judgment or _judge(batch.study, each, accounts.get(each.rater)),
            saw_sibling=len(seen[each.rater, each.task.item.source]) > 1,
        )
        for each in checked
    )


def _sightings(study: Study, checked: list[Checked], accounts: Accounts) -> dict[tuple[str, str], set[int]]:
    """The items that each rater has seen of each source, in any study. A skipped task was seen too."""
    seen: dict[tuple[str, str], set[int]] = defaultdict(set)
    if study.mode == Mode.BLIND:
        earlier = ImportedRow.objects.filter(batch__human=True, rater__in=accounts)
        now = [
            (each.rater, each.task.item.source, each.task.item_id)
            for each in checked
            if each.rater in accounts
        ]
        for rater, source, item in [*earlier.values_list("rater", "task__item__source", "task__item"), *now]:
            seen[rater, source].add(item)
    return seen


def _judge(study: Study, checked: Checked, reader: User | None) -> Fate:
    item, row = checked.task.item, checked.row
    if reader is None:
        return Fate.NOT_HUMAN
    if item.judgments.filter(reader=reader).exists():
        return Fate.REPEATED
    item.study, edition = study, checked.task.export.edition.number
    return _fate_of(
        answers.record_elsewhere(
            item, reader, checked.choice, comment=row.comment, seconds=row.seconds, edition=edition
        )
    )


def _fate_of(judgment: Judgment) -> Fate:
    if judgment.item.purpose != Purpose.QUESTION:
        return Fate.CONTROL
    if judgment.round in VOTES:
        return Fate.COUNTED
    excluded = judgment.reader.enrolments.filter(study=judgment.item.study_id, excluded=True).exists()
    return Fate.EXCLUDED if excluded else Fate.SURPLUS


def _log(batch: Import, rows: list[ImportedRow], accounts: Accounts, by: User) -> None:
    enrolments = batch.study.enrolments.filter(reader__in=accounts.values())
    flagged = {accounts[row.rater].pk for row in rows if row.saw_sibling}
    events.record(
        batch.study,
        "import",
        by,
        number=batch.number,
        sha256=batch.sha256,
        human=batch.human,
        rows=len(rows) + batch.blank,
        counted=sum(row.fate == Fate.COUNTED for row in rows),
        raters=[enrolment.pseudonym for enrolment in enrolments],
        saw_siblings=[enrolment.pseudonym for enrolment in enrolments if enrolment.reader_id in flagged],
    )
