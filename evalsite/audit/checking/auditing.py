"""The whole audit. Each part goes on whatever the others found, so that one run names all that is wrong."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from evalsite.audit.checking import (
    bench,
    columns,
    counts,
    drawing,
    files,
    publishing,
    rounding,
    sharing,
    sweeps,
)
from evalsite.audit.checking.account import Account, Kind
from evalsite.audit.checking.examining import Examiner, Exhibit
from evalsite.audit.checking.facts import Recount
from evalsite.audit.checking.hearing import Hearing
from evalsite.audit.checking.proofs import Effort
from evalsite.audit.checking.restoring import Setting, derived
from evalsite.audit.checking.reviews import History
from evalsite.audit.checking.totals import Totals
from evalsite.bundle_format import layout
from evalsite.bundle_format.cells import Malformed
from evalsite.bundle_format.reader import Bundle, open_bundle
from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.deriving.study.evidence import SampleFrame
from solver.encoding import content_hash
from solver.evaluation import Evaluation
from solver.protocol import Protocol


@dataclass(frozen=True)
class Options:
    head: str | None = None
    solve: bool = False
    """Whether a solver-attested case gets the protocol's whole time limit."""
    workers: int = 1
    on_step: Callable[[str], object] = lambda step: None
    on_progress: Callable[[int, int], object] = lambda done, cases: None


@dataclass
class Audit:
    account: Account = field(default_factory=Account)
    head: str | None = None
    protocol: Protocol | None = None
    report: Document | None = None
    """As the evidence gives it. None if the bundle is too damaged for that."""

    @property
    def passed(self) -> bool:
        return self.report is not None and not self.account.problems


def audit(path: Path, options: Options = Options()) -> Audit:
    """Raises InputError only if this is no bundle, or one of a later format."""
    found = Audit()
    try:
        with open_bundle(path) as bundle:
            _Auditor(bundle, path, options, found).run()
    except Malformed as error:
        found.account.damaged(error)
    rounding.settle_ties(found.account)
    return found


def setting_of(bundle: Bundle, hearing: Hearing | None) -> Setting:
    amendments = list(bundle.rows(layout.AMENDMENTS))
    return Setting(
        bundle.protocol,
        bundle.particulars,
        study_id=1 if hearing else None,
        is_amended=bool(amendments),
        regenerations=frozenset(each.number for each in amendments if each.regeneration),
        resolutions=hearing.resolutions if hearing else {},
    )


class _Auditor:
    def __init__(self, bundle: Bundle, path: Path, options: Options, found: Audit) -> None:
        self.bundle, self.path, self.options, self.found = bundle, path, options, found
        self.account = found.account
        self.hearing: Hearing | None = None

    def run(self) -> None:
        bundle, account = self.bundle, self.account
        steps: list[tuple[str, str, Callable[[], None]]] = [
            ("every file's hash", layout.MANIFEST, lambda: files.check_manifest(bundle, account)),
            ("the log's chain", layout.LOG.path, self._chain),
            (
                "the evidence against the log",
                layout.LOG.path,
                lambda: files.check_commitments(bundle, account),
            ),
            ("that the model is the frozen one", layout.PROTOCOL, lambda: bench.check_files(bundle, account)),
            ("the choice of cases", layout.CASES.path, lambda: drawing.check_cases(bundle, account)),
            ("any readers' judgments", layout.STUDY, self._study),
            ("the states and the report", layout.REPORT, self._figures),
            ("each case on the real system, and each proof", layout.CASES.path, self._system),
        ]
        for number, (subject, file, check) in enumerate(steps, 1):
            self.options.on_step(f"[{number}/{len(steps)}] Checking {subject}")
            with account.reading(file):
                check()

    def _chain(self) -> None:
        self.found.head = files.check_chain(self.bundle, self.options.head, self.account)

    def _study(self) -> None:
        if study := self.bundle.study:
            self.hearing = Hearing(self.bundle, study)
            self.hearing.check(self.account)

    def _figures(self) -> None:
        if self.bundle.campaign.has_study and self.hearing is None:
            return
        if totals := self._derive(setting_of(self.bundle, self.hearing)):
            claimed, self.found.protocol = self.bundle.document(layout.REPORT), self.bundle.protocol
            self.found.report = Recount(self.bundle, totals, self.hearing, claimed).document()
            publishing.check_report(self.bundle, claimed, self.found.report, self.account)

    def _derive(self, setting: Setting) -> Totals | None:
        """None if a case could not be derived, since figures without it would only mislead."""
        bundle, account, used = self.bundle, self.account, set[str]()
        frame = SampleFrame.of(bundle.frame) if bundle.frame else None
        totals, framing = Totals(setting, frame, History.of(bundle)), drawing.Framing(bundle, setting)
        cases, unshown = 0, set(self.hearing.questions if self.hearing else ())
        for cases, file in enumerate(bundle.case_files(), 1):  # noqa: B007
            used.update(each.certificate for each in file.attempts)
            used.update([each.artifact for each in file.candidates], [each.artifact for each in file.labels])
            unshown -= {file.case.item, *(each.item for each in file.candidates)}
            with account.reading(layout.CASES.path, file.case.case):
                counts.check_counts(file, setting, bundle.campaign.status, account)
                columns.check_columns(file, found := derived(file, setting), account)
                framing.add(file, account)
                totals.add(found)
        files.check_unused(bundle, used, account)
        for key in sorted(unshown):
            account.add(
                Kind.JUDGMENT, layout.ITEMS.path, f"Item {key} shows no original or candidate of the bundle."
            )
        framing.check(account)
        return totals if totals.groups.total() == cases else None

    def _system(self) -> None:
        if (evaluation := bench.try_to_open(self.bundle, self.account)) is None:
            return
        with self.account.reading(layout.PARTICULARS):
            bench.check_particulars(self.bundle, evaluation, self.account)
        with self.account.reading("sweeps"):
            sweeps.check(self.bundle, evaluation, self.account)
        self._examine(evaluation)
        bench.blame_model(self.bundle, self.account)

    def _examine(self, evaluation: Evaluation) -> None:
        marks = [row.solver_attested for row in self.bundle.rows(layout.CASES)]
        effort = (
            Effort(self.bundle.protocol.search.time_limit)
            if self.options.solve
            else Effort.shared_among(sum(marks))
        )
        examiner, done = Examiner(self.bundle, evaluation, effort), 0
        for cases, found in sharing.examined(examiner, self._exhibits(), self.path, self.options.workers):
            self.account.merge(found)
            self.options.on_progress(done := done + cases, len(marks))

    def _exhibits(self) -> Iterator[Exhibit]:
        items = self.hearing.questions if self.hearing else {}
        for file, case in zip(self.bundle.case_files(), self.bundle.originals(), strict=True):
            if content_hash(case.original) != file.case.source_sha256:
                path = layout.originals_path(self.bundle.is_text)
                self.account.add(
                    Kind.ORIGINAL, path, f"It does not have its hash in {layout.CASES.path}.", case.index
                )
                continue
            keys = file.case.item, *(each.item for each in file.candidates)
            yield Exhibit(file, case, {key: items[key] for key in keys if key in items})
