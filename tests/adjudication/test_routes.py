import pytest
from django.test import Client
from django.urls import reverse

from adjudication import studies
from adjudication.leases import next_lease
from adjudication.models import Judgment, Lease
from tests.adjudication.reading import add, let_leases_lapse, read, study_with


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def take_turn(client, study):
    return client.post(reverse("adjudication:next", args=[study.token])).json()


def visit_every_route(client, study, lease):
    return [
        client.get(reverse("adjudication:read", args=[study.token])),
        client.post(reverse("adjudication:next", args=[study.token])),
        client.get(reverse("adjudication:stimulus", args=[study.token, lease.token])),
        client.post(reverse("adjudication:answer", args=[study.token, lease.token]), {"answer": "0"}),
    ]


def statuses(responses):
    return [response.status_code for response in responses]


def test_only_the_reader_can_use_a_lease(readers, admin_user):
    study = study_with(readers[:3])
    lease = next_lease(study, readers[0])
    studies.withdraw(study, readers[2])
    assert statuses(visit_every_route(Client(), study, lease)) == [302] * 4
    for outsider in [readers[2], readers[3], admin_user]:
        assert statuses(visit_every_route(signed_in(outsider), study, lease)) == [404] * 4
    assert statuses(visit_every_route(signed_in(readers[1]), study, lease)) == [200, 200, 404, 404]
    assert not Judgment.objects.exists()
    assert statuses(visit_every_route(signed_in(readers[0]), study, lease)) == [200] * 4


def test_a_withdrawn_reader_cannot_reach_a_lease_through_another_study(readers):
    study, other = study_with(readers), study_with(readers, keys="")
    lease = next_lease(study, readers[0])
    studies.withdraw(study, readers[0])
    assert statuses(visit_every_route(signed_in(readers[0]), other, lease)) == [200, 200, 404, 404]


def test_nothing_hidden_reaches_the_reader(readers):
    study = study_with(readers, keys=["marked-key", "marked-too"])
    read(study, readers[1])
    hidden = ["marked", "reader2", *study.items.values_list("stimulus_id", flat=True)]
    for response in visit_every_route(signed_in(readers[0]), study, next_lease(study, readers[0])):
        assert not [marker for marker in hidden if marker.encode() in response.serialize()]
        assert "no-store" in response["Cache-Control"]
        assert not {"ETag", "Last-Modified", "Content-Disposition"} & set(response.headers)


def test_a_third_read_looks_like_a_first(readers):
    study, seen = study_with(readers), []
    for reader, answer in zip(readers, "012", strict=False):
        client = signed_in(reader)
        turn = take_turn(client, study)
        headers = {**client.get(turn["stimulusUrl"]).headers, "Expires": ""}
        reply = client.post(turn["answerUrl"], {"answer": answer}).json()
        seen.append((str(turn).replace(reader.leases.get().token, ""), headers, reply))
    assert seen[0] == seen[1] == seen[2]


def test_a_double_submit_stores_one_answer_and_offers_one_next_item(readers):
    study, client = study_with(readers, keys="abcd"), signed_in(readers[0])
    turn = take_turn(client, study)
    replies = [client.post(turn["answerUrl"], {"answer": answer}).json() for answer in ["cannot-tell", "1"]]
    assert replies[0] == replies[1] and replies[0]["answered"] == 1
    assert Judgment.objects.get().answer is None
    assert client.get(turn["stimulusUrl"]).status_code == 404


def test_a_reader_is_told_when_an_answer_came_too_late(readers):
    study, client = study_with(readers, reads=1), signed_in(readers[0])
    turn = take_turn(client, study)
    let_leases_lapse()
    read(study, readers[1])
    reply = client.post(turn["answerUrl"], {"answer": "0"}).json()
    assert reply == {"late": True, "status": "finished", "answered": 0}


@pytest.mark.parametrize("fields", [{}, {"answer": "3"}, {"answer": "-1"}, {"answer": "cat"}])
def test_a_bad_answer_stores_nothing(readers, fields):
    client = signed_in(readers[0])
    assert client.post(take_turn(client, study_with(readers))["answerUrl"], fields).status_code == 400
    assert not Judgment.objects.exists()


def test_the_page_shows_text_as_text_and_fetching_it_serves_no_item(readers):
    study = studies.create_study(["<b>cat</b>", "dog"], instructions="<i>Look</i>")
    studies.enrol(study, readers[0])
    add(study, "a")
    page = signed_in(readers[0]).get(reverse("adjudication:read", args=[study.token])).text
    assert "&lt;b&gt;cat" in page and "&lt;i&gt;Look" in page
    assert not Lease.objects.exists()
