"""However a bundle is mangled, the command names it, and never with a traceback."""

import argparse
import csv
import io
import json
import random
import zipfile

import pytest

from evalsite.audit.checking.auditing import audit
from evalsite.bundle_format import layout
from evalsite.commands import audit as command
from solver.errors import InputError
from tests.evalsite.auditing.test_forgeries import named

ODD_CELLS = [
    "",
    "-1",
    "7",
    "1e999",
    "nan",
    "true",
    "[]",
    "{}",
    '"\\ud800"',
    "[{}]",
    "../x",
    "\x1b[2J",
    "9" * 30,
]


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # the command sets it, and this undoes that

    def call(*arguments):
        command.add_arguments(parser := argparse.ArgumentParser())
        return command.run(
            parser.parse_args([*map(str, arguments), "--workers", "1"])
        ), capsys.readouterr().out

    return call


def with_a_cell_changed(content, chance):
    rows = list(csv.reader(io.StringIO(content.decode(), newline="")))
    row, text = chance.choice(rows[1:] or rows), io.StringIO()
    row[chance.randrange(len(row))] = chance.choice(ODD_CELLS)
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def with_a_byte_changed(content, chance):
    at = chance.randrange(len(content))
    return content[:at] + bytes([content[at] ^ chance.randrange(1, 256)]) + content[at + 1 :]


@pytest.mark.parametrize("name", ["verification", "judged"])
def test_any_one_cell_or_byte(forge, run, name):
    forgery, chance = forge(name), random.Random(0)
    paths = sorted(
        path for path in forgery.folder.rglob("*") if path.is_file() and path.name != layout.MANIFEST
    )
    evidence = [path for path in paths if path.name in ("cases.csv", "candidates.csv", "attempts.csv")]
    for path in chance.sample(paths, 3) + evidence:
        content, is_table = path.read_bytes(), path.suffix == ".csv"
        path.write_bytes(
            changed := (with_a_cell_changed if is_table else with_a_byte_changed)(content, chance)
        )
        forgery.mend_manifest()
        status, printed = run(forgery.folder)
        assert printed.startswith(("PASSED", "FAILED", "NOT CHECKED")) and "\x1b" not in printed
        if changed != content and (path in evidence or path.suffix in (".npy", ".png", ".onnx", ".html")):
            assert status == 1, path
        path.write_bytes(content)


def test_missing_altered_and_extra_files_are_each_named(genuine, run):
    folder = genuine("verification")
    (folder / "notes.txt").write_text("Mine.")
    assert "notes.txt" in audit(folder).account.notes[0]
    (missing := next(folder.glob("artifacts/*"))).unlink()
    (folder / layout.README).write_text("All is well.")
    (folder / "artifacts" / "extra.npy").touch()
    status, printed = run(folder, "--json")
    files = {each["file"] for each in json.loads(printed)["problems"] if each["kind"] == "manifest"}
    assert (status, files) == (1, {f"artifacts/{missing.name}", layout.README, "artifacts/extra.npy"})


def test_a_person_sees_each_step_and_then_what_the_verdict_means(genuine, run, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    folder = genuine("cancelled")
    assert "PASSED, with no head to check the log against." in run(folder)[1]
    assert "[1/8] Checking every file" in terminal.getvalue() and "[8/8]" in terminal.getvalue()
    (folder / layout.README).write_text("All is well.")
    printed = run(folder)[1]
    assert printed.splitlines()[-1].startswith("FAILED. Do not rely") and "PASSED" not in printed


def test_a_table_that_was_saved_again_gets_a_likely_cause(genuine):
    table = (folder := genuine("verification")) / layout.CASES.path
    table.write_bytes(table.read_bytes().replace(b"\r\n", b"\n"))
    (problem,) = audit(folder).account.problems
    assert problem.file == "cases.csv" and "spreadsheet" in problem.message and "line ends" in problem.message


def test_a_path_that_leaves_the_bundle(forge, tmp_path):
    forgery = forge("verification")
    forgery.edit(layout.MANIFEST, lambda manifest: manifest["files"].update({"../outside": "0" * 64}))
    assert named(audit(forgery.folder), "../outside", "leaves the bundle")
    with zipfile.ZipFile(tmp_path / "bundle.zip", "w") as archive:
        archive.writestr("../outside", "")
    assert named(audit(tmp_path / "bundle.zip"), "leaves the bundle")


def test_only_what_is_no_bundle_or_of_a_later_format_is_bad_input(forge, tmp_path):
    forgery = forge("cancelled")
    (forgery.folder / layout.MANIFEST).unlink()
    assert named(audit(forgery.folder), layout.MANIFEST, "missing")
    forgery.edit(layout.CAMPAIGN, lambda campaign: campaign.update(format=0))
    assert named(forgery.audited(), layout.CAMPAIGN, "format")
    forgery.edit(layout.CAMPAIGN, lambda campaign: campaign.update(format=layout.FORMAT + 1))
    for path, told in (
        (forgery.folder, "has format"),
        (tmp_path, "not a bundle"),
        (tmp_path / "none", "not exist"),
    ):
        with pytest.raises(InputError, match=told):
            audit(path)
