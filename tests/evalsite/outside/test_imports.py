import hashlib
import json
from collections import Counter
from datetime import timedelta

import pytest

from adjudication import studies
from adjudication.choices import UNUSABLE
from adjudication.models import Judgment, Outsider, Purpose, Study
from adjudication.outside import exports, imports, receipts
from adjudication.outside.errors import Refused
from evalsite.campaigns.studying.outside.uploads import read_upload
from tests.adjudication.conftest import no_other_receivers  # noqa: F401
from tests.adjudication.reading import add, study_with
from tests.support.elsewhere import annotated, annotation, files_of, table

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return study_with([], "ab")


@pytest.fixture
def export(study, admin_user):
    return exports.create(study, admin_user)


@pytest.fixture
def ids(export):
    return {task.item.key: task.token for task in export.tasks.all()}


@pytest.fixture
def take(study, admin_user):
    def take_file(content, human=True, **options):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        return imports.take(study, read_upload("answers", content), admin_user, human=human, **options)[0]

    return take_file


def fates(batch):
    return Counter(batch.rows.values_list("fate", flat=True))


def faults(take, content, **options):
    before = Judgment.objects.count(), Outsider.objects.count()
    with pytest.raises(Refused) as refusal:
        take(content, **options)
    assert (Judgment.objects.count(), Outsider.objects.count()) == before
    return " ".join([str(refusal.value), *refusal.value.faults])


def test_label_studio_answers_settle_items_and_are_marked(study, export, ids, take):
    study.editions.create(number=2, instructions="Written after the export.")
    labels = {ids["a"]: "dog", ids["b"]: "Unusable"}
    document = annotated(files_of(export), labels.get, [7, {"id": 8, "email": "rater@example.org"}])
    take(document)

    assert studies.resolutions(study, "ab") == {"a": 1, "b": UNUSABLE}
    stored = Judgment.objects.values_list("elsewhere", "time_taken", "edition__number")
    assert list(stored) == [(True, timedelta(seconds=4.25), 1)] * 4
    facts = study.events.last().facts
    assert facts["sha256"] == hashlib.sha256(json.dumps(document).encode()).hexdigest()
    assert (facts["raters"], facts["counted"], facts["human"]) == (["R1", "R2"], 4, True)


def test_only_submitted_answers_of_a_raters_own_are_judgments(ids, take):
    annotations = [
        annotation("cat", 1),
        annotation("dog", 2, 2, was_cancelled=True),
        annotation("dog", 3, 3, parent_prediction=5),
        annotation("dog", 4, 4, result=[]),
    ]
    others = {"drafts": [annotation("dog", 5)], "predictions": [annotation("dog", None)]}
    batch = take(
        [{"data": {"task": ids["a"]}, "annotations": annotations, **others}, {"data": {"task": ids["b"]}}]
    )
    assert fates(batch) == {
        "counted": 1,
        "cancelled": 1,
        "copied": 1,
        "blank": 2,
        "draft": 1,
        "prediction": 1,
    }
    assert [judgment.choice for judgment in Judgment.objects.all()] == [0]


def test_json_min_of_the_same_work_counts_nobody_twice(study, ids, take):
    first = annotation("cat", {"id": 7, "email": "rater@example.org"})
    take([{"data": {"task": ids["a"]}, "annotations": [first]}])
    again = {"task": ids["a"], "label": "cat", "annotation_id": 1, "created_at": first["created_at"]}
    new = {"task": ids["b"], "label": "Cannot tell", "comment": "faint", "annotation_id": 2, "lead_time": 2}
    assert fates(take([again | {"annotator": 7}, new | {"annotator": 7.0}])) == {"repeated": 1, "counted": 1}
    assert study.enrolments.count() == 1
    assert Judgment.objects.values_list("answer", "comment").get(item__key="b") == (None, "faint")


def test_a_table_as_a_spreadsheet_saves_it(study, ids, take):
    lines = ["Item;Rater;Label", f"{ids['a']}.png;One; DOG", f"{ids['a']};two;dog", f"{ids['a']};three;cat"]
    batch = take("\r\n".join([*lines, f"{ids['b']};;"]).encode("utf-8-sig"))
    assert dict(receipts.receipt_for(batch).fates) == {"counted": 2, "surplus": 1, "blank": 1}
    assert studies.resolutions(study, "ab") == {"a": 1}


