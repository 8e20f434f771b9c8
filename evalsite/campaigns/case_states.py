"""Brings each case's stored state into line with its evidence and judgments."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from adjudication import studies
from adjudication.choices import UNUSABLE, Choice
from evalsite.campaigns.models import Attempt, Campaign, Candidate, Case
from solver.evidence import Outcome
from solver.questions import Objective
from solver.states import State, Tally, Validity, derive_state, validity_from
from solver.validity.spec import Oracle

CHANGING_FIELDS = [
    "clean_outcome",
    "clean_fails",
    "prediction",
    "outputs",
    "suspicion",
    "measurement",
    "verdict",
    "clean_forward",
    "clean_draws",
    "finished",
    "state",
    "frozen_state",
    "basis",
    "distance_floor",
    "witness",
    "chosen",
    "failing_unjudged",
    "solver_attested",
]


@dataclass(frozen=True)
class Dossier:
    """All the evidence about one case."""

    case: Case
    attempts: list[Attempt]
    witnesses: list[tuple[Candidate, Validity]]
    """The saved ones, best first: the mildest, unless the question was for the worst."""

    def ending_in(self, outcome: Outcome) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.outcome == outcome]

    def judged(self, *validities: Validity) -> list[Candidate]:
        return [witness for witness, validity in self.witnesses if validity in validities]

    def solves(self, objective: Objective) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.objective == objective]

    def as_frozen(self) -> "Dossier":
        """Without the work of amendments. Judgments made since still count."""
        attempts = {attempt.pk: attempt for attempt in self.attempts if attempt.amendment_id is None}
        witnesses = [
            (witness, validity) for witness, validity in self.witnesses if witness.attempt_id in attempts
        ]
        return Dossier(self.case, list(attempts.values()), witnesses)

    @cached_property
    def tally(self) -> Tally:
        return Tally(
            clean_fails=self.case.clean_fails,
            proved=bool(self.ending_in(Outcome.PROVED)),
            failing=sum(attempt.failing for attempt in self.attempts),
            valid=len(self.judged(Validity.VALID)),
            invalid=len(self.judged(Validity.INVALID)),
            finished=self.case.finished,
            errored=bool(self.attempts) and self.attempts[-1].outcome == Outcome.ERROR,
        )


def gather(campaign: Campaign, cases: list[Case]) -> list[Dossier]:
    """Read the evidence of a job's worth of cases, in a fixed number of queries."""
    attempts, witnesses = defaultdict(list), defaultdict(list)
    for attempt in Attempt.objects.filter(case__in=cases):
        attempts[attempt.case_id].append(attempt)
    found = list(
        Candidate.objects.filter(case__in=cases, feasible=True, failing=True).order_by("distance", "pk")
    )
    answers = (
        studies.resolutions(campaign.study, [witness.item_key for witness in found]) if campaign.study else {}
    )
    labels = {case.pk: case.label for case in cases}
    for witness in found:
        witnesses[witness.case_id].append(
            (witness, _validity(campaign, witness, labels[witness.case_id], answers))
        )
    return [_best_first(Dossier(case, attempts[case.pk], witnesses[case.pk])) for case in cases]


def refresh(campaign: Campaign, cases: list[Case]) -> list[Dossier]:
    """Derive the cases' states and save them. The caller holds the campaign's lock."""
    dossiers, amended = gather(campaign, cases), campaign.amendments.exists()
    for dossier in dossiers:
        _derive(dossier, amended)
    if campaign.protocol.system.is_random:
        _note_chosen(cases)
    # An upsert writes a chunk in one statement; bulk_update spends far longer building its CASE expressions.
    Case.objects.bulk_create(
        cases, update_conflicts=True, update_fields=CHANGING_FIELDS, unique_fields=["id"]
    )
    return dossiers


def mark(campaign: Campaign, cases: list[Case], *, finished: bool) -> None:
    for case in cases:
        case.finished = finished
    refresh(campaign, cases)


def _note_chosen(cases: list[Case]) -> None:
    """A later candidate is only measured if it did better in selection, so the last is the best."""
    measured = Candidate.objects.filter(case__in=cases, measurement__isnull=False)
    latest = dict(measured.order_by("pk").values_list("case", "pk"))
    for case in cases:
        case.chosen_id = latest.get(case.pk)


def _best_first(dossier: Dossier) -> Dossier:
    if dossier.solves(Objective.WORST) and not dossier.solves(Objective.CLOSEST):
        dossier.witnesses.sort(key=lambda rated: -(rated[0].margin or 0))
    return dossier


def _validity(campaign: Campaign, witness: Candidate, label: int, answers: dict[str, Choice]) -> Validity:
    if campaign.protocol.oracle is Oracle.ASSUMED:
        return Validity.VALID
    if witness.item_key not in answers:
        return Validity.UNJUDGED
    answer = answers[witness.item_key]
    return Validity.UNCERTAIN if answer is UNUSABLE else validity_from(answer, label)


def _derive(dossier: Dossier, amended: bool) -> None:
    case, state = dossier.case, derive_state(dossier.tally)
    proofs = dossier.ending_in(Outcome.PROVED)
    standing = dossier.judged(Validity.VALID) or dossier.judged(Validity.UNCERTAIN, Validity.UNJUDGED)
    case.state = state.value
    # Only a finished campaign can be amended, so the frozen part is finished even while an amendment runs.
    case.frozen_state = derive_state(
        replace(dossier.as_frozen().tally, finished=case.finished or amended)
    ).value
    floors = [solve.objective_bound for solve in dossier.solves(Objective.CLOSEST)]
    case.distance_floor = max((floor for floor in floors if floor is not None), default=None)
    case.witness = standing[0] if standing else None
    case.basis = _basis(dossier, state)
    case.failing_unjudged = dossier.tally.failing - len(
        dossier.judged(Validity.VALID, Validity.INVALID, Validity.UNCERTAIN)
    )
    case.solver_attested = bool(proofs) and all(proof.solver_attested for proof in proofs)


def _basis(dossier: Dossier, state: State) -> str:
    match state:
        case State.CLEAN_FAILURE:
            return "clean run"
        case State.CERTIFIED:
            return dossier.ending_in(Outcome.PROVED)[-1].method
        case State.BROKEN | State.CONTESTED:
            found_by = dossier.case.witness.attempt_id if dossier.case.witness else None
            finders = dossier.ending_in(Outcome.WITNESS)
            return next((attempt for attempt in finders if attempt.pk == found_by), finders[0]).method
        case State.CONFLICT:
            return "a proof and a witness disagree"
        case State.ERROR:
            return dossier.attempts[-1].reason
        case State.UNBROKEN if dossier.tally.failing:
            return "every failure was judged to change the label"
        case State.UNBROKEN:
            return "time ran out" if dossier.ending_in(Outcome.TIMEOUT) else "no failure found"
    return ""
