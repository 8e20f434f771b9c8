"""How a study has gone so far, in counts that are cheap enough for a page that is polled."""

from django.db.models import Count, Exists, OuterRef, Q

from adjudication.models import Study
from evalsite.campaigns.figures.study.reads import counts_of
from evalsite.campaigns.models import Awaits, Campaign, Candidate, Frame, ReadAs
from evalsite.campaigns.words.cautions import Conduct
from solver.encoding import Encoding
from solver.states import State, Validity

DOUBTED = ReadAs.OTHER, ReadAs.UNUSABLE, ReadAs.UNCERTAIN


def conduct_of(campaign: Campaign, study: Study) -> Conduct:
    return Conduct(
        **counts_of(study),
        not_human_imports=study.imports.filter(human=False).count(),
        excluded=study.enrolments.filter(excluded=True).count(),
        amendments=study.events.filter(amendment=True).count(),
        disputed=study.items.filter(disputed=True).count(),
        adjudicators=study.enrolments.filter(adjudicator=True, active=True, excluded=False).count(),
        **campaign.cases.aggregate(
            doubted_originals=Count("pk", filter=Q(read_as__in=DOUBTED)),
            misread=Count("pk", filter=Q(awaits=Awaits.MISREAD)),
        ),
        pictures_not_failing=_pictures_not_failing(campaign),
        has_items=study.items.exists(),
        has_frame=Frame.objects.filter(campaign=campaign).exists(),
        locked=study.locked,
    )


def _pictures_not_failing(campaign: Campaign) -> int:
    if campaign.protocol.threat.encoding is not Encoding.FLOAT32:
        return 0
    valid = Candidate.objects.filter(case=OuterRef("pk"), failing=True, assessment__validity=Validity.VALID)
    shown = Exists(valid.filter(fails_as_shown=False)), ~Exists(valid.filter(fails_as_shown=True))
    return campaign.cases.filter(*shown, state=State.BROKEN).count()
