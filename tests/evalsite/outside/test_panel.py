import csv
import re

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from adjudication import answers, briefing, studies, turns
from adjudication.models import Purpose
from adjudication.outside import panels, payroll, sheets
from adjudication.outside.completion import Completion, completion_for
from evalsite.accounts import team
from tests.adjudication.conftest import no_other_receivers  # noqa: F401
from tests.adjudication.reading import add, study_with

pytestmark = pytest.mark.django_db
PID = "5f3c0000aaaa1111bbbb2222"


@pytest.fixture
def open_panel(admin_user):
    def open_for(study=None, **terms):
        return panels.set_terms(study or study_with([], "abc"), panels.Terms("DONE", **terms), admin_user)

    return open_for


def link(panel, participant=PID):
    filled = panels.link_to(panel).replace("{{%PROLIFIC_PID%}}", participant)
    return filled.replace("{{%STUDY_ID%}}", "study1").replace("{{%SESSION_ID%}}", "session1")


def reading_page(panel):
    return reverse("adjudication:read", args=[panel.study.token])


def read_to_the_end(panel, participant=PID, answer=0):
    study, user = panel.study, panels.admit(panel, panels.Arrival(participant))
    briefing.confirm(study, user, 1)
    while lease := turns.next_turn(study, user).lease:
        answers.record_answer(lease, answer)
    return user


def routes(patterns, prefix="/"):
    for each in patterns:
        path = prefix + re.sub(r"<[^>]+>", "1", str(each.pattern))
        yield from (
            routes(each.url_patterns, path) if isinstance(each, URLResolver) else [(path, each.callback)]
        )


def test_only_a_post_admits_a_participant(open_panel, client, admin_user):
    panel = open_panel()
    assert PID in client.get(link(panel)).text
    assert (User.objects.count(), Session.objects.count()) == (1, 0)
    assert client.post(link(panel), follow=True).redirect_chain == [(reading_page(panel), 302)]
    participant = panel.participants.get()
    assert (participant.panel_study, participant.panel_session) == ("study1", "session1")
    assert not participant.enrolment.reader.has_usable_password()
    assert list(team.members()) == [admin_user]
    assert client.get(reverse("panel", args=[panel.study.token])).status_code == 404


def test_a_replaced_link_admits_nobody_and_those_inside_carry_on(open_panel, client, admin_user):
    panel = open_panel()
    old = link(panel)
    client.post(old)
    panels.replace_link(panel, admin_user)
    assert Client().post(old).status_code == 404
    assert client.get(reading_page(panel)).status_code == 200
    assert Client().post(link(panel)).url == reading_page(panel)
    assert panel.secret not in str(list(panel.study.events.values()))


@pytest.mark.parametrize(
    "query", ["", "?PROLIFIC_PID={{%PROLIFIC_PID%}}", "?participant=", "?participant=${id}"]
)
def test_a_missing_id_is_asked_for(open_panel, client, query):
    panel = open_panel()
    address = reverse("panel", args=[panel.secret]) + query
    assert 'name="participant"' in client.get(address).text
    assert "no spaces or brackets" in client.post(address, {"participant": "=1+1"}).text
    client.post(address, {"participant": " AB12 "})
    assert [entry.participant for entry in payroll.entries(panel.study)] == ["ab12"]


def test_a_participant_reaches_nothing_but_their_study(open_panel, client):
    client.post(link(open_panel()))
    guarded = [
        path for path, view in routes(get_resolver().url_patterns) if getattr(view, "login_required", True)
    ]
    assert {"/", "/account/"} < set(guarded)
    for path in guarded:
        assert "There is nothing for you here" in client.post(path).text, path
    assert client.get("/").status_code == 404


def test_an_id_and_one_link_open_no_other_study_and_no_members_account(open_panel, client):
    first, second = open_panel(), open_panel()
    Client().post(link(second))
    client.post(link(first))
    assert first.participants.get().enrolment.reader == second.participants.get().enrolment.reader
    assert [client.get(reading_page(panel)).status_code for panel in (first, second)] == [200, 404]
    client.post(link(first, "admin"))
    assert client.get(reverse("accounts:people")).status_code == 404


def test_no_source_is_shown_twice_across_studies(open_panel):
    read_to_the_end(open_panel())
    second = open_panel(study_with([], "cd"))
    user = read_to_the_end(second, PID)
    assert [judgment.item.key for judgment in user.judgments.filter(item__study=second.study)] == ["d"]


def test_an_expired_login_leads_back_in_even_once_the_link_is_closed(open_panel, client):
    panel = open_panel()
    assert client.post(link(panel)).cookies["panel_link"]["path"] == reading_page(panel)
    open_panel(panel.study, closed=True)
    Session.objects.all().delete()
    assert client.post(client.get(reading_page(panel)).url, follow=True).redirect_chain[-1][
        0
    ] == reading_page(panel)
    assert panel.study.enrolments.count() == 1
    assert "closed to new participants" in Client().post(link(panel, "late")).text


def test_places_are_limited_and_a_withdrawal_stands(open_panel, client):
    panel = open_panel(most_participants=1)
    client.post(link(panel))
    assert Client().post(link(panel, "second")).status_code == 403
    assert User.objects.count() == 2
    studies.withdraw(panel.study, panel.participants.get().enrolment.reader)
    client.post(link(panel))
    assert not panel.study.enrolments.get().active


def test_a_team_member_cannot_enter_as_a_participant(open_panel, admin_client):
    panel = open_panel()
    assert admin_client.post(link(panel)).status_code == 403
    assert not panel.participants.exists()


def test_the_code_comes_after_the_reads_and_is_on_the_list(open_panel, admin_user):
    panel = open_panel(most_items=2, fallback_code="OUT")
    study, user = panel.study, read_to_the_end(panel)
    assert completion_for(study, user, idle=False) is None
    assert completion_for(study, admin_user, idle=True) is None
    address = "https://app.prolific.com/submissions/complete?cc=DONE"
    assert completion_for(study, user, idle=True) == Completion("DONE", address)
    (row,) = csv.DictReader(payroll.sheet(study).decode().splitlines())
    assert [row[name] for name in ("participant", "reads", "finished", "code")] == [
        PID,
        "2",
        "completed",
        "DONE",
    ]
    assert "DONE" not in str(list(study.events.values()))


def test_the_other_code_is_for_failed_training_and_for_nothing_left(open_panel):
    strict = study_with([], "a", qualification=1.0)
    add(strict, "lesson", purpose=Purpose.TRAINING, expected=1)
    for study, ending in [(strict, "failed training"), (study_with([], []), "nothing read")]:
        user = read_to_the_end(open_panel(study))
        assert completion_for(study, user, idle=True) is None
        open_panel(study, fallback_code="OUT", prolific=False)
        assert completion_for(study, user, idle=True) == Completion("OUT", "")
        assert payroll.entries(study)[0].finished == ending


def test_no_cell_of_a_sheet_is_a_formula():
    assert sheets.write(["a", "b", "c"], [["=1+1", "@x", 3]]).splitlines()[1] == b"'=1+1,'@x,3"
    assert sheets.write(["-a"], [[" =1;+2\t@3"], [-4]]).splitlines() == [b"'-a", b"' =1;'+2\t'@3", b"-4"]
