import pytest
from django.contrib.auth.models import User

from evalsite.campaigns import members
from evalsite.campaigns.models import Role
from evalsite.workers import performing
from tests.support import campaigns as bars


@pytest.fixture
def run(admin_user):
    """Finishes a campaign on the bars, in which a lone reader may judge everything."""

    def finish(threat=bars.ROTATION_THREAT, cases=bars.ROTATION_CASES[:1], validity=(), **sections):
        performing._cached_plan.cache_clear()  # an earlier test's plan would bring that test's rule
        validity = {"reads": 1, "sampled_cases": 0, "controls": 0, **dict(validity)}
        campaign = bars.launch(admin_user, threat, cases, validity=validity, **sections)
        members.grant(campaign, User.objects.get_or_create(username="reader")[0], Role.READER, None)
        return bars.finish(campaign)

    return finish


@pytest.fixture
def read(db):
    """Gives one answer to all that readers are offered, and returns the first case."""

    def answer_all(campaign, answer):
        bars.judge_all(campaign, User.objects.get(username="reader"), answer)
        return campaign.cases.first()

    return answer_all
