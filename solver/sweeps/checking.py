"""Rechecks a bundle's sweeps: their hashes against the log, their witnesses and their certificates."""

import hashlib
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from solver.certificates.checker import Checker
from solver.errors import InputError
from solver.evidence import Candidate, Case, Outcome
from solver.protocol import Protocol, document_hash
from solver.referee import Referee
from solver.sweeps import filing
from solver.sweeps.radii import ball_at, referee_at
from solver.sweeps.records import ANSWERED, ASKED, Request, Result, Step, Witness, validity_of

if TYPE_CHECKING:
    from solver.evaluation import Evaluation

LOGGED = (
    (filing.REQUESTS, Request, ASKED, "request_sha256"),
    (filing.RESULTS, Result, ANSWERED, "result_sha256"),
)


class Fault(NamedTuple):
    file: str
    message: str


def check_sweeps(
    evaluation: "Evaluation",
    names: Iterable[str],
    read: filing.Read,
    case_of: Callable[[int], Case],
    log_entries: Iterable[tuple[str, Mapping[str, Any]]],
) -> Iterator[Fault]:
    """`case_of` raises LookupError for an unknown index. A solver-attested proof is taken on trust."""
    names = {name for name in names if name.startswith(filing.FOLDER)}
    entries = [(event, facts) for event, facts in log_entries if event in (ASKED, ANSWERED)]
    audit = _Audit(evaluation.protocol, evaluation.referee, evaluation.can_prove, names, read, case_of)
    try:
        yield from _unlogged(names, read, entries)
        requests = {request.number: request for request in filing.requests_in(names, read)}
        for name in filing.named(filing.RESULTS, names):
            result = filing.parsed(Result, name, read)
            yield from (Fault(name, fault) for fault in audit.faults(requests.get(result.sweep), result))
    except InputError as error:
        yield Fault(error.place, f"It {error.message}")


def _unlogged(
    names: Collection[str], read: filing.Read, entries: list[tuple[str, Mapping[str, Any]]]
) -> Iterator[Fault]:
    for folder, kind, logged_as, key in LOGGED:
        logged = [facts.get(key) for event, facts in entries if event == logged_as]
        for name, sha256 in zip_longest(filing.named(folder, names), logged):
            if name is None:
                yield Fault(folder, f"The log records a file with the hash {sha256}, which is missing.")
            elif document_hash(filing.parsed(kind, name, read).document()) != sha256:
                yield Fault(name, "It is not what the log records.")


@dataclass(frozen=True)
class _Audit:
    protocol: Protocol
    referee: Referee
    can_prove: bool
    names: Collection[str]
    read: filing.Read
    case_of: Callable[[int], Case]
    checkers: dict[float, Checker] = field(default_factory=dict)

    def faults(self, request: Request | None, result: Result) -> Iterator[str]:
        if request is None or not set(result.steps) <= set(request.cases):
            yield "No sweep asked for these cases."
            return
        for index, steps in result.steps.items():
            for step in steps:
                if fault := self._fault(request, index, step):
                    yield f"Case {index} at radius {step.radius:g}: {fault}"

    def _fault(self, request: Request, index: int, step: Step) -> str:
        if step.radius not in request.radii:
            return "The sweep did not ask for that radius."
        try:
            fault = self._of_proof(self.case_of(index), step) if step.outcome is Outcome.PROVED else ""
            if step.witness and not fault:
                referee = referee_at(self.referee, request, step.radius)
                return self._of_witness(referee, self.case_of(index), step.witness)
        except LookupError:
            return "The campaign has no such case."
        except (ValueError, OSError, EOFError) as error:
            return f"Its evidence cannot be used: {error}"
        return fault

    def _of_proof(self, case: Case, step: Step) -> str:
        if not self.can_prove:
            return "It is recorded as proved, but the verifier cannot run on this campaign."
        if step.certificate is None:
            return (
                ""
                if step.solver_attested
                else "Its proof has no certificate, and is not marked solver-attested."
            )
        certificate = self._file(filing.certificate_name(step.certificate), step.certificate)
        return self._checker(step.radius, case).check(case, certificate).reason

    def _of_witness(self, referee: Referee, case: Case, witness: Witness) -> str:
        name = filing.witness_name(witness.artifact, referee.threat.encoding)
        found = referee.check(case, self._file(name, witness.artifact), [])
        if not found.feasible:
            return "Its witness lies outside that ball."
        return self._difference(witness, referee.measure(case, found) if referee.system.is_random else found)

    def _difference(self, witness: Witness, found: Candidate) -> str:
        if not found.failing:
            return "The real system does not fail on its witness."
        if not math.isclose(witness.distance, found.distance or 0.0, rel_tol=1e-12):
            return (
                f"Its witness is recorded at a distance of {witness.distance}, but lies at {found.distance}."
            )
        if witness.validity is not (validity := validity_of(found, self.protocol.oracle)):
            return f"Its witness is recorded as {witness.validity}, but is {validity}."
        return ""

    def _checker(self, radius: float, case: Case) -> Checker:
        if radius not in self.checkers:
            protocol = self.protocol.model_copy(update={"threat": ball_at(self.protocol.threat, radius)})
            self.checkers[radius] = Checker(protocol, self.referee.system, case.original.shape)
        return self.checkers[radius]

    def _file(self, name: str, sha256: str) -> bytes:
        if name not in self.names or hashlib.sha256(content := self.read(name)).hexdigest() != sha256:
            raise InputError("is missing or has been changed.", name)
        return content
