import base64

import numpy as np
import pytest
from django.test import Client
from django.urls import reverse

from adjudication import managing, studies
from adjudication.answers import record_answer
from adjudication.design import Design, Mode, Rule
from adjudication.leases import next_lease
from adjudication.models import Judgment, Lease, Purpose, Resolution
from tests.adjudication.reading import CLASSES

PICTURE = np.random.default_rng(0).integers(0, 256, (1, 8, 8), dtype=np.uint8)
EXAMPLE = studies.Example(PICTURE, "example", 1, "<u>Ears</u>")


def new_study(readers, keys, design=Design(), *, classes=CLASSES, briefed=True, adjudicator=None, **options):
    study = studies.create_study(classes, design, **options)
    for user in [*readers, *filter(None, [adjudicator])]:
        studies.enrol(study, user, adjudicator=user is adjudicator)
    study.enrolments.update(briefed=int(briefed))
    for key in keys:
        offer(study, key)
    return study


def offer(study, key, stimulus=PICTURE, original=PICTURE, **options):
    source = f"{study.pk}-{key}"
    studies.add_item(
        study, key=key, source=source, stimulus=stimulus, original=original, artifact_sha256="", **options
    )


def answer(study, reader, choice, **options):
    return record_answer(next_lease(study, reader), choice, **options)


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def url(name, study, *arguments):
    return reverse(f"adjudication:{name}", args=[study.token, *arguments])


def take_turn(client, study, *holding):
    return client.post(url("next", study), {"holding": holding}).json()


def send(client, item, choice, **fields):
    return client.post(item["answerUrl"], {"answer": choice, "edition": 1, "seconds": 2, **fields})


def statuses(client, study, lease):
    """Of the study's routes, and of the lease's."""
    of_study = [
        client.get(url("read", study)),
        client.get(url("session", study)),
        client.get(url("example", study, 1, 0)),
        client.post(url("next", study)),
        client.post(url("confirm", study), {"edition": 99}),
    ]
    of_lease = [
        client.get(url("stimulus", study, lease.token)),
        client.get(url("reference", study, lease.token)),
        send(client, {"answerUrl": url("answer", study, lease.token)}, "0"),
    ]
    return [{response.status_code for response in group} for group in (of_study, of_lease)]


def test_only_the_reader_can_use_a_lease(readers, admin_user):
    study = new_study(readers[:3], "a", Design(Mode.PAIRED), examples=[EXAMPLE])
    other = new_study(readers[:1], "", examples=[EXAMPLE])
    lease = next_lease(study, readers[0])
    studies.withdraw(study, readers[2])
    assert statuses(Client(), study, lease) == [{302}, {302}]
    for outsider in [readers[2], readers[3], admin_user]:
        assert statuses(signed_in(outsider), study, lease) == [{404}, {404}]
    assert statuses(signed_in(readers[1]), study, lease) == [{200, 302}, {404}]
    assert statuses(signed_in(readers[0]), other, lease) == [{200, 302}, {404}]
    assert not Judgment.objects.exists()
    assert statuses(signed_in(readers[0]), study, lease) == [{200, 302}, {200}]


def test_a_third_read_looks_like_a_first(readers):
    study, seen = new_study(readers, "a"), []
    for reader, choice in zip(readers, "012", strict=False):
        client = signed_in(reader)
        turn = take_turn(client, study)
        headers = dict(client.get(turn["item"]["stimulusUrl"]).headers)
        reply = send(client, turn["item"], choice).json()
        seen.append((str(turn).replace(turn["item"]["token"], ""), headers, reply))
    assert seen[0] == seen[1] == seen[2]


def test_a_double_submit_stores_one_answer_and_the_item_is_not_shown_again(readers):
    study, client = new_study(readers, "ab"), signed_in(readers[0])
    item = take_turn(client, study)["item"]
    replies = [send(client, item, choice).json() for choice in ["cannot-tell", "1", "skip"]]
    assert replies == [{"late": False, "answered": 1}] * 3
    assert Judgment.objects.get().answer is None
    assert client.get(item["stimulusUrl"]).status_code == 404


def test_an_answer_can_bring_the_next_item_and_a_repeat_brings_the_same_one(readers):
    study, client = new_study(readers[:2], "abcde"), signed_in(readers[0])
    first = take_turn(client, study)["item"]
    second = take_turn(client, study, first["token"])["item"]
    holding = [first["token"], second["token"]]
    reply, repeat = (send(client, first, "0", holding=holding, ahead=1).json() for _ in range(2))
    assert reply == repeat == {"late": False, "answered": 1, "turn": take_turn(client, study, *holding)}
    assert reply["turn"]["item"]["token"] not in holding
    assert (Judgment.objects.count(), Lease.objects.count()) == (1, 3)


