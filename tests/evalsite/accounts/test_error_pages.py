from django.test import Client
from django.urls import reverse
from django.views.defaults import permission_denied, server_error


def test_refusals_are_styled_and_say_what_to_do(client, db):
    responses = {
        "no such page": client.get("/nowhere/"),
        "COUNTERPROOF_URL": client.get("/", headers={"host": "example.invalid"}),
        "form has expired": Client(enforce_csrf_checks=True).post(reverse("accounts:sign-in")),
    }
    assert [response.status_code for response in responses.values()] == [404, 400, 403]
    for advice, response in responses.items():
        assert advice in response.text and "counterproof.css" in response.text


def test_the_last_resort_pages_need_no_database(rf):
    assert "went wrong" in server_error(rf.get("/")).text
    assert "does not allow" in permission_denied(rf.get("/"), Exception()).text
