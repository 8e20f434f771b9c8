import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from adjudication import leases
from adjudication.models import Judgment
from evalsite.accounts import invitations, passwords, standing
from evalsite.accounts.sign_in_links import sign_in_path
from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.audit.bundles.importing.arrival import import_bundle
from evalsite.campaigns import members
from evalsite.campaigns.models import Role
from evalsite.keeping import archiving
from solver.errors import InputError
from tests.adjudication.threads import all_at_once
from tests.support import bundles, campaigns, readers

NEW = {"new_password1": "another passphrase", "new_password2": "another passphrase"}


def act(client, name, user):
    return client.post(reverse(f"accounts:{name}", args=[user.pk]), follow=True)


def administrators():
    return set(User.objects.filter(is_superuser=True, is_active=True))


def test_nothing_from_before_a_removal_works_again_after_reinstatement(admin_client, client, member):
    client.force_login(member)
    (asleep := Client()).force_login(member)
    links = [sign_in_path(member), passwords.reset_path(member, None)]
    assert "1 removed" in act(admin_client, "remove", member).text
    assert get_user(client).is_anonymous
    assert "Reinstate them first" in act(admin_client, "promote", member).text

    fresh = act(admin_client, "reinstate", member).context["link"]
    assert get_user(asleep).is_anonymous
    assert [Client().get(link).status_code for link in links] == [404, 404]
    assert not client.login(username="reader1", password="a long passphrase")
    assert act(admin_client, "reinstate", member).context["link"] is None
    client.post(fresh, NEW)
    assert get_user(client) == member


def test_a_removed_reader_hands_back_their_item_and_leaves_their_judgments(
    admin_client, admin_user, member, tmp_path
):
    campaign = campaigns.rotation_campaign(member, reads=1)
    members.grant(campaign, member, Role.READER, None)
    (other,) = readers.enlist(campaign, 1)
    campaign.study.enrolments.update(briefed=1)
    readers.read_one(campaign, member, campaigns.ACROSS)
    held = leases.next_lease(campaign.study, member).item
    entries = list(campaign.log.values())

    act(admin_client, "remove", member)
    assert list(campaign.log.values())[: len(entries)] == entries
    added = campaign.log.all()[len(entries) :]
    assert [(each.event, each.actor, each.facts["role"]) for each in added] == [
        ("revoke", "admin", "evaluator"),
        ("revoke", "admin", "reader"),
    ]
    assert Judgment.objects.filter(reader=member).count() == 1
    assert held in list(iter(lambda: readers.read_one(campaign, other, campaigns.DOWN), None))
    write_bundle(campaign, tmp_path / "bundle")
    assert bundles.faults_in(tmp_path / "bundle") == []
    assert not any(b"reader1" in content for content in bundles.files_in(tmp_path / "bundle").values())


def change_password(user):
    user.set_password("another passphrase")
    passwords.save(user)


ENDINGS = {
    "removal": lambda user: standing.remove(user, User.objects.get(is_superuser=True)),
    "deactivation alone": lambda user: User.objects.filter(pk=user.pk).update(is_active=False),
    "a new password": change_password,
    "expiry": lambda user: Session.objects.update(expire_date=timezone.now()),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_reader_in_the_middle_of_an_item_is_stopped_at_the_next_request(client, admin_user, member, ending):
    """Readers' requests find the session and the user by a quicker way than Django's own."""
    campaign = campaigns.rotation_campaign(admin_user)
    members.grant(campaign, member, Role.READER, None)
    campaign.study.enrolments.update(briefed=1)
    client.force_login(member)
    next_url, fields = reverse("adjudication:next", args=[campaign.study.token]), {"edition": 1, "seconds": 2}
    first = client.post(next_url).json()["item"]
    assert not client.post(first["answerUrl"], fields | {"answer": 0}).json()["late"]
    held = client.post(next_url).json()["item"]
    assert client.get(held["stimulusUrl"]).status_code == 200

    ENDINGS[ending](member)
    replies = [
        client.post(held["answerUrl"], fields | {"answer": 1}),
        client.get(held["stimulusUrl"]),
        client.post(next_url),
    ]
    assert all(reply.url.startswith(reverse("accounts:sign-in")) for reply in replies)
    assert [each.choice for each in Judgment.objects.filter(reader=member)] == [0]


def test_an_archived_campaign_stops_neither_a_removal_nor_an_invitation(admin_client, admin_user, member):
    campaign = campaigns.rotation_campaign(admin_user)
    members.grant(campaign, member, Role.READER, None)
    readers.read_one(campaign, member, campaigns.ACROSS)
    assert leases.next_lease(campaign.study, member)
    link = members.invite(campaign, Role.READER, admin_user)
    archiving.archive(campaign, admin_user)

    assert "1 removed" in act(admin_client, "remove", member).text
    fields = {"username": "reader2", "password1": "a long passphrase", "password2": "a long passphrase"}
    assert Client().post(link, fields).url == reverse("adjudication:read", args=[campaign.study.token])
    assert [each.user.username for each in campaign.memberships.filter(role=Role.READER)] == ["reader2"]
    assert Judgment.objects.filter(reader=member).count() == 1


@pytest.mark.parametrize("ending", ["demote", "remove"])
def test_an_administrators_links_end_with_the_role(admin_client, admin_user, member, ending):
    act(admin_client, "promote", member)
    assert administrators() == {admin_user, member}
    member.refresh_from_db()
    links = [invitations.invite(member, admin=True)[1], passwords.reset_path(admin_user, member)]
    act(admin_client, ending, member)
    assert administrators() == {admin_user}
    late = [
        invitations.invite(member)[1],
        passwords.reset_path(User.objects.create(username="third"), member),
    ]
    assert [Client().get(link).status_code for link in late] == [404, 404]
    User.objects.update(is_superuser=True, is_active=True)
    assert [Client().get(link).status_code for link in links] == [404, 404]


@pytest.mark.parametrize("ending", ["demote", "remove"])
def test_the_last_administrator_stays_until_there_is_another(admin_client, admin_user, member, ending):
    campaign = campaigns.make_draft(admin_user)
    assert "Make someone else one first" in act(admin_client, ending, admin_user).text
    assert administrators() == {admin_user} and campaign.memberships.exists()
    standing.promote(member)
    assert act(admin_client, ending, admin_user).status_code == 200
    assert administrators() == {member}


@pytest.mark.django_db(transaction=True)
def test_administrators_who_remove_each_other_at_once_leave_one():
    everyone = [User.objects.create(username=f"admin{number}", is_superuser=True) for number in range(4)]

    def remove(number):
        try:
            standing.remove(everyone[number], by=everyone[number - 1])
        except InputError:
            return everyone[number]

    assert list(filter(None, all_at_once(remove, range(4)))) == list(administrators())
    assert len(administrators()) == 1


def test_an_imported_campaigns_auditor_can_be_removed(admin_client, admin_user, client, member, tmp_path):
    write_bundle(campaigns.linf_campaign(admin_user, cases=campaigns.LINF_CASES[:1]), tmp_path / "bundle")
    copy = import_bundle(tmp_path / "bundle", member)
    client.force_login(member)
    path = reverse("campaigns:unshare-imported", args=[copy.pk, copy.memberships.get().pk])
    assert path in client.get(reverse("campaigns:bundle", args=[copy.pk])).text
    admin_client.post(path)
    assert client.get(copy.get_absolute_url()).status_code == 404
