from django.urls import reverse

from evalsite.artifacts import store
from evalsite.campaigns.models import Candidate
from tests.support.campaigns import linf_campaign


def test_a_live_part_sends_a_signed_out_page_to_sign_in_and_back(client, db):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/campaigns/3/"}
    response = client.get(reverse("campaigns:summary", args=[3]), headers=headers)
    assert response.status_code == 401
    assert response["HX-Redirect"] == reverse("accounts:sign-in") + "?next=/campaigns/3/"
    garbled = client.get(reverse("campaigns:summary", args=[3]), headers=headers | {"HX-Current-URL": "//["})
    assert garbled["HX-Redirect"] == reverse("accounts:sign-in") + "?next=/"


def test_downloading_a_lost_artifact_says_what_is_wrong(admin_client, admin_user):
    campaign, candidate = linf_campaign(admin_user), Candidate.objects.first()
    store.local_path(candidate.artifact_id).unlink()
    response = admin_client.get(reverse("campaigns:artifact", args=[campaign.pk, candidate.pk]))
    assert (response.status_code, b"Restore it from a backup" in response.content) == (500, True)
