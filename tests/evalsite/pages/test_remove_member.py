from adjudication import studies
from evalsite.campaigns import members
from evalsite.campaigns.models import Role
from tests.evalsite.pages.looking import url, words
from tests.support import campaigns


def removal(campaign, client):
    return url("remove-member", campaign, campaign.memberships.get(user=client.user).pk)


def test_a_removed_role_ends_access(rotated, evaluator, auditor, reader):
    evaluator.post(removal(rotated, auditor))
    evaluator.post(removal(rotated, reader))
    assert auditor.get(url("result", rotated)).status_code == 404
    assert not studies.studies_of(reader.user).exists()


def test_the_last_evaluator_stays(running, evaluator):
    assert "needs an evaluator" in words(evaluator.post(removal(running, evaluator), follow=True))
    assert running.memberships.filter(role=Role.EVALUATOR).count() == 1


def test_an_evaluator_may_leave_once_there_is_another(running, evaluator, outsider):
    members.grant(running, outsider.user, Role.EVALUATOR, None)
    assert evaluator.post(removal(running, evaluator)).url == "/"
    assert evaluator.get(url("result", running)).status_code == 404


def test_only_this_campaigns_evaluators_remove(running, auditor, reader, outsider):
    for client in (auditor, reader, outsider):
        assert client.post(removal(running, reader)).status_code == 404
    own, membership = campaigns.make_draft(outsider.user), running.memberships.get(user=reader.user)
    assert outsider.post(url("remove-member", own, membership.pk)).status_code == 404
    assert running.memberships.count() == 3