def test_a_second_import_changes_nothing_and_a_changed_answer_is_refused(study, ids, take):
    content = table((ids["a"], "one", "cat"))
    assert take(content) == take(content)
    assert (study.events.filter(kind="import").count(), Judgment.objects.count()) == (1, 1)
    changed = table((ids["b"], "one", "cat"), (ids["a"], "One", "dog"))
    assert 'Line 3 has "dog" from one, who gave "cat" for the same item in import 1.' in faults(take, changed)
    assert fates(take(changed, site="another lab")) == {"counted": 2}


def test_every_bad_row_is_named_and_nothing_is_stored(admin_user, ids, take):
    foreign = exports.create(study_with([], "z"), admin_user).tasks.get().token
    message = faults(take, table((ids["a"], "one", "cat"), (foreign, "one", "cat"), (ids["b"], "one", "cow")))
    assert f'Line 3 has the task "{foreign}"' in message and 'Line 4 has the label "cow"' in message


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"data": {"image": "x"}}, 'has no "task" field'),
        ({"annotations": "none"}, "is not laid out as Label Studio"),
        ({"annotations": [annotation("cat", None)]}, "Entry 1 (id 5) has no rater"),
        ({"annotations": [annotation("cat", "a\x00")]}, "not text"),
        (
            {"annotations": [annotation("cat", 1, result=[{"from_name": "x"}])]},
            "not made with the exported config",
        ),
        ({"annotations": [annotation("cat", 1), annotation("dog", 1, 2)]}, "never changed"),
        ({"annotations": []}, "It has no answers"),
    ],
)
def test_bad_json_is_explained(ids, take, change, said):
    assert said in faults(take, [{"id": 5, "data": {"task": ids["a"]}} | change])


def test_a_cut_file_and_a_swapped_image_are_refused(export, take):
    first, second = annotated(files_of(export), lambda _: "cat", [1])
    assert "cut short" in faults(take, json.dumps([first]).encode()[:-9])
    first["data"]["image"] = second["data"]["image"]
    assert "does not show the image that was exported" in faults(take, [first])


def test_a_scripts_labels_never_become_judgments(study, ids, take):
    take(table((ids["a"], "one", "cat"), (ids["a"], "two", "cat")))
    content = table((ids["a"], "bot", "cat"), (ids["b"], "bot", "cat"), (ids["b"], "bot2", "cat"))
    receipt = receipts.receipt_for(take(content, human=False))
    assert (receipt.counted, receipt.matching, receipt.compared) == (0, 1, 1)
    assert Judgment.objects.count() == 2 and study.events.last().facts["human"] is False
    assert "declared as made by a script" in faults(take, content)
    assert '"bot" was declared as a script' in faults(take, content + b"\n")


def test_a_rater_who_saw_two_items_of_one_source_is_flagged(study, ids, take, admin_user):
    take(table((ids["a"], "one", "cat"), (ids["a"], "two", "cat")))
    add(study, "sibling", "source-a")
    token = exports.create(study, admin_user).tasks.get(item__key="sibling").token
    batch = take(table((token, "two", "cat"), (token, "three", "cat")))
    assert receipts.receipt_for(batch).saw_siblings == ["two"]
    assert study.events.last().facts["saw_siblings"] == ["R2"]


def test_controls_and_excluded_raters_do_not_count(study, ids, take, admin_user):
    Study.objects.update(controls=0.5)
    study.refresh_from_db()
    add(study, "control", purpose=Purpose.CONTROL, expected=0)
    token = exports.create(study, admin_user).tasks.get(item__key="control").token
    assert fates(take(table((token, "one", "dog")))) == {"control": 1}
    study.enrolments.update(excluded=True)
    assert fates(take(table((ids["a"], "one", "dog")))) == {"excluded": 1}


def test_a_locked_study_takes_and_gives_nothing(study, ids, take, admin_user):
    Study.objects.update(locked=True)
    assert "locked" in faults(take, table((ids["a"], "one", "cat")))
    with pytest.raises(Refused, match="locked"):
        exports.create(study, admin_user)
