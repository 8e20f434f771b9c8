"""Counts of a study's reads, and their alpha, for pages that are polled.

Judgments are only ever added, so each process keeps them as a table of small numbers and fetches only the new ones.
"""

from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import BooleanField, Case, ExpressionWrapper, IntegerField, Q, QuerySet, When
from django.db.models.functions import Coalesce
from scipy.sparse import csr_array

from adjudication.agreement import Undefined, coefficients
from adjudication.models import Judgment, Purpose, Round, Study

CANNOT_TELL, UNUSABLE = -1, -2
FLAGS = {
    "counts": ~Q(item__purpose=Purpose.TRAINING) & ~Q(round=Round.SURPLUS),
    "is_first": Q(item__purpose=Purpose.QUESTION, round=Round.FIRST),
    "is_marked": Q(item__purpose=Purpose.CONTROL, item__expected__isnull=False),
    "not_blind": Q(blind=False, elsewhere=False),
    "is_reused": ~Q(reused=""),
}
READ = np.dtype(
    [(name, np.int64) for name in ("pk", "item", "reader", "edition", "answer_code")]
    + [(name, bool) for name in ("elsewhere", *FLAGS)]
)


@dataclass
class _Kept:
    reads: tuple[np.ndarray, datetime | None] = field(default_factory=lambda: (np.empty(0, READ), None))
    """With the time of the last. They are replaced together, since threads share them."""


def counts_of(study: Study) -> dict[str, Any]:
    """The fields of `Conduct` that come from judgments."""
    reads, excluded = (
        _all_reads(study),
        study.enrolments.filter(excluded=True).values_list("reader", flat=True),
    )
    reads = reads[reads["counts"] & ~np.isin(reads["reader"], list(excluded))]
    readers = reads["reader"]
    return {
        "reads": len(reads),
        "readers": len(np.unique(readers)),
        "not_blind": int(reads["not_blind"].sum()),
        "not_blind_readers": len(np.unique(readers[reads["not_blind"]])),
        "elsewhere": int(reads["elsewhere"].sum()),
        "elsewhere_readers": len(np.unique(readers[reads["elsewhere"]])),
        "reused": int(reads["is_reused"].sum()),
        "control_reads": int(reads["is_marked"].sum()),
        "editions_read_under": len(np.unique(reads["edition"])),
        **_alpha(reads[reads["is_first"]]),
    }


@lru_cache(maxsize=8)
def _kept(token: str) -> _Kept:
    return _Kept()


def _all_reads(study: Study) -> np.ndarray:
    """Transactions can commit out of order, so the count is checked, and a miss means fetching everything."""
    kept, judgments = _kept(study.token), Judgment.objects.filter(item__study=study)
    reads, last_created = kept.reads
    if len(reads) and _created(reads) == last_created:
        reads = np.concatenate([reads, _fetch(judgments.filter(pk__gt=reads["pk"][-1]))])
    else:
        reads = reads[:0]
    if not len(reads) or len(reads) != judgments.filter(pk__lte=reads["pk"][-1]).count():
        reads = _fetch(judgments)
    kept.reads = reads, _created(reads) if len(reads) else None
    return reads


def _created(reads: np.ndarray) -> datetime | None:
    return Judgment.objects.filter(pk=reads["pk"][-1]).values_list("created", flat=True).first()


def _fetch(judgments: QuerySet[Judgment]) -> np.ndarray:
    rows = judgments.order_by().annotate(
        answer_code=Coalesce(
            "answer",
            Case(When(unusable=True, then=UNUSABLE), default=CANNOT_TELL),
            output_field=IntegerField(),
        ),
        **{name: ExpressionWrapper(test, BooleanField()) for name, test in FLAGS.items()},
    )
    reads = np.fromiter(rows.values_list(*READ.names or ()).iterator(), READ)
    return reads[np.argsort(reads["pk"])]


def _alpha(first: np.ndarray) -> dict[str, Any]:
    if not len(first):
        return {"alpha": None, "alpha_reason": Undefined.NO_READS}
    items, choices = (np.unique(first[name], return_inverse=True)[1] for name in ("item", "answer_code"))
    counts = csr_array((np.ones(len(first)), (items, choices)))
    shared = counts[counts.sum(axis=1) > 1]
    if np.count_nonzero(shared.sum(axis=0)) < 2:
        return {
            "alpha": None,
            "alpha_reason": Undefined.ONE_LABEL if shared.shape[0] else Undefined.NO_SHARED_ITEMS,
        }
    return {"alpha": coefficients.nominal_alpha(shared)(np.ones(shared.shape[0])), "alpha_reason": None}
