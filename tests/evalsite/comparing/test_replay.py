import json

import pytest

from adjudication import adjudicating, answers, leases, managing
from adjudication.models import Judgment
from evalsite.artifacts import store
from evalsite.campaigns import lifecycle
from evalsite.campaigns.amending import regeneration, replay
from evalsite.campaigns.bridge import reuse
from evalsite.campaigns.inputs import depositing, drafts
from evalsite.campaigns.models import Campaign, Candidate, Role
from solver.encoding import Encoding
from solver.errors import InputError
from solver.protocol import document_hash
from tests.evalsite.pages.looking import url, words
from tests.support import campaigns, readers, text
from tests.support.campaigns import ACROSS, BLANK, DOWN, LINF_THREAT

BLIND_SEARCH = {"methods": ["attack"], "max_passes": 1, "diagnostics": False}
SPARSE_TURNS = {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [0, 90], "grid": 2}]}


def replayed(new, old):
    amendment = replay.start(new, old, None)
    campaigns.finish(new)
    return amendment


def states(campaign, field="state"):
    return list(campaign.cases.values_list(field, flat=True))


def brought(amendment):
    return Candidate.objects.filter(attempt__amendment=amendment)


def judgments(campaign):
    return Judgment.objects.filter(item__study=campaign.study).order_by("pk")


def judged(old, answer, people=2):
    team = readers.enlist(old, people)
    readers.read_all(old, team, readers.script(candidates=answer))
    return team


def test_the_referee_decides_afresh_under_the_new_system_and_threat(finish):
    dim = [(ACROSS, 0.12, ACROSS), (DOWN, 0.16, DOWN)]
    old = finish(LINF_THREAT, dim)
    new = finish(LINF_THREAT, [(ACROSS, 1.0, ACROSS), *dim[::-1]], head_start=0.1, search=BLIND_SEARCH)
    head, amendment = old.log.last().sha256, replayed(new, old)
    assert (
        states(new) == ["unbroken", "broken", "unbroken"] and states(new, "frozen_state") == ["unbroken"] * 3
    )
    assert sorted(set(brought(amendment).values_list("case__index", flat=True))) == [1, 2]
    for candidate in brought(amendment):
        image = Encoding.FLOAT32.from_bytes(store.read(candidate.artifact_id))[0]
        across_leads = (image[4].sum() - image[:, 4].sum()) / 8 + 0.1 > 0
        assert candidate.failing == (across_leads != (candidate.case.label == ACROSS))
    assert amendment.document["replay"] == {
        "name": "Bars",
        "protocol_sha256": old.protocol_sha256,
        "log_head": head,
    }
    assert amendment.sha256 == document_hash(json.loads(amendment.document_json))

    entries = new.log.count()
    assert replayed(new, old) is None and new.log.count() == entries

    narrow = finish({"family": "linf", "epsilon": 0.01}, dim)
    assert not brought(replayed(narrow, old)).filter(feasible=True).exists()
    assert states(narrow) == ["certified"] * 2


def test_a_blur_comes_with_its_kernel(finish):
    threat, cases = {"family": "blur", "size": [3, 3]}, [(DOWN, 0.8, DOWN)]
    old, new = finish(threat, cases, head_start=0.3), finish(threat, cases, head_start=-0.5)
    (candidate,) = brought(replayed(new, old))
    assert candidate.feasible and not candidate.failing and "kernel" in candidate.parameters[0]


def test_text_comes_with_its_edits(evaluator, tmp_path):
    model = depositing.add_model("classifier", text.save_classifier(tmp_path), evaluator.user)
    data = depositing.add_data("reviews.csv", text.table(text.ROWS[:1]), "", None, evaluator.user)

    def finish(**search):
        draft = drafts.create_draft(text.document(search=search), model, data, evaluator.user)
        return campaigns.finish(lifecycle.launch(draft, None))

    old, new = finish(), finish(max_passes=1)
    found = brought(replayed(new, old))
    assert (states(new, "frozen_state"), states(new)) == (["unbroken"], ["contested"])
    assert all(
        each.feasible and each.failing == (text.score(store.read(each.artifact_id).decode()) < 0)
        for each in found
    )


