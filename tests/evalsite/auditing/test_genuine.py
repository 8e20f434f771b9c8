"""Honest bundles pass, here and on a machine with other arithmetic."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.audit.bundles.importing.arrival import import_bundle
from evalsite.audit.checking import facts, sharing, telling
from evalsite.audit.checking.account import Kind
from evalsite.audit.checking.auditing import Options, audit
from evalsite.audit.checking.differences import differences
from evalsite.bundle_format import layout
from solver.certificates.checker import Checker, Confirmation, Finding
from solver.models import OnnxModel, plugin_model
from solver.referee import Referee
from solver.threats.semantic import Semantic
from tests.evalsite.auditing.conftest import MAKERS
from tests.evalsite.auditing.forging import sha256
from tests.evalsite.auditing.test_forgeries import BROKEN, CERTIFIED, named
from tests.support import campaigns as bars

RECHECKED = {
    "verification": {"originals": 6, "witnesses": 2, "certificates": 3},
    "random_defence": {"originals": 3, "measurements": 6, "limits": 1},
    "judged": {"originals": 6, "frames": 1},
    "edited_text": {"originals": 4},
    "amended": {"originals": 6, "witnesses": 2, "swept": 3},
    "guarded": {"originals": 3},
    "cancelled": {"originals": 0},
    "half_done": {"originals": 6},
}


def numbers_in(value, place=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers_in(each, (*place, key))
    elif type(value) in (int, float):
        yield place, value


@pytest.mark.parametrize("name", MAKERS)
def test_it_passes_and_no_number_of_its_report_is_believed_unless_listed(forge, name):
    forgery = forge(name)
    found, claimed = audit(forgery.folder), forgery.document(layout.REPORT)
    assert found.account.problems == [] and found.passed and not found.account.notes
    assert {count: found.account.counts[count] for count in RECHECKED[name]} == RECHECKED[name]
    assert bool(found.account.counts["stimuli"]) == (name in ("judged", "edited_text"))
    for (*outer, key), number in list(numbers_in(claimed)):
        holder = claimed
        for step in outer:
            holder = holder[step]
        holder[key] = number + 1
    (forgery.folder / layout.REPORT).write_text(json.dumps(claimed))
    rebuilt = forgery.audited().report
    assert {each.place for each in differences(rebuilt, found.report)} <= set(facts.ON_TRUST)


@pytest.mark.parametrize("name", ["amended", "guarded", "random_defence"])
def test_sweeps_attached_files_and_draws_outlive_an_import(genuine, tmp_path, name):
    first = audit(folder := genuine(name))
    write_bundle(import_bundle(folder), tmp_path / "again")
    again = audit(tmp_path / "again", Options(first.head))
    assert again.passed and again.account.counts - first.account.counts == {"entries": 1}
    assert first.account.counts <= again.account.counts


def test_the_command_needs_no_home_and_takes_a_zip(genuine, installation, tmp_path):
    folder = genuine("judged")
    head = json.loads((folder / layout.REPORT).read_bytes())["log_head"]
    archive = shutil.make_archive(tmp_path / "elsewhere", "zip", folder.parent, folder.name)
    done = installation.call("audit", archive, "--head", head.upper(), "--report", tmp_path / "again.html")
    assert (done.returncode, done.stdout[:6]) == (0, "PASSED"), done.stdout + done.stderr
    assert head in done.stdout and "who the readers were" in done.stdout
    assert (tmp_path / "again.html").read_bytes() == (folder / layout.REPORT_PAGE).read_bytes()
    assert not installation.home.exists()


def test_several_processes_find_what_one_does(forge, monkeypatch):
    forgery = forge("verification")
    forgery.update(layout.CASES, {"case": 5}, clean_outputs=[9.0, 0.0, -1.0])
    alone = forgery.audited()
    monkeypatch.setattr(sharing, "SECONDS_ALONE", 0)
    monkeypatch.setattr(sharing, "SECONDS_FOR_A_CHUNK", 60)
    assert named(alone, "outputs", case=5)
    assert telling.document_of(forgery.audited(workers=2), None) == telling.document_of(alone, None)


def test_an_earlier_head_vouches_only_if_no_evidence_follows(forge):
    forgery = forge("verification")
    entries = forgery.rows(layout.LOG)
    assert named(audit(forgery.folder, Options(entries[0].sha256)), "earlier entry", "number 1 of")
    found = audit(forgery.folder, Options(entries[-2].sha256))
    assert found.passed and "earlier entry" in found.account.notes[0]
    assert "no later entry" in list(telling.lines_of(found, entries[-2].sha256))[-1]
    assert named(audit(forgery.folder, Options("")), "Give all its 64 digits")


def test_a_true_verdict_on_the_solvers_word_is_proved_here(forge):
    forgery = forge("verification")
    forgery.update(layout.ATTEMPTS, {"case": CERTIFIED}, certificate="", solver_attested=True)
    found = forgery.audited(thorough=True, solve=True)
    assert found.passed and found.report["solver_attested"] == found.account.counts["proved_here"] == 1


@pytest.mark.parametrize(("misses", "passes"), [(1, True), (2, False)])
def test_a_certificate_that_falls_short_needs_another_that_does_not(genuine, monkeypatch, misses, passes):
    folder, check, short = (
        genuine("verification"),
        Checker.check,
        [Confirmation(Finding.NOT_CONFIRMED)] * misses,
    )
    monkeypatch.setattr(Checker, "check", lambda *arguments: short.pop() if short else check(*arguments))
    assert audit(folder).passed == passes


@pytest.mark.parametrize(("drift", "passes"), [(1e-6, True), (1e-2, False)])
def test_another_machines_last_bits_are_allowed_for(genuine, monkeypatch, drift, passes):
    folder, outputs = genuine("verification"), OnnxModel.outputs
    monkeypatch.setattr(OnnxModel, "outputs", lambda *arguments: outputs(*arguments) * np.float32(1 + drift))
    assert audit(folder).passed == passes


def test_a_transform_may_round_one_value_the_other_way(genuine, monkeypatch):
    folder, render = genuine("judged"), Semantic.render

    def raised_by(levels):
        corner = np.zeros((1, bars.SIDE, bars.SIDE), np.float32)
        corner[0, 0, 0] = np.float32(levels) / 255
        return lambda *arguments: render(*arguments) + corner

    monkeypatch.setattr(Semantic, "render", raised_by(1))
    assert audit(folder).passed
    monkeypatch.setattr(Semantic, "render", raised_by(2))
    assert named(audit(folder), "lies outside it")


@pytest.mark.parametrize("drift", [0, 1e-6])
def test_a_tie_is_excused_only_where_arithmetic_is_seen_to_differ(genuine, monkeypatch, drift):
    folder, outputs, check = genuine("verification"), OnnxModel.outputs, Referee.check

    def tipped(referee, case, *arguments):
        return replace(check(referee, case, *arguments), failing=case.index != BROKEN)

    monkeypatch.setattr(OnnxModel, "outputs", lambda *arguments: outputs(*arguments) * np.float32(1 + drift))
    monkeypatch.setattr(Referee, "check", tipped)
    found = audit(folder)
    assert found.passed == bool(drift)
    assert f"case {BROKEN}: It is recorded as failing" in "\n".join(telling.lines_of(found, None))


def test_a_plug_in_that_is_not_installed_is_never_a_pass(forge):
    forgery, content = forge("verification"), plugin_model.MAGIC + b' "theirs"}'
    (forgery.folder / forgery.document(layout.CAMPAIGN)["model"]["path"]).write_bytes(content)
    forgery.edit(layout.CAMPAIGN, lambda campaign: campaign["model"].update(sha256=sha256(content)))
    forgery.edit(layout.PROTOCOL, lambda protocol: protocol["system"].update(model_sha256=sha256(content)))
    found = forgery.audited(thorough=True)
    assert [each.kind for each in found.account.problems] == [Kind.UNCHECKED] and named(found, '"theirs"')
    assert next(telling.lines_of(found, None)).startswith("NOT CHECKED")
