"""How a study has gone so far, in counts that are cheap enough for a page that is polled."""

from functools import lru_cache
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from adjudication.agreement import Alpha, agreement
from adjudication.choices import from_columns
from adjudication.models import Judgment, Purpose, Round, Study
from evalsite.campaigns.models import Awaits, Campaign, Candidate, Frame, ReadAs
from evalsite.campaigns.studying.findings.cautions import Conduct
from solver.states import State, Validity

DOUBTED = ReadAs.OTHER, ReadAs.UNUSABLE, ReadAs.UNCERTAIN


def conduct_of(campaign: Campaign, study: Study) -> Conduct:
    version = study.token, Judgment.objects.filter(item__study=study).count(), study.events.count()
    return Conduct(
        **_of_judgments(study, version),
        not_human_imports=study.imports.filter(human=False).count(),
        excluded=study.enrolments.filter(excluded=True).count(),
        amendments=study.events.filter(amendment=True).count(),
        disputed=study.items.filter(disputed=True).count(),
        adjudicators=study.enrolments.filter(adjudicator=True, active=True, excluded=False).count(),
        doubted_originals=campaign.cases.filter(read_as__in=DOUBTED).count(),
        misread=campaign.cases.filter(awaits=Awaits.MISREAD).count(),
        pictures_not_failing=_pictures_not_failing(campaign),
        has_items=study.items.exists(),
        has_frame=Frame.objects.filter(campaign=campaign).exists(),
        locked=study.locked,
    )


def _counting(study: Study) -> QuerySet[Judgment]:
    excluded = study.enrolments.filter(excluded=True).values("reader")
    left_out = Q(item__purpose=Purpose.TRAINING) | Q(round=Round.SURPLUS) | Q(reader__in=excluded)
    return Judgment.objects.filter(item__study=study).exclude(left_out)


def _pictures_not_failing(campaign: Campaign) -> int:
    valid = Candidate.objects.filter(case=OuterRef("pk"), failing=True, assessment__validity=Validity.VALID)
    shown = Exists(valid.filter(fails_as_shown=False)), ~Exists(valid.filter(fails_as_shown=True))
    return campaign.cases.filter(*shown, state=State.BROKEN).count()


@lru_cache(maxsize=32)
def _of_judgments(study: Study, version: tuple[str, int, int]) -> dict[str, Any]:
    """Judgments and events are only ever added, so their numbers tell whether this is still true."""
    here = Q(blind=False, elsewhere=False)
    reading = _counting(study).aggregate(
        reads=Count("pk"),
        readers=Count("reader", distinct=True),
        not_blind=Count("pk", filter=here),
        not_blind_readers=Count("reader", distinct=True, filter=here),
        elsewhere_reads=Count("pk", filter=Q(elsewhere=True)),
        elsewhere_readers=Count("reader", distinct=True, filter=Q(elsewhere=True)),
        control_reads=Count("pk", filter=Q(item__purpose=Purpose.CONTROL, item__expected__isnull=False)),
        editions_read_under=Count("edition", distinct=True),
    )
    alpha = _alpha(study)
    return {
        "elsewhere": reading.pop("elsewhere_reads"),
        **reading,
        "alpha": alpha.value,
        "alpha_reason": alpha.reason,
    }


def _alpha(study: Study) -> Alpha:
    first = _counting(study).filter(item__purpose=Purpose.QUESTION, round=Round.FIRST)
    rows = first.values_list("item", "reader", "answer", "unusable")
    return agreement(
        [(item, reader, from_columns(answer, unusable)) for item, reader, answer, unusable in rows]
    ).alpha
