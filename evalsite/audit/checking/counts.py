"""Searches count more than they save. Those counts cannot be repeated, but they must fit what was saved."""

from collections.abc import Iterator

from evalsite.audit.checking.account import Account, Kind
from evalsite.audit.checking.restoring import Setting
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import CaseFile
from evalsite.bundle_format.records import AttemptRecord, CandidateRecord
from solver.evidence import Outcome
from solver.generation import counting
from solver.questions import Objective

COUNTS = (
    *("generated", "feasible", "failing", "suspects", "dismissed", "ruled", "valid", "valid_failing"),
    *("forward", "backward", "draws", "validation_forward", "validation_draws", "seconds"),
)
SOLVERS_TOLERANCE = 1e-3


def check_counts(file: CaseFile, setting: Setting, status: str, account: Account) -> None:
    index = file.case.case
    for told in _of_case(file, status):
        account.add(Kind.TABLE, layout.CASES.path, told, index)
    for attempt in file.attempts:
        saved = [each for each in file.candidates if each.attempt == attempt.number]
        for told in (*_of_attempt(attempt, saved, setting), *_of_floor(attempt, file.candidates)):
            account.add(Kind.TABLE, layout.ATTEMPTS.path, f"Attempt {attempt.number} {told}", index)
    for told in (*_of_candidates(file), *_of_choice(file.candidates)):
        account.add(Kind.TABLE, layout.CANDIDATES.path, told, index)


def _of_case(file: CaseFile, status: str) -> Iterator[str]:
    case = file.case
    for name, records in ("attempts", file.attempts), ("candidates", file.candidates):
        if [each.number for each in records] != list(range(1, len(records) + 1)):
            yield f"Its {name} are not numbered 1, 2, 3 and so on, so one is missing or out of order."
    if status == "finished" and not case.finished:
        yield "It is not finished, but its campaign is."
    if case.clean_outcome:
        return
    if case.clean_fails or case.clean_prediction is not None or case.clean_measurement or case.clean_verdict:
        yield "It has no clean outcome, but has the results of a clean run."
    if any(attempt.outcome is Outcome.PROVED for attempt in file.attempts):
        yield "It has a proof, but no clean run."
    if case.finished and not any(attempt.outcome is Outcome.ERROR for attempt in file.attempts):
        yield "It is finished, but has neither a clean run nor an error."


def _of_attempt(attempt: AttemptRecord, saved: list[CandidateRecord], setting: Setting) -> Iterator[str]:
    witnesses = sum(each.feasible and each.failing for each in saved)
    if negative := [name for name in COUNTS if getattr(attempt, name) < 0]:
        yield f"has a negative {negative[0]}."
    if witnesses and attempt.outcome is not Outcome.WITNESS:
        yield f'saved a witness, but its outcome is "{attempt.outcome}".'
    if attempt.amendment in setting.regenerations:
        return
    if not witnesses <= attempt.failing <= attempt.feasible <= attempt.generated:
        counted = f"{attempt.generated} generated, {attempt.feasible} feasible and {attempt.failing} failing"
        yield f"counts {counted}, and saved {witnesses} witnesses. Those cannot all be true."
    if attempt.dismissed and not setting.protocol.rule:
        yield f"says that a rule dismissed {attempt.dismissed} failures, but the protocol has no rule."
    if told := counting.disagreement(setting.protocol.threat, attempt, setting.protocol.system.is_random):
        yield f"disagrees with itself: {told}."


def _of_floor(attempt: AttemptRecord, candidates: list[CandidateRecord]) -> Iterator[str]:
    floor = attempt.objective_bound if attempt.objective == Objective.CLOSEST else None
    distances = [each.distance or 0.0 for each in candidates if each.feasible and each.failing]
    if floor and distances and floor > (nearest := min(distances)) + SOLVERS_TOLERANCE * max(1.0, nearest):
        yield f"says that no witness is closer than {floor:g}, but one lies at {nearest:g}."


def _of_candidates(file: CaseFile) -> Iterator[str]:
    for each in file.candidates:
        is_decided = each.selection is None or each.measurement is not None
        if all(check["passed"] for check in each.checks) != (
            each.feasible and (each.failing or not is_decided)
        ):
            yield f"Candidate {each.number}'s checks do not agree with its columns feasible and failing."
        if each.inclusion is not None and not 0 < each.inclusion <= 1:
            yield f"Candidate {each.number}'s inclusion is {each.inclusion}, which is no chance."


def _of_choice(candidates: list[CandidateRecord]) -> Iterator[str]:
    """On a random system, a failure could be hidden by never measuring it. With a rule, verdicts rank first."""
    offered = [each for each in candidates if each.feasible and each.selection and not each.rule_verdict]
    failures = {each.number: each.selection["failures"] for each in offered if each.selection}
    measured = [failures[each.number] for each in offered if each.measurement]
    is_broken = any(each.failing for each in offered)
    if failures and max(measured, default=-1) < max(failures.values()) and not is_broken:
        best = max(failures, key=failures.__getitem__)
        yield f"Candidate {best} failed on the most selection draws, but was not measured on fresh ones."
