"""Each forgery is caught and named, though the manifest is mended, and though all else is mended too."""

import io

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from adjudication.settling import Basis
from evalsite.audit.checking.account import Kind
from evalsite.audit.checking.auditing import Options, audit
from evalsite.audit.reporting import document
from evalsite.bundle_format import layout
from solver.encoding import Encoding, to_png
from solver.evidence import Outcome
from solver.states import State
from tests.evalsite.auditing.forging import sha256
from tests.support import campaigns as bars

BROKEN, CERTIFIED = 2, 0
both_ways = pytest.mark.parametrize("thorough", [False, True], ids=["naive", "thorough"])


def named(found, *words, case=None):
    """Whether it failed, with one problem that holds all these words."""
    told = [str(each) for each in found.account.problems if case is None or each.case == case]
    return not found.passed and any(all(word in each for word in words) for each in told)


def is_only_by_evidence(found):
    """No hash, derived column or figure gave the forgery away."""
    return {each.kind for each in found.account.problems}.isdisjoint(
        {Kind.MANIFEST, Kind.LOG, Kind.TABLE, Kind.REPORT}
    )


def original_of(case):
    return bars.bar(*bars.LINF_CASES[case][:2]).astype(np.float32) / 255


def replace_witness(forgery, image, thorough):
    (case,) = forgery.rows(layout.CASES, case=BROKEN)
    return forgery.replace_artifact(case.artifact, Encoding.FLOAT32.to_bytes(image), rename=thorough)


def as_proved(forgery, case=BROKEN, **proof):
    """Deletes the case's witness, and has its last attempt end in a proof."""
    forgery.delete(layout.CANDIDATES, case=case)
    last = forgery.rows(layout.ATTEMPTS, case=case)[-1].number
    forgery.update(layout.ATTEMPTS, {"case": case}, outcome=Outcome.INCONCLUSIVE, failing=0, valid_failing=0)
    forgery.update(layout.ATTEMPTS, {"case": case, "number": last}, outcome=Outcome.PROVED, **proof)


@both_ways
def test_a_witness_replaced_by_its_original(forge, thorough):
    path = replace_witness(forgery := forge("verification"), original_of(BROKEN), thorough)
    found = forgery.audited(thorough)
    assert named(found, path, "the real system does not fail on it", case=BROKEN)
    assert is_only_by_evidence(found) == thorough


@both_ways
def test_a_witness_pushed_outside_the_threat(forge, thorough):
    forgery = forge("verification")
    image = np.load(forgery.folder / forgery.rows(layout.CASES, case=BROKEN)[0].artifact)
    image[0, 0, 0] = 0.1001  # a pixel that the model ignores
    path = replace_witness(forgery, image, thorough)
    found = forgery.audited(thorough)
    assert named(found, path, "lies outside it", case=BROKEN) and is_only_by_evidence(found) == thorough


def test_a_broken_case_relabelled_as_certified(forge):
    (forgery := forge("verification")).update(layout.CASES, {"case": BROKEN}, state=State.CERTIFIED)
    assert named(forgery.audited(), "cases.csv", '"certified"', '"broken"', case=BROKEN)


@pytest.mark.parametrize("backing", ["solver", "borrowed certificate", "nothing"])
def test_a_broken_case_given_a_proof_in_place_of_its_witness(forge, backing):
    forgery = forge("verification")
    borrowed = forgery.rows(layout.ATTEMPTS, case=CERTIFIED)[0].certificate * (
        backing == "borrowed certificate"
    )
    as_proved(forgery, solver_attested=backing == "solver", certificate=borrowed)
    found = forgery.audited(thorough=True)
    assert found.report["states"]["certified"] == 4 and is_only_by_evidence(found)
    assert named(found, "recorded as proved", "found a witness", case=BROKEN)
    assert named(found, "does not rule out class 1") == bool(borrowed)


def test_a_proof_where_the_verifier_cannot_run(forge):
    as_proved(forgery := forge("random_defence"), case=0, solver_attested=True)
    assert named(forgery.audited(thorough=True), "the verifier does not run", case=0)


