"""A reader tries every route of the site on a real campaign, and learns nothing that would unblind them."""

import base64
import itertools
import re

import pytest
from django.apps import apps
from django.core import serializers
from django.urls import get_resolver, reverse

from adjudication import answers, leases, managing
from adjudication.models import Item, Lease, Purpose
from evalsite.campaigns import lifecycle, members
from evalsite.campaigns.inputs import depositing, drafts
from evalsite.campaigns.models import Candidate, Role
from tests.adjudication.test_routes import send, take_turn, url
from tests.evalsite.pages.conftest import signed_in
from tests.evalsite.pages.test_routes import routes
from tests.support import campaigns, readers

MARK = "zqmark"
CASES = [(number % 2, 0.5 + number / 41, number % 2) for number in range(20)]
THREAT = {
    "family": "semantic",
    "transforms": [{"kind": "rotate", "degrees": [1.234567, 88.7654321], "grid": 4}],
}
HASH_OR_MEASUREMENT = re.compile(r"\b[0-9a-f]{64}\b|(?<![\d:])\d+\.\d{5,}")
TURN_FIELDS = {"status", "answered", "edition", "item"}
ITEM_FIELDS = {"token", "stage", "stimulus", "reference", "stimulusUrl", "referenceUrl", "answerUrl"}


def marked_campaign(mode, **validity):
    author = signed_in(f"{MARK}-author").user
    model = depositing.add_model(f"{MARK}-model.onnx", campaigns.model_bytes(), author)
    data = depositing.add_data(f"{MARK}-data.npz", campaigns.data_bytes(CASES), "", None, author)
    document = {
        "name": f"{MARK} campaign",
        "data": {"classes": campaigns.CLASSES, "cases": "0:6"},
        "threat": THREAT,
        "validity": {
            "mode": mode,
            "controls": 0.5,
            "sampled_cases": 2,
            "examples": [{"case": 19}],
            **validity,
        },
    }
    campaign = campaigns.finish(lifecycle.launch(drafts.create_draft(document, model, data, author), author))
    managing.revise(campaign.study, author, "Look closely.", reason=f"{MARK} reason")
    return campaign


def read_as_peers(campaign):
    """They disagree on everything, and say why."""
    for choice, peer in enumerate(readers.enlist(campaign, 2, prefix=MARK)):
        campaign.study.enrolments.update(briefed=2)
        while lease := leases.next_lease(campaign.study, peer):
            answers.record_answer(lease, choice, comment=f"{MARK} comment")


def hidden_values():
    """The planted marker, the items' keys, and every hash, score and parameter in the database."""
    rows = itertools.chain.from_iterable(
        model.objects.all() for model in apps.get_models() if model.__name__ != "Session"
    )
    stored = {value[:12] for value in HASH_OR_MEASUREMENT.findall(serializers.serialize("json", rows))}
    keys = {key for key in Item.objects.values_list("key", flat=True) if not key.isdecimal()}
    return {MARK, *stored, *keys}


def every_path(campaign):
    study = campaign.study
    real = {
        "pk": [campaign.pk],
        "campaign_id": [campaign.pk],
        "index": [0],
        "candidate_id": [Candidate.objects.earliest("pk").pk],
        "membership_id": [campaign.memberships.earliest("pk").pk],
        "study_token": [study.token],
        "lease_token": [
            user.leases.latest("pk").token for user in {lease.reader for lease in Lease.objects.all()}
        ],
    }
    for name, parameters in routes(get_resolver()):
        for values in itertools.product(*(real.get(parameter, [1]) for parameter in parameters)):
            yield reverse(name, kwargs=dict(zip(parameters, values, strict=True)))


def crawl(client, paths):
    for path, request in itertools.product(paths, [client.get, client.post]):
        if not client.session.keys():
            client.force_login(client.user)
        yield request(path)


def read_everything(client, study):
    while "item" in (turn := (response := client.post(url("next", study))).json()):
        yield response
        yield from (
            client.get(turn["item"][name]) for name in ("stimulusUrl", "referenceUrl") if name in turn["item"]
        )
        yield send(client, turn["item"], "0", edition=2)
    yield response


def whole(response):
    return response.serialize_headers() + str(response.cookies).encode() + response.getvalue()


@pytest.fixture(params=["blind", "paired"])
def campaign(request, reader):
    campaign = marked_campaign(request.param)
    members.grant(campaign, reader.user, Role.READER, None)
    return campaign


def test_no_route_shows_a_reader_anything_hidden(campaign, reader):
    study = campaign.study
    briefing = reader.get(url("read", study))
    read_as_peers(campaign)
    take_turn(reader, study)
    responses = [briefing, *crawl(reader, list(every_path(campaign))), *read_everything(reader, study)]
    hidden = hidden_values()
    assert {Candidate.objects.last().artifact_id[:12], "1.234567"} <= hidden
    assert reader.user.judgments.count() >= 6

    for response in responses:
        path, seen = response.request["PATH_INFO"], whole(response)
        assert [value for value in hidden if value.encode() in seen] == [], path
        if path.startswith("/read/") and response.status_code == 200:
            assert "no-store" in response["Cache-Control"] and response["Referrer-Policy"] == "same-origin"
            assert not {"ETag", "Last-Modified", "Content-Disposition"} & set(response.headers)

    author = signed_in("an-auditor")
    members.grant(campaign, author.user, Role.AUDITOR, None)
    assert MARK.encode() in whole(author.get(campaign.get_absolute_url())), (
        "the search must be able to find one"
    )


def test_controls_originals_and_candidates_differ_only_in_token_and_pixels(campaign, reader):
    """The same fields, too, so that no label, prediction or numeric key has anywhere to travel."""
    study, seen, kinds = campaign.study, set(), set()
    study.enrolments.update(briefed=2)
    for _ in range(40):
        turn = take_turn(reader, study)
        if "item" not in turn:
            break
        item, before = turn["item"], turn["answered"]
        assert set(turn) == TURN_FIELDS and set(item) <= ITEM_FIELDS
        images = [reader.get(item[name]) for name in ("stimulusUrl", "referenceUrl") if name in item]
        reply = send(reader, item, "0", edition=2)
        assert reply.json() == {"late": False, "answered": before + 1}
        shape = [(image.serialize_headers(), len(image.content)) for image in images]
        enclosed = [base64.b64decode(item.pop(name)) for name in ("stimulus", "reference") if name in item]
        assert enclosed == [image.content for image in images]
        seen.add(str((turn | {"answered": 0}, shape)).replace(item["token"], ""))
        kinds.add(Lease.objects.get(token=item["token"]).item.purpose)
    assert kinds == {Purpose.CONTROL, Purpose.QUESTION} and len(seen) == 1
