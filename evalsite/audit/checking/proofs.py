"""A case's proofs: each certificate by the plain checker, and a solver's bare word by trying to refute it."""

from dataclasses import dataclass

from evalsite.audit.checking import bench
from evalsite.audit.checking.account import Account, Kind
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import Bundle, CaseFile
from evalsite.bundle_format.records import AttemptRecord
from solver.budget import never
from solver.certificates.checker import Checker, Confirmation, Finding
from solver.evaluation import Evaluation
from solver.evaluation.attacking import QUICK, Attacker
from solver.evaluation.solving_again import solve_again
from solver.evidence import Attempt, Case, Outcome
from solver.threats.ball import Ball

PROBING_SECONDS = 60.0
LEAST_PROBE, MOST_PROBE = 0.5, 5.0


@dataclass(frozen=True)
class Effort:
    """What to spend on each case that has a proof but no confirmed certificate."""

    seconds: float

    @classmethod
    def shared_among(cls, cases: int) -> "Effort":
        """Each gets some time however many there are, so that a false one cannot hide in a crowd."""
        return cls(min(MOST_PROBE, max(LEAST_PROBE, PROBING_SECONDS / max(cases, 1))))


@dataclass(frozen=True)
class Proofs:
    bundle: Bundle
    evaluation: Evaluation
    checker: Checker
    effort: Effort

    def check(self, file: CaseFile, case: Case, account: Account) -> None:
        proofs = [attempt for attempt in file.attempts if attempt.outcome is Outcome.PROVED]
        if proofs and not (self.evaluation.can_prove and self.bundle.campaign.provable):
            told = "It is recorded as proved, but the verifier does not run under this protocol."
            account.add(Kind.PROOF, layout.ATTEMPTS.path, told, case.index)
            return
        findings = [self._finding(proof, case, account) for proof in proofs]
        unconfirmed = [
            (proof, each) for proof, each in zip(proofs, findings, strict=True) if each and not each.confirmed
        ]
        is_backed = any(each and each.confirmed for each in findings)
        is_conflict = file.case.clean_fails or any(attempt.failing for attempt in file.attempts)
        if proofs and not (is_backed or is_conflict):
            ending = self._refute(case, max(self.effort.seconds, MOST_PROBE * bool(unconfirmed)), account)
            account.counts[ending] += 1
            is_backed = ending == "proved_here"
        for proof, found in unconfirmed:
            _report(proof, found, is_backed, account)

    def _finding(self, proof: AttemptRecord, case: Case, account: Account) -> Confirmation | None:
        """None if it has no certificate."""
        if not proof.certificate:
            if not proof.solver_attested:
                told = f"Attempt {proof.number} is recorded as a proof, with no certificate and no solver's word."
                account.add(Kind.PROOF, layout.ATTEMPTS.path, told, case.index)
            return None
        content = bench.content_of(self.bundle, proof.certificate, Kind.PROOF, case.index, account)
        found = self.checker.check(case, content)
        account.counts["certificates"] += found.confirmed
        return found

    def _refute(self, case: Case, seconds: float, account: Account) -> str:
        """Returns the name of the count that the case goes to."""
        attempts = self._attack(case)
        if not any(each.is_witness for attempt in attempts for each in attempt.candidates):
            attempts = [solve_again(self.evaluation, case, seconds)]
        for witness in (each for attempt in attempts for each in attempt.candidates if each.is_witness):
            told = (
                "It is recorded as proved, but this audit found a witness: at a distance of "
                f"{witness.distance or 0:.4g}, inside the threat, the real system answers class {witness.prediction}."
            )
            account.add(Kind.PROOF, layout.ATTEMPTS.path, told, case.index)
            return "refuted"
        if attempts[0].outcome is not Outcome.PROVED:
            return "attested"
        return (
            "proved_here" if self.checker.check(case, attempts[0].certificate).confirmed else "attested_again"
        )

    def _attack(self, case: Case) -> list[Attempt]:
        """Unlike the solver's, what this finds does not depend on the machine's speed."""
        referee, search = self.evaluation.referee, self.evaluation.protocol.search
        if not isinstance(referee.threat, Ball) or not referee.rivals(case):
            return []
        unlimited = search.model_copy(update={"max_passes": None, "time_limit": PROBING_SECONDS})
        attacker = Attacker(referee.threat, referee, [case], unlimited, never)
        attacker.run([QUICK], [case])
        return attacker.attempts[case.index]


def _report(proof: AttemptRecord, found: Confirmation, is_backed: bool, account: Account) -> None:
    """The checker can fall just short of a true bound, so another confirmed certificate makes up for that."""
    if is_backed and found.finding is Finding.NOT_CONFIRMED:
        account.counts["replaced"] += 1
    else:
        account.add(Kind.PROOF, proof.certificate, f"It is recorded as proved. {found.reason}", proof.case)