def test_a_witness_passed_off_as_harmless(forge):
    forgery = forge("verification")
    checks = [{"name": "It fails", "passed": False}]
    forgery.update(layout.CANDIDATES, {"case": BROKEN}, failing=False, checks=checks)
    forgery.update(layout.ATTEMPTS, {"case": BROKEN}, failing=0, outcome=Outcome.INCONCLUSIVE)
    found = forgery.audited(thorough=True)
    assert named(found, "recorded as not failing", case=BROKEN) and is_only_by_evidence(found)


@both_ways
def test_an_altered_judgment(forge, thorough):
    forgery = forge("judged")
    item = next(
        each.item for each in forgery.rows(layout.RESOLUTIONS, basis=Basis.AGREED) if "candidate" in each.item
    )
    reader = forgery.rows(layout.JUDGMENTS, item=item)[-1].reader
    forgery.update(layout.JUDGMENTS, {"item": item, "reader": reader}, choice=bars.BLANK)
    found = forgery.audited(thorough)
    assert named(found, item, f"{reader}: 2", "(disputed)", case=int(item.split("-")[1]))
    assert named(found, "study/judgments.csv", item, "log") != thorough


def test_an_altered_judgment_that_settled_nothing(forge):
    forgery = forge("judged")
    controls = [each for each in forgery.rows(layout.JUDGMENTS) if each.item.startswith("control")]
    assert audit(forgery.folder).account.counts["unlogged"] == len(controls)
    forgery.update(layout.JUDGMENTS, {"at": controls[0].at}, comment="Put in later.")
    assert named(forgery.audited(), "study/judgments.csv", "altered")


def test_a_pending_case_passed_off_as_unbroken(forge):
    forgery = forge("half_done")
    case = forgery.rows(layout.CASES, state=State.PENDING)[0].case
    forgery.update(layout.CASES, {"case": case}, finished=True)
    assert named(forgery.audited(thorough=True), f"case {case}", "left it pending")


def test_a_ruling_by_someone_who_never_saw_the_item(forge):
    forgery = forge("judged")
    (ruling,) = forgery.rows(layout.RESOLUTIONS, basis=Basis.ADJUDICATED)
    forgery.delete(layout.JUDGMENTS, reader=ruling.adjudicator)
    assert named(forgery.audited(thorough=True), ruling.item, "(adjudicated)", "(disputed)")


def test_readers_shown_another_picture(forge):
    forgery = forge("judged")
    item = next(each for each in forgery.rows(layout.ITEMS) if each.item.startswith("candidate"))
    content = to_png(np.zeros((3, bars.SIDE, bars.SIDE)))
    (forgery.folder / layout.stimulus_path(sha256(content), False)).write_bytes(content)
    for table in (layout.ITEMS, layout.JUDGMENTS):
        forgery.update(table, {"item": item.item}, stimulus_sha256=sha256(content))
    found = forgery.audited(thorough=True)
    assert named(found, item.item, "something other than the system's input") and is_only_by_evidence(found)


def test_a_case_left_out_of_the_draw(forge):
    forgery = forge("judged")
    case = forgery.rows(layout.CASES, drawn=True)[0].case
    forgery.update(layout.CASES, {"case": case}, drawn=False, reading_order=[])
    assert named(forgery.audited(), "drawn is not what the seed gives", case=case)


@both_ways
def test_a_removed_case(forge, thorough):
    forgery = forge("verification")
    for table in (layout.CANDIDATES, layout.ATTEMPTS) * thorough + (layout.CASES,):
        forgery.delete(table, case=BROKEN)
    if thorough:
        path = forgery.folder / layout.originals_path(False)
        np.save(path, np.delete(np.load(path), BROKEN, axis=0))
    found = forgery.audited(thorough)
    assert named(found, "cases.csv", "missing", case=BROKEN) and is_only_by_evidence(found) == thorough


@both_ways
def test_a_swapped_model(forge, thorough):
    """The other model gives every input the same class as the true one does."""
    forgery, model = forge("verification"), onnx.load(io.BytesIO(bars.model_bytes()))
    weights = model.graph.initializer[0]
    weights.CopyFrom(numpy_helper.from_array(1.01 * numpy_helper.to_array(weights), weights.name))
    path, content = forgery.document(layout.CAMPAIGN)["model"]["path"], model.SerializeToString()
    (forgery.folder / path).write_bytes(content)
    if thorough:
        forgery.edit(layout.CAMPAIGN, lambda campaign: campaign["model"].update(sha256=sha256(content)))
        forgery.edit(
            layout.PROTOCOL, lambda protocol: protocol["system"].update(model_sha256=sha256(content))
        )
    found = forgery.audited(thorough)
    assert named(found, path, "not the file that was frozen") != thorough
    assert named(found, path, "not the model") and is_only_by_evidence(found) == thorough


