"""All the checks of one case that need the real system or the plain checker."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evalsite.audit.checking import bench, restoring, stimuli
from evalsite.audit.checking.account import Account, Kind
from evalsite.audit.checking.proofs import Effort, Proofs
from evalsite.audit.checking.refereeing import Recheck
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import Bundle, CaseFile
from evalsite.bundle_format.records import CandidateRecord, ItemRecord
from solver.certificates.checker import Checker
from solver.evaluation import Evaluation
from solver.evidence import Case


@dataclass(frozen=True)
class Exhibit:
    file: CaseFile
    case: Case
    items: Mapping[str, ItemRecord]
    """Those of the study that show its original or one of its candidates."""


class Examiner:
    def __init__(self, bundle: Bundle, evaluation: Evaluation, effort: Effort) -> None:
        self.bundle, self.evaluation, self.effort = bundle, evaluation, effort
        checker = Checker(bundle.protocol, evaluation.referee.system, tuple(bundle.campaign.data.shape))
        self.proofs = Proofs(bundle, evaluation, checker, effort)

    def examine(self, exhibits: list[Exhibit]) -> Account:
        account = Account()
        for exhibit in exhibits:
            self._case(exhibit, account)
        return account

    def _case(self, exhibit: Exhibit, account: Account) -> None:
        case, file, row = exhibit.case, exhibit.file, restoring.case_row(exhibit.file.case)
        with account.reading(path := layout.originals_path(self.bundle.is_text), case.index):
            self._original(exhibit, row, path, account)
        earlier = 0
        for record in file.candidates:
            with account.reading(record.artifact, case.index):
                self._candidate(exhibit, record, row, earlier, account)
            earlier += record.measurement is not None
        with account.reading(layout.ATTEMPTS.path, case.index):
            self.proofs.check(file, case, account)

    def _original(self, exhibit: Exhibit, row: Any, path: str, account: Account) -> None:
        case = exhibit.case
        if row.clean_outcome:
            Recheck(self.evaluation.referee, case, account, Kind.ORIGINAL, path).original(row)
            account.counts.update(originals=1, measurements=row.measurement is not None)
        if item := exhibit.items.get(row.item_key):
            stimuli.check_item(self.bundle, item, case.original, row.source, case, account)

    def _candidate(
        self, exhibit: Exhibit, record: CandidateRecord, row: Any, earlier: int, account: Account
    ) -> None:
        case, referee, path = exhibit.case, self.evaluation.referee, record.artifact
        content = bench.content_of(self.bundle, path, Kind.CANDIDATE, case.index, account)
        recheck = Recheck(referee, case, account, Kind.CANDIDATE, path)
        recheck.candidate(restoring.candidate_row(record, row), content, earlier)
        is_witness, is_measured = record.feasible and record.failing, record.measurement is not None
        account.counts.update(candidates=1, witnesses=is_witness, measurements=is_measured)
        if item := exhibit.items.get(record.item):
            changed = referee.threat.encoding.from_bytes(content)
            stimuli.check_item(self.bundle, item, changed, layout.hash_in(path), case, account)
