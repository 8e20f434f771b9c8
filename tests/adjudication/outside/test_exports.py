import base64
import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest

from adjudication import studies
from adjudication.design import Design, Mode
from adjudication.models import Medium, Purpose
from adjudication.outside import exports
from adjudication.outside.errors import Refused
from adjudication.outside.labels import Labels
from tests.adjudication.reading import add, read, study_with
from tests.support.elsewhere import files_of

pytestmark = pytest.mark.django_db


def keys(export):
    return [task.item.key for task in export.tasks.order_by("pk")]


def test_both_forms_hold_the_very_stimulus_bytes_and_no_hidden_field(admin_user):
    study = study_with([], ["MARKER1", "MARKER2"], controls=0.3)
    add(study, "MARKER3", purpose=Purpose.CONTROL, expected=1)
    export = exports.create(study, admin_user)
    files = files_of(export)
    stimuli = {task.token: bytes(task.item.stimulus.content) for task in export.tasks.all()}
    tasks = [task["data"] for task in json.loads(files["label-studio/tasks.json"])]

    assert {task["task"]: base64.b64decode(task["image"].split(",")[1]) for task in tasks} == stimuli
    assert {token: files[f"plain/items/{token}.png"] for token in stimuli} == stimuli
    assert [sorted(task) for task in tasks] == [["image", "task"]] * 3
    sheet = csv.DictReader(files["plain/answers.csv"].decode().splitlines())
    assert {row["item"]: row["label"] for row in sheet} == dict.fromkeys(stimuli, "")
    everything = b"".join([*files.values(), *map(str.encode, files)])
    hidden = ["MARKER", "control", study.token, *study.items.values_list("stimulus", flat=True)]
    assert [word for word in hidden if word.encode() in everything] == []
    assert json.loads(files["format.json"])["version"] == 1


def test_a_blind_export_has_one_open_item_of_each_source(admin_user, readers):
    study = study_with(readers[:1], ["settled"], reads=1, controls=0.5)
    read(study, readers[0])
    for key, source in [("first", "a"), ("second", "a"), ("other", "b")]:
        add(study, key, source)
    for key, source in [("clash", "a"), ("control", "c"), ("control again", "c")]:
        add(study, key, source, purpose=Purpose.CONTROL, expected=0)
    add(study, "lesson", purpose=Purpose.TRAINING, expected=0)
    exported = keys(exports.create(study, admin_user))
    assert sorted(key.removesuffix(" again") for key in exported) == ["control", "first", "other"]
    assert study.events.last().facts == {"number": 1, "edition": 1, "tasks": 3, "questions": 2, "controls": 1}


def test_each_export_has_new_ids_and_an_order_of_its_own(admin_user):
    study = study_with([], "abcdefghijklmnop")
    first, second = exports.create(study, admin_user), exports.create(study, admin_user)
    assert keys(first) != keys(second) and sorted(keys(first)) == sorted(keys(second))
    assert not {task.token for task in first.tasks.all()} & {task.token for task in second.tasks.all()}
    assert len(keys(exports.create(study, admin_user, most=5))) == 5


def test_paired_text_goes_out_as_it_is_beside_its_original(admin_user):
    text, example = "<b>g\u043eod</b> $text\r\n", studies.Example("<i>fine</i>", "e", 1, "<u>note")
    study = studies.create_study(
        ["bad", "good"],
        Design(Mode.PAIRED),
        medium=Medium.TEXT,
        instructions="Mind <this>",
        examples=[example],
    )
    for key in "ab":
        studies.add_item(study, key=key, source="s", stimulus=text, original="good", artifact_sha256=key)
    files = files_of(exports.create(study, admin_user))
    tasks = [task["data"] for task in json.loads(files["label-studio/tasks.json"])]
    assert [(task["text"], task["original"]) for task in tasks] == [(text, "good")] * 2
    assert files[f"plain/items/{tasks[0]['task']}.txt"].decode() == text
    assert files[f"plain/originals/{tasks[0]['task']}.txt"] == b"good"
    config = ElementTree.fromstring(files["label-studio/config.xml"])
    assert [tag.get("value") for tag in config.iter("Text")] == ["$original", "$text"]
    for escaped in [b"Mind &lt;this&gt;", b"&lt;i&gt;fine", b"&lt;u&gt;note"]:
        assert escaped in files["instructions.html"]


def test_awkward_class_names_go_out_and_come_back(admin_user):
    classes = ['a<b> & "c"', "$image", "crane", "Crane", "unusable", "bell\x07", "7", "7.0", "crane (2)", ""]
    study = study_with([], [], classes=classes)
    add(study, "a", pixels=np.zeros((3, 4, 4), np.uint8))
    config = ElementTree.fromstring(files_of(exports.create(study, admin_user))["label-studio/config.xml"])
    offered = [choice.get("value") for choice in config.iter("Choice")]
    assert [Labels(classes).choice(name) for name in offered] == [*range(len(classes)), None, "unusable"]
    assert offered[0] == classes[0] and "$" not in "".join(offered)
    assert config.find("Image").get("smoothing") == "false"


def test_there_is_no_export_of_nothing(admin_user):
    with pytest.raises(Refused, match="nothing to export"):
        exports.create(study_with([], []), admin_user)
