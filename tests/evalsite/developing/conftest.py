import pytest

from tests.support import campaigns
from tests.support.campaigns import ACROSS, DOWN, LINF_CASES

# After the six held-out cases. At 0.1, a bar is breakable when its brightness is under 0.2.
DEVELOPMENT = [(ACROSS, 0.9, ACROSS), (DOWN, 0.14, DOWN), (DOWN, 0.5, DOWN)]


@pytest.fixture
def owner(django_user_model):
    return django_user_model.objects.create_user("owner")


@pytest.fixture
def outsider(django_user_model):
    return django_user_model.objects.create_user("outsider")


@pytest.fixture
def make_draft(owner):
    def make(cases=LINF_CASES + DEVELOPMENT, by=owner, selection=None, **sections):
        data = {"development": "6:"} if selection is None else selection
        return campaigns.make_draft(by, cases=cases, data=data, **sections)

    return make


@pytest.fixture
def draft(make_draft):
    return make_draft(search={"time_limit": 7})
