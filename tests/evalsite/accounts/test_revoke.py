from django.urls import reverse

from evalsite.accounts.invitations import invite


def test_a_revoked_link_stops_working(admin_client, admin_user, client):
    invitation, path = invite(admin_user)
    url = reverse("accounts:revoke", args=[invitation.pk])
    assert "is revoked" in admin_client.post(url, follow=True).text
    assert client.get(path).status_code == 404
    assert "had already been" in admin_client.post(url, follow=True).text


def test_only_an_administrators_post_revokes(admin_client, admin_user, client, member):
    invitation, path = invite(admin_user)
    url = reverse("accounts:revoke", args=[invitation.pk])
    assert admin_client.get(url).status_code == 405
    assert client.post(url).status_code == 302
    client.force_login(member)
    assert client.post(url).status_code == 404
    assert client.get(path).status_code == 200