def test_what_the_referee_could_not_read_is_refused(finish, rotate):
    turns, cases = rotate(), campaigns.ROTATION_CASES[:1]
    for old, reason in [
        (turns, "this very campaign"),
        (rotate(threat=SPARSE_TURNS | {"encoding": "float32"}), "same encoding"),
        (finish(LINF_THREAT, cases), "same family"),
        (finish(LINF_THREAT, [(ACROSS, 1.0, DOWN)]), "same data"),
    ]:
        with pytest.raises(InputError, match=reason):
            replay.start(turns, old, None)
    assert not turns.amendments.exists()


def test_judgments_are_reused_for_the_bytes_that_the_new_search_found_itself(rotate, evaluator):
    old, new = rotate(), rotate(0.01)
    judged(old, ACROSS)
    amendment = replayed(new, old)
    assert states(old) == states(new) == ["broken"] and not brought(amendment).exists()
    given = list(judgments(old).filter(artifact_sha256=old.cases.get().witness.artifact_id))
    for copy, first in zip(judgments(new), given, strict=False):
        assert (copy.reader, copy.answer, copy.blind, copy.round) == (first.reader, ACROSS, True, "first")
        assert copy.provenance["protocol_sha256"] == old.protocol_sha256 and copy.provenance["amendment"] == 1
    assert (
        reuse.reused_count(new) == len(given) == 2 and not new.study.enrolments.filter(active=True).exists()
    )
    assert new.log.filter(event="verdict").count() == 1
    assert "Reused by amendment 1: given as R1" in words(evaluator.get(url("case", new, 0)))
    assert "It reused 2 judgments, of 1 item." in words(evaluator.get(url("result", new)))
    assert replayed(new, old) is None and reuse.reused_count(new) == 2


def test_a_dismissal_brings_the_originals_judgments_too(rotate):
    old, new = rotate(reads=1), rotate(0.01, SPARSE_TURNS, reads=1)
    judged(old, DOWN, people=3)
    amendment = replayed(new, old)
    assert [each.parameters for each in brought(amendment).filter(failing=True)] == [[{"degrees": 60}]]
    assert states(old) == states(new) == ["unbroken"] and new.cases.get().read_as == "label"
    assert reuse.reused_count(new) == 3 and not new.study.items.filter(settled=False).exists()


def test_they_count_under_the_new_rule_and_a_later_replay_brings_later_ones(rotate):
    old, new = rotate(), rotate(0.01, reads=3)
    first, second = readers.enlist(old, 2)
    readers.read_one(old, first, ACROSS)
    replayed(new, old)
    readers.read_one(old, second, ACROSS)
    assert reuse.reused_count(new) == 1
    assert replayed(new, old).number == 2
    assert (reuse.reused_count(new), states(old), states(new)) == (2, ["broken"], ["contested"])
    assert readers.read_one(new, readers.enlist(new, 1)[0], ACROSS) is None, "nobody reads an item twice"
    readers.read_one(new, readers.enlist(new, 1, "new")[0], ACROSS)
    assert states(new) == ["broken"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"classes": ["flat", "upright", "blank"]}, "class lists differ"),
        ({"mode": "paired"}, "blind mode"),
        ({"instructions": "Tilt your head."}, "other instructions"),
    ],
)
def test_another_question_needs_new_answers(rotate, evaluator, change, reason):
    old, new = rotate(), rotate(0.01, SPARSE_TURNS, **change)
    judged(old, ACROSS)
    assert reason in words(evaluator.get(url("replay", new)))
    assert reason in replayed(new, old).summary
    assert not judgments(new).exists() and states(new) == ["contested"] and new.study.items.exists()


