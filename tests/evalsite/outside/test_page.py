import json

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from adjudication.models.outside import Task
from adjudication.outside import panels
from evalsite.campaigns.models import Case, Role
from tests.support import campaigns as bars
from tests.support import readers
from tests.support.elsewhere import annotated, table, unzip


@pytest.fixture
def campaign(admin_user):
    return bars.rotation_campaign(admin_user, name="MARKER")


def url(campaign, name, *arguments):
    return reverse(f"campaigns:study-{name}", args=[campaign.pk, *arguments])


def upload(client, campaign, content, made_by="people"):
    fields = {"file": SimpleUploadedFile("<answers>.json", content), "made_by": made_by}
    return client.post(url(campaign, "import"), fields, follow=True)


def states(campaign):
    return [case.state for case in campaign.cases.order_by("index")]


def true_label(token):
    subject = readers.subject_of(Task.objects.get(token=token).item)
    return bars.CLASSES[(subject if isinstance(subject, Case) else subject.case).label]


def test_export_annotate_import_breaks_the_cases(campaign, admin_client):
    admin_client.post(url(campaign, "export"))
    download = admin_client.get(url(campaign, "tasks", 1))
    content = download.getvalue()
    assert b"MARKER" not in content and "MARKER" not in download["Content-Disposition"].upper()

    by_script = json.dumps(annotated(unzip(content), true_label, ["bot1", "bot2"]), indent=1).encode()
    assert (
        "so they settle nothing"
        in upload(admin_client, campaign, by_script.replace(b"2025", b"2024"), "script").text
    )
    assert states(campaign) == bars.ROTATION_STATES

    answers = json.dumps(annotated(unzip(content), true_label, [1, 2])).encode()
    assert "4 of the 4 rows in &lt;answers&gt;.json counted" in upload(admin_client, campaign, answers).text
    assert states(campaign) == ["broken", "broken", "clean_failure"]
    assert "Nothing has changed" in upload(admin_client, campaign, answers).text
    assert admin_client.get(url(campaign, "receipt-rows", 2)).text.count("Counted as a read") == 4
    refused = upload(admin_client, campaign, table(("<nope>", "one", "across"))).text
    assert "Nothing was imported" in refused and "Line 2 has the task &quot;&lt;nope&gt;" in refused


def test_only_an_evaluator_can_do_any_of_it(campaign, admin_client):
    same = {"completion_code": "DONE", "fallback_code": "DONE"}
    assert "Use another code" in admin_client.post(url(campaign, "panel"), same).text
    page = admin_client.post(
        url(campaign, "panel"), {"completion_code": "DONE", "prolific": "on"}, follow=True
    )
    assert "?PROLIFIC_PID={{%PROLIFIC_PID%}}&amp;STUDY_ID=" in page.text
    admin_client.post(url(campaign, "export"))
    upload(admin_client, campaign, table((Task.objects.first().token, "one", "across")))
    participant = Client()
    participant.post(panels.link_to(campaign.study.panel), {"participant": "p1"})

    gets = [url(campaign, "outside"), url(campaign, "participants")]
    gets += [url(campaign, name, 1) for name in ("tasks", "receipt", "receipt-rows")]
    posts = [url(campaign, name) for name in ("panel", "panel-link", "export", "import")]
    assert {admin_client.get(address).status_code for address in gets} == {200}
    others = [readers.enlist(campaign, 1, role.value, role)[0] for role in (Role.AUDITOR, Role.READER)]
    for client in [participant, *map(signed_in, [*others, User.objects.create_user("stranger")])]:
        assert {client.get(address).status_code for address in gets} == {404}
        assert {client.post(address).status_code for address in posts} == {404}


def signed_in(user):
    (client := Client()).force_login(user)
    return client
