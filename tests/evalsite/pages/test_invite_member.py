import re

from django.contrib.auth.models import User

from adjudication import studies
from evalsite.accounts import invitations
from evalsite.accounts.models import Invitation
from tests.evalsite.pages.looking import url, words

FORM = {"invite-role": "reader", "invite-note": "Second reader"}


def test_the_link_is_shown_once_and_carries_the_role(rotated, administrator):
    response = administrator.post(url("invite", rotated), FORM)
    token = re.search(r'value="http://testserver/join/([^/]+)/"', response.text)[1]
    assert "no-store" in response["Cache-Control"]
    later = administrator.get(url("people", rotated))
    assert "Second reader Reader Invited" in words(later)
    assert token not in later.text

    newcomer = User(username="the-newcomer")
    assert invitations.accept(invitations.find(token), newcomer)
    assert list(studies.studies_of(newcomer)) == [rotated.study]
    assert "Invited" not in words(administrator.get(url("people", rotated)))


def test_only_an_administrator_invites(running, evaluator, auditor, reader, outsider):
    assert "Create invitation link" not in words(evaluator.get(url("people", running)))
    for client in (evaluator, auditor, reader, outsider):
        assert client.post(url("invite", running), FORM).status_code == 404
    assert not Invitation.objects.exists()


def test_a_link_can_make_an_adjudicator(rotated, administrator):
    response = administrator.post(url("invite", rotated), {"invite-role": "adjudicator"})
    token = re.search(r'value="http://testserver/join/([^/]+)/"', response.text)[1]
    newcomer = User(username="the-newcomer")
    assert invitations.accept(invitations.find(token), newcomer)
    assert rotated.study.enrolments.get(reader=newcomer).adjudicator
