"""A study's readers, as its page lists them."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import prefetch_related_objects

from adjudication import quality
from adjudication.agreement.readers import ReaderQuality
from adjudication.models import Enrolment, Study

ORIGINS = {"panel": "From a panel", "elsewhere": "Collected elsewhere"}


@dataclass(frozen=True)
class Row:
    enrolment: Enrolment
    quality: ReaderQuality
    is_veiled: bool
    """Watching their own figures move would tell a reader which items are controls, and what others said."""

    @property
    def marks(self) -> list[str]:
        enrolment, outsider = self.enrolment, getattr(self.enrolment.reader, "outsider", None)
        origin = ORIGINS.get(outsider.origin, "") if outsider else ""
        marks = {
            "Adjudicator": enrolment.adjudicator,
            origin: bool(origin),
            "Withdrawn": not enrolment.active and not origin,
            "Excluded": enrolment.excluded,
        }
        return [mark for mark, applies in marks.items() if applies]


def roster_of(study: Study, veiled: User | None) -> list[Row]:
    qualities = quality.records(study).qualities()
    prefetch_related_objects(list(qualities), "reader__outsider")
    return [Row(enrolment, figures, enrolment.reader == veiled) for enrolment, figures in qualities.items()]