def test_an_excluded_readers_judgments_stay_behind_and_a_later_exclusion_is_told(rotate, evaluator):
    old, before, after = rotate(), rotate(0.01), rotate(0.02)
    careless, careful = judged(old, ACROSS)
    replayed(before, old)
    managing.exclude(old.study, careless, None, "Too quick.")
    replayed(after, old)
    assert [each.reader for each in judgments(after)] == [careful] and states(after) == ["contested"]

    assert states(before) == ["broken"] and reuse.excluded_since(after) == []
    assert "has since excluded R1" in words(evaluator.get(url("result", before)))
    onward = rotate(0.03)
    replayed(onward, before)
    assert [(each.reader, each.provenance["protocol_sha256"]) for each in judgments(onward)] == [
        (careful, old.protocol_sha256)
    ]
    managing.exclude(before.study, careless, None, "As before.")
    assert states(before) == ["contested"] and reuse.excluded_since(before) == []


def test_a_locked_study_takes_none_until_it_is_unlocked(rotate):
    old, new = rotate(), rotate(0.01)
    judged(old, ACROSS)
    managing.lock(new.study, None)
    assert replayed(new, old) is None and "locked" in replay.nothing_new(new, old)
    managing.unlock(new.study, None, "To replay.")
    assert replayed(new, old) and states(new) == ["broken"]


def test_an_adjudication_carries_over_with_the_dispute_that_it_settled(rotate):
    old, same, more = rotate(disagreement="unanimity"), rotate(0.01, disagreement="unanimity"), rotate(0.02)
    for reader, answer in zip(readers.enlist(old, 2), [ACROSS, BLANK], strict=True):
        readers.read_one(old, reader, answer)
    (umpire,) = readers.enlist(old, 1, "umpire", Role.ADJUDICATOR)
    lease = leases.next_lease(old.study, umpire)
    answers.record_answer(lease, ACROSS)
    adjudicating.resolve(lease, ACROSS, "Still across.")
    replayed(same, old)
    replayed(more, old)
    assert (states(same), reuse.reused_count(same)) == (["broken"], 3)
    assert (states(more), reuse.reused_count(more)) == (["contested"], 2), "its rule wants a third read"


def test_a_failure_that_the_search_counted_but_did_not_save_can_still_be_cleared(rotate):
    old, new = rotate(reads=1), rotate(0.01, search={"keep": 1, "sample": 0}, reads=1)
    judged(old, DOWN, people=3)
    replayed(new, old)
    assert regeneration.start(new, None)
    assert states(campaigns.finish(new)) == ["unbroken"]


def test_replay_against_another_model_runs_once_the_clone_has_finished(rotate, evaluator, lean):
    old = rotate()
    managing.revise(old.study, None, "Look closely.")
    judged(old, ACROSS)
    response = evaluator.post(url("replay-another", old), follow=True)
    draft = Campaign.objects.latest("pk")
    assert draft.is_draft and "Choose the new model" in words(response)
    draft.model_file = lean(0.01)
    draft.save()
    new = lifecycle.launch(draft, evaluator.user)
    assert "will be replayed when the searches finish" in words(evaluator.get(url("result", new)))
    campaigns.finish(new)
    assert new.status == "finished" and states(new) == ["broken"]
    assert new.amendments.get().created_by == evaluator.user
    assert "no amendment is made" in words(evaluator.post(url("replay-start", new, old.pk), follow=True))


def test_a_planned_replay_that_no_longer_fits_says_so(rotate, evaluator):
    draft = campaigns.make_draft(evaluator.user, LINF_THREAT, campaigns.ROTATION_CASES[:1])
    replay.plan(draft, rotate(), evaluator.user)
    new = campaigns.finish(lifecycle.launch(draft, None))
    assert new.status == "finished" and "did not take place" in words(evaluator.get(url("result", new)))
