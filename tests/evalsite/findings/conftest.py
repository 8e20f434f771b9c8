import pytest

from adjudication import adjudicating, answers, leases, managing
from evalsite.campaigns import members
from evalsite.campaigns.models import Role
from tests.evalsite.pages.conftest import auditor, evaluator, outsider, reader  # noqa: F401
from tests.support import campaigns as bars
from tests.support.readers import LABEL, enlist, read_all, read_one, script

HOSTILE = '=HYPERLINK("x"),+1;-2\t<script>alert(1)</script> {{ 7 }} é\n@next'
CASES = [(bars.ACROSS, brightness / 10, bars.ACROSS) for brightness in range(10, 2, -1)]
CLASSES = ["<b>across</b>", "=down", "blank"]


def launched(by, cases=4, **validity):
    """Each case is contested, with two witnesses. The data has one more example, to show in the instructions."""
    validity = {"sampled_cases": 0, "controls": 0, **validity}
    data = {"classes": CLASSES, "cases": f"0:{cases}"}
    return bars.finish(
        bars.launch(by, bars.ROTATION_THREAT, CASES[: cases + 1], validity=validity, data=data)
    )


@pytest.fixture
def eventful(evaluator, auditor, reader):  # noqa: F811
    """Case 0 is broken by a ruling and 1 by agreement; 2 is dismissed; 3 is open, as its original is misread."""
    examples = [{"case": 4, "note": HOSTILE}]
    texts = {"instructions": HOSTILE, "expertise": f"A year of reading bars. {HOSTILE}"}
    campaign = launched(evaluator.user, disagreement="majority", examples=examples, **texts)
    study, (careless, *team) = campaign.study, enlist(campaign, 7)
    (adjudicator,) = enlist(campaign, 1, "umpire", Role.ADJUDICATOR)
    members.grant(campaign, auditor.user, Role.AUDITOR, None)
    members.grant(campaign, reader.user, Role.READER, None)
    read_all(campaign, [careless], script(candidates=bars.BLANK))
    managing.exclude(study, careless, evaluator.user, HOSTILE)
    originals = lambda case: bars.BLANK if case.index == 3 else LABEL  # noqa: E731
    for first, person in zip([LABEL, bars.DOWN], team, strict=False):
        for _ in range(4):
            read_one(campaign, person, script(_by_case(first, LABEL, bars.DOWN, bars.DOWN), originals))
    managing.revise(study, evaluator.user, "Look twice.")
    lease = leases.next_lease(study, adjudicator)
    answers.record_answer(lease, bars.DOWN, comment=HOSTILE)
    adjudicating.resolve(lease, bars.ACROSS, HOSTILE)
    read_all(campaign, team, script(bars.DOWN, originals))
    return campaign


def _by_case(*choices):
    return lambda candidate: choices[candidate.case.index]