@pytest.mark.parametrize(("side", "is_enclosed"), [(8, True), (200, False)])
def test_only_a_small_file_comes_with_its_item(readers, side, is_enclosed):
    study, client = new_study(readers, ""), signed_in(readers[0])
    offer(study, "a", np.resize(PICTURE, (1, side, side)))
    item = take_turn(client, study)["item"]
    file = base64.b64encode(client.get(item["stimulusUrl"]).content).decode()
    assert item.get("stimulus") == (file if is_enclosed else None)
    assert "reference" not in item


def test_a_reader_is_told_when_an_answer_came_after_the_lock(readers):
    study, client = new_study(readers, "a"), signed_in(readers[0])
    item = take_turn(client, study)["item"]
    managing.lock(study, readers[1])
    assert send(client, item, "0").json() == {"late": True, "answered": 0}


def test_leaving_the_page_frees_the_seat(readers):
    study, client = new_study(readers, "a", Design(reads=1)), signed_in(readers[0])
    take_turn(client, study)
    assert next_lease(study, readers[1]) is None
    client.post(url("leave", study))
    assert next_lease(study, readers[1])


def test_a_bad_answer_stores_nothing(readers):
    client = signed_in(readers[0])
    item = take_turn(client, new_study(readers, "a"))["item"]
    choices = [{"answer": choice} for choice in ("", "3", "-1", "cat")]
    for fields in [*choices, {"edition": 2}, {"edition": ""}, {"seconds": "nan"}, {"comment": "x" * 5000}]:
        assert send(client, item, "0", **fields).status_code == 400, fields
    assert not Judgment.objects.exists()


def test_a_pasted_null_character_does_not_cost_the_answer(readers):
    client = signed_in(readers[0])
    send(client, take_turn(client, new_study(readers, "a"))["item"], "0", comment="a\x00b")
    assert Judgment.objects.get().comment == "a\ufffdb"


@pytest.mark.parametrize("briefed", [False, True])
def test_the_page_shows_text_as_text_and_fetching_it_serves_no_item(readers, briefed):
    options = {"classes": ["cat", "<b>dog</b>"], "instructions": "<i>Look</i>", "examples": [EXAMPLE]}
    page = signed_in(readers[0]).get(url("read", new_study(readers, "a", briefed=briefed, **options))).text
    assert all(f"&lt;{tag}&gt;" in page and f"<{tag}>" not in page for tag in "biu")
    assert not Lease.objects.exists()


def test_nothing_is_served_until_the_current_instructions_and_the_expertise_are_confirmed(readers):
    study, client = new_study(readers, "a", briefed=False, expertise="A vet"), signed_in(readers[0])
    assert "Confirm that you have" in client.post(url("confirm", study), {"edition": 1}).text
    client.post(url("confirm", study), {"edition": 2, "expertise": "on"})
    assert take_turn(client, study) == {"status": "briefing", "answered": 0, "edition": 1}
    client.post(url("confirm", study), {"edition": 1, "expertise": "on"})
    assert "item" in take_turn(client, study)


def test_only_training_gives_feedback(readers):
    study, client = new_study(readers, "", Design(qualification=1)), signed_in(readers[0])
    offer(study, "x", purpose=Purpose.TRAINING, expected=1)
    item = take_turn(client, study)["item"]
    assert "dog" not in str(item | {"stimulus": ""}) and item["practice"] == "Practice 1 of 1"
    assert send(client, item, "1").json()["feedback"]["right"]


def test_the_votes_come_after_the_adjudicators_own_answer_and_a_ruling_needs_a_reason(readers):
    study = new_study(readers[:2], "a", Design(rule=Rule.UNANIMITY), adjudicator=readers[2])
    answer(study, readers[0], 0, comment="whiskers")
    vote = answer(study, readers[1], 1).item.leases.get(reader=readers[1])
    client, ruling = signed_in(readers[2]), {"answer": "0", "reason": "Whiskers"}
    assert signed_in(readers[1]).post(url("resolve", study, vote.token), ruling).status_code == 404
    item = take_turn(client, study)["item"]
    assert "whiskers" not in str(item)
    assert client.post(item["resolveUrl"], ruling).status_code == 404
    review = send(client, item, "2").json()["review"]
    votes = [{"answer": "cat", "comment": "whiskers"}, {"answer": "dog", "comment": ""}]
    assert review == {"own": "deer", "votes": votes}
    assert client.post(item["resolveUrl"], ruling | {"reason": " "}).status_code == 400
    assert [client.post(item["resolveUrl"], ruling).json()["late"] for _ in range(2)] == [False, False]
    assert Resolution.objects.get(by=readers[2]).answer == 0