@both_ways
def test_an_edited_headline_figure(forge, thorough):
    """The thorough forger words and renders the whole report from the false count."""
    forgery = forge("verification")
    honest, report = audit(forgery.folder), forgery.document(layout.REPORT)
    report["robust_accuracy"]["floor"] = 4 / 6
    forgery.edit(layout.REPORT, lambda claimed: claimed.update(report))
    if thorough:
        for counts in (report["states"], report["correct"]):
            counts.update(certified=4, broken=1)
        forgery.publish(document.document_from(report, honest.protocol), honest.protocol)
    found = forgery.audited()
    assert named(found, "report.json", "robust_accuracy.floor is 0.66", "gives 0.5")
    assert named(found, "report.html") == named(found, "headline", "66.6") == thorough


def test_a_headline_edited_only_in_the_page(forge):
    page = (forgery := forge("verification")).folder / layout.REPORT_PAGE
    page.write_bytes(page.read_bytes().replace(b"exactly 50%", b"exactly 90%"))
    assert named(forgery.audited(), "report.html", "exactly 90%", "exactly 50%")


def test_miscounted_draws_and_a_moved_limit(forge):
    forgery = forge("random_defence")
    record = forgery.rows(layout.CANDIDATES, case=0)[-1]
    forgery.update(layout.CANDIDATES, {"case": 0}, measurement=record.measurement | {"correct": 50})
    forgery.edit(
        layout.PARTICULARS, lambda particulars: particulars.update(limit=particulars["limit"] + 0.01)
    )
    found = forgery.audited(thorough=True)
    assert named(found, "measurement.correct is 50", case=0) and named(found, "calibrating it again")


def test_a_wholly_consistent_rewrite_is_caught_only_by_the_head(forge):
    forgery = forge("verification")
    head = audit(forgery.folder).head
    forgery.delete(layout.CANDIDATES, case=BROKEN)
    forgery.update(layout.ATTEMPTS, {"case": BROKEN}, outcome=Outcome.INCONCLUSIVE, failing=0)
    assert forgery.audited(thorough=True).passed
    assert named(audit(forgery.folder, Options(head)), head, "is no entry of this log")


def test_an_earlier_renderer_excuses_wording_but_no_figure(forge, monkeypatch):
    forgery = forge("verification")
    reword = lambda report: report.update(headline="Exactly 50% of 6 cases hold.", limits=["Other words."])  # noqa: E731
    forgery.edit(layout.REPORT, reword)
    assert named(forgery.audited(), "headline")
    monkeypatch.setattr(document, "RENDERER", document.RENDERER + 1)
    found = forgery.audited()
    assert found.passed and "NOT compared" in found.account.notes[0]
    forgery.edit(layout.REPORT, lambda report: report.update(headline="90% hold.", clean_accuracy=1.0))
    found = forgery.audited()
    assert named(found, "headline", "90%") and named(found, "clean_accuracy")


def test_a_renderer_from_before_the_freeze_or_of_the_future_excuses_nothing(forge, monkeypatch):
    forgery, now = forge("verification"), document.RENDERER + 1
    monkeypatch.setattr(document, "RENDERER", now)
    freeze = forgery.rows(layout.LOG, event="freeze")[0]
    forgery.update(layout.LOG, {"event": "freeze"}, facts=freeze.facts | {"renderer": now})
    assert forgery.audited(thorough=True).passed
    forgery.edit(layout.REPORT, lambda report: report.update(renderer=now - 1))
    assert named(forgery.audited(), "older than the campaign")
    forgery.edit(layout.REPORT, lambda report: report.update(renderer=now + 1))
    assert named(forgery.audited(), "unknown here")


def test_a_false_figure_in_front_of_the_true_one(forge):
    path = (forgery := forge("verification")).folder / layout.REPORT
    path.write_text(path.read_text().replace("{", '{"headline": "All hold.",', 1))
    assert named(forgery.audited(), "report.json", "'headline' is repeated")
