"""A bundle's epsilon sweeps, which change no state but shape its curve."""

from evalsite.audit.checking.account import Account, Kind
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import Bundle
from solver.evaluation import Evaluation
from solver.sweeps import filing
from solver.sweeps.checking import check_sweeps
from solver.sweeps.records import swept_cases


def check(bundle: Bundle, evaluation: Evaluation, account: Account) -> None:
    """Results come in the order that workers finished them, so the swept originals are held in memory."""
    swept = swept_cases(filing.results_in(bundle.manifest.files, bundle.read))
    cases = {case.index: case for case in bundle.originals() if case.index in swept} if swept else {}
    entries = ((entry.event, entry.facts) for entry in bundle.rows(layout.LOG))
    for file, message in check_sweeps(
        evaluation, bundle.manifest.files, bundle.read, cases.__getitem__, entries
    ):
        account.add(Kind.CANDIDATE, file, message)
    account.counts["swept"] = len(swept)
