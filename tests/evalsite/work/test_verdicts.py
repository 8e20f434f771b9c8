import pytest
from django.contrib.auth.models import User

from adjudication import leases
from adjudication.answers import record_answer
from evalsite.campaigns import from_file, members
from evalsite.campaigns.models import Candidate, Role
from evalsite.workers import runner

ROTATION = 'family = "semantic"\ntransforms = [{ kind = "rotate", degrees = [-90, 90], grid = 3 }]'
KEPT, CHANGED, ANOTHER, CANNOT_TELL = 0, 1, 2, None
DISMISSED = [CHANGED, CHANGED, KEPT, KEPT]
"""Two reads of the witness, and two of its original."""


@pytest.fixture
def contested(db, problem, tmp_path):
    """Makes a campaign of one case that fails on both of its quarter turns, with six readers."""
    turns = [
        problem.scores(problem.images.swapaxes(2, 3)[..., ::-1]),
        problem.scores(problem.images.swapaxes(2, 3)[:, :, ::-1]),
    ]
    index = next(i for i in range(2, 40) if all(scores[i].argmax() != problem.labels[i] for scores in turns))

    def make(keep=10):
        file = problem.write(
            tmp_path, ROTATION, f"[search]\nkeep = {keep}\nsample = 0\n[validity]\ncontrols = 0"
        )
        file.write_text(file.read_text().replace("[threat]", f'cases = "{index}"\n[threat]'))
        campaign = from_file.start_or_resume(file)
        for number in range(6):
            members.grant(campaign, User.objects.create(username=f"reader{number}"), Role.READER, None)
        runner.drain("far:1")
        return campaign

    return make


def read(campaign, *answers):
    """Each answer comes from the next reader who has an item, and is given relative to the case's label."""
    label = campaign.cases.get().label
    for answer in answers:
        lease = next(filter(None, (leases.next_lease(campaign.study, user) for user in User.objects.all())))
        record_answer(lease, None if answer is None else (label + answer) % 4)
    case = campaign.cases.get()
    return case.state, case.failing_unjudged, campaign.study.items.count()


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([], ("contested", 2, 1)),
        ([KEPT], ("contested", 2, 1)),
        ([KEPT, KEPT], ("broken", 1, 2)),
        ([KEPT, CHANGED], ("contested", 2, 1)),
        ([KEPT, CHANGED, KEPT], ("broken", 1, 2)),
        ([KEPT, CHANGED, ANOTHER], ("contested", 1, 2)),
        ([CANNOT_TELL, CANNOT_TELL], ("contested", 1, 2)),
        (DISMISSED, ("contested", 1, 3)),
        ([*DISMISSED, ANOTHER, ANOTHER], ("unbroken", 0, 3)),
    ],
)
def test_verdicts_move_a_case(contested, answers, expected):
    assert read(contested(), *answers) == expected


def test_a_failure_that_was_never_saved_keeps_its_case_contested(contested):
    assert read(contested(keep=1), *DISMISSED) == ("contested", 1, 2)


def test_the_witness_of_a_broken_case_is_the_one_judged_valid(contested):
    campaign = contested()
    read(campaign, *DISMISSED, KEPT, KEPT)
    assert campaign.cases.get().witness == Candidate.objects.filter(failing=True).last()
