import pytest
from django.contrib.auth.models import User
from django.test import Client

from evalsite.campaigns import members
from evalsite.campaigns.models import Role
from tests.support import campaigns


def signed_in(username, **fields):
    client = Client()
    client.user = User.objects.create(username=username, **fields)
    client.force_login(client.user)
    return client


@pytest.fixture
def evaluator(db):
    return signed_in("the-evaluator")


@pytest.fixture
def auditor(db):
    return signed_in("the-auditor")


@pytest.fixture
def reader(db):
    return signed_in("the-reader")


@pytest.fixture
def outsider(db):
    return signed_in("the-outsider")


@pytest.fixture
def administrator(db):
    return signed_in("the-administrator", is_superuser=True)


@pytest.fixture
def staff(auditor, reader):
    def grant_roles(campaign):
        members.grant(campaign, auditor.user, Role.AUDITOR, None)
        members.grant(campaign, reader.user, Role.READER, None)
        return campaign

    return grant_roles


@pytest.fixture
def running(evaluator, staff):
    return staff(campaigns.launch(evaluator.user))


@pytest.fixture
def finished(running):
    return campaigns.finish(running)


@pytest.fixture
def rotated(evaluator, staff):
    """One read settles each item."""
    return staff(campaigns.rotation_campaign(evaluator.user, reads=1))
