"""What readers wrote beside their answers and their skips."""

from dataclasses import dataclass
from datetime import datetime

from django.core.paginator import Page, Paginator
from django.db.models import Value

from adjudication.models import Enrolment, Judgment, Lease, Study
from evalsite.campaigns.models import Case
from evalsite.campaigns.states import item_keys

PAGE_SIZE = 20


@dataclass(frozen=True)
class Comment:
    enrolment: Enrolment
    text: str
    when: datetime
    is_skip: bool
    purpose: str
    case: Case | None
    """None for a control or a training item."""


def page_of(study: Study, number: str | None) -> Page:
    """Newest first."""
    columns = "reader", "comment", "item__key", "item__purpose"
    answers = Judgment.objects.filter(item__study=study).exclude(comment="")
    skips = Lease.objects.filter(item__study=study, skipped=True).exclude(comment="")
    rows = answers.values_list(*columns, "created", Value(False)).union(
        skips.values_list(*columns, "served", Value(True)), all=True
    )
    page = Paginator(rows.order_by("-created"), PAGE_SIZE).get_page(number)
    enrolments = {each.reader_id: each for each in study.enrolments.select_related("reader__outsider")}
    comments = [
        Comment(enrolments[reader], text, when, is_skip, purpose, _case_of(key))
        for reader, text, key, purpose, when, is_skip in page
    ]
    return Page(comments, page.number, page.paginator)


def _case_of(key: str) -> Case | None:
    return Case.objects.filter(pk__in=item_keys.cases_behind([key])).first()
