import pytest
from django.contrib.auth.models import User

from evalsite.campaigns import lifecycle
from tests.support import campaigns


@pytest.fixture(autouse=True)
def no_broker(monkeypatch):
    monkeypatch.setattr(lifecycle, "wake_workers", lambda: None)


@pytest.fixture
def evaluator(db, client):
    """Signed in on `client`."""
    user = User.objects.create_user("evaluator")
    client.force_login(user)
    return user


@pytest.fixture
def draft(evaluator):
    return campaigns.make_draft(evaluator)


@pytest.fixture
def become(client):
    """Signs `client` in as a new user with this role in the campaign. An outsider has none."""

    def sign_in(role, campaign):
        user = User.objects.create_user(role)
        if role != "outsider":
            campaign.memberships.create(user=user, role=role)
        client.force_login(user)
        return user

    return sign_in
