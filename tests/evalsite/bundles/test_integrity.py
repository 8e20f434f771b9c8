import shutil

from adjudication import managing
from evalsite.bundle_format import layout
from tests.support.bundles import correct_manifest, edit_table, faults_in


def changed(row, **fields):
    return lambda rows: [each._replace(**fields) if each is rows[row] else each for each in rows]


def without(row):
    return lambda rows: [each for each in rows if each is not rows[row]]


def repeated(row):
    return lambda rows: [*rows, rows[row]]


def unnoticed(folder, edits):
    """The edits, each with the manifest corrected, for which no fault names the table."""
    assert faults_in(folder) == []
    missed = []
    for number, (table, edit) in enumerate(edits):
        copy = shutil.copytree(folder, folder.with_name(f"copy-{number}"))
        edit_table(copy, table, edit)
        if not any(fault.startswith(table.path) for fault in faults_in(copy)):
            missed.append((number, table.path))
    return missed


def test_the_log_notices_any_change_to_what_the_machines_stored(verified, written):
    folder = written(verified)
    edits = [
        (layout.CASES, changed(0, label=2)),
        (layout.CASES, changed(-1, clean_fails=False)),
        (layout.CASES, changed(-1, clean_entry=None)),
        (layout.DEVELOPMENT, changed(0, label=2)),
        (layout.ATTEMPTS, changed(0, certificate="")),
        (layout.ATTEMPTS, without(0)),
        (layout.ATTEMPTS, repeated(-1)),
        (layout.CANDIDATES, changed(0, distance=0.01)),
        (layout.CANDIDATES, without(-1)),
        (layout.JOBS, changed(0, kind="regenerate")),
        (layout.LOG, changed(0, actor="someone else")),
        (layout.LOG, changed(0, actor="someone else", salt="")),
        (layout.LOG, changed(0, actor="someone else", subject="R1", salt="")),
        (layout.LOG, changed(1, facts={})),
        (layout.LOG, without(1)),
    ]
    assert unnoticed(folder, edits) == []

    swapped = [next(folder.glob(pattern)) for pattern in ("artifacts/*", "model/*", "originals/cases.npy")]
    for path in swapped:
        path.write_bytes(path.read_bytes()[:-1] + b"!")
    correct_manifest(folder)
    assert [folder / fault.partition(":")[0] for fault in faults_in(folder)] == swapped


def test_verdicts_cover_their_judgments_and_the_lock_covers_the_rest(eventful, evaluator, written):
    edits = [
        (layout.JUDGMENTS, lambda rows: changed(-1, choice=(rows[-1].choice + 1) % 3)(rows)),
        (layout.JUDGMENTS, changed(-1, blind=False)),
        (layout.JUDGMENTS, without(-1)),
        (layout.RESOLUTIONS, repeated(0)),
        (layout.READERS, changed(0, excluded=False)),
    ]
    assert unnoticed(written(eventful, "open/bundle"), edits) == []
    managing.lock(eventful.study, evaluator.user)
    edits = [(layout.JUDGMENTS, repeated(0)), (layout.ITEMS, changed(0, expected=1))]
    assert unnoticed(written(eventful, "locked/bundle"), edits) == []
