"""Adds up the cases one at a time. The site has its database do these sums, so the two check each other."""

from collections import Counter, defaultdict
from dataclasses import fields
from typing import Any

from evalsite.audit.checking.listing import Listing
from evalsite.audit.checking.restoring import Derived, Setting
from evalsite.audit.checking.reviews import History
from evalsite.audit.reporting.examples import EXAMPLES, STATES
from evalsite.campaigns.deriving.counts import Document, Group
from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.deriving.funnel import Funnel, Steps, steps_of
from evalsite.campaigns.deriving.ledger import Line
from evalsite.campaigns.deriving.marks import Awaits, ReadAs
from evalsite.campaigns.deriving.outcomes import Counted, OutcomeCounts, outcomes_from
from evalsite.campaigns.deriving.study import accuracy
from evalsite.campaigns.deriving.study.evidence import SampleFrame
from solver.attacks.ledger import Stop
from solver.claim_answer import reach_of
from solver.cost import Cost
from solver.evidence import CleanOutcome, Outcome
from solver.generation import counting
from solver.states import State, Validity
from solver.statistics.curves import Standing
from solver.sweeps.recomputing import standing_of

SPENT = "forward", "backward", "draws", "validation_forward", "validation_draws", "seconds"
STATE_FIELDS = "state", "frozen_state"


class Totals:
    def __init__(self, setting: Setting, frame: SampleFrame | None, history: History) -> None:
        self.protocol, self.frame, self.history = setting.protocol, frame, history
        self.listing = Listing(history.noted)
        self.examples: dict[str, list[Any]] = {state: [] for state in STATES}
        self.reach = reach_of(self.protocol.claim, self.protocol) if self.protocol.claim else None
        self.groups: Counter[Group] = Counter()
        self.places: dict[str, Counter[accuracy.Group]] = defaultdict(Counter)
        self.standings: dict[int, Standing] = {}
        self.counts: Counter[str] = Counter()
        self.sampled_cases: list[int] = []
        self.funnel, self.outcomes, self.spending = FunnelSums(), OutcomeSums(), Spending()
        self.advantage = Advantage(setting)
        self.by_strength: counting.Totals = {}

    def add(self, found: Derived) -> None:
        dossier, case = found.dossier, found.dossier.case
        self.groups[Group.of(case)] += 1
        for name, count in (
            self._remarks(dossier) | self._of_readers(dossier) | self._of_draws(dossier)
        ).items():
            self.counts[name] += count
        self.sampled_cases += [case.index] * case.sampled
        self._place(case)
        self.listing.add(found, self.funnel.add(found))
        for part in (self.outcomes, self.spending, self.advantage):
            part.add(found)
        if counted := [
            (each.method, each.details) for each in dossier.attempts if counting.DETAIL in each.details
        ]:
            self.by_strength = counting.add_up(counted, self.by_strength)

    def _place(self, case: Any) -> None:
        self.standings[case.index] = standing_of(case)
        if case.witness and case.state in self.examples and len(self.examples[case.state]) < EXAMPLES:
            self.examples[case.state].append(case)
        for name in STATE_FIELDS if self.frame else ():
            state = State(getattr(case, name))
            place = accuracy.place_of(case.index, self.frame, state == State.BROKEN != case.frozen_state)
            self.places[name][accuracy.Group(place, case.clean_outcome, state)] += 1

    def _remarks(self, dossier: Dossier) -> dict[str, int]:
        case = dossier.case
        stops = (each.details.get("stop") for each in dossier.attempts if not each.baseline)
        is_broken = case.state == State.BROKEN and case.clean_outcome == CleanOutcome.CORRECT
        return {
            "cut_short": case.state == State.UNBROKEN
            and any(stop in (Stop.CAP, Stop.TIME) for stop in stops),
            "distance_floors": case.distance_floor is not None,
            "doubted_by_rule": case.verdict is not None and case.verdict["validity"] != Validity.VALID,
            "labels_elsewhere": len(dossier.testimony.labels),
            "beyond_claim": is_broken and not _is_within(case.witness, self.reach),
        }

    def _of_readers(self, dossier: Dossier) -> dict[str, int]:
        case, valid = dossier.case, [each for each in dossier.stored if each.validity is Validity.VALID]
        as_shown = {each.candidate.fails_as_shown for each in valid if each.candidate.failing} - {None}
        return {
            "doubted_by_readers": case.read_as not in (ReadAs.UNREAD, ReadAs.LABEL),
            "misread": case.awaits == Awaits.MISREAD,
            "pictures_not_failing": case.state == State.BROKEN and as_shown == {False},
        }

    def _of_draws(self, dossier: Dossier) -> dict[str, int]:
        case: Any = dossier.case
        if case.measurement is None:
            return {}
        stands = any(
            each.candidate is case.chosen and each.validity is not Validity.INVALID for each in dossier.stored
        )
        attacked = case.chosen if stands else case
        within = case.chosen if stands and _is_within(case.chosen, self.reach) else case
        return {
            "measured": 1,
            "right_clean": case.measurement["correct"],
            "right_attacked": attacked.measurement["correct"],
            "right_within_claim": within.measurement["correct"],
            "draws_reused": case.chosen is not None and case.chosen.measurement["earlier"] > 0,
        }


def _is_within(candidate: Any, reach: float | None) -> bool:
    return reach is None or (candidate.distance is not None and candidate.distance <= reach)


class FunnelSums:
    def __init__(self) -> None:
        self.candidates, self.cases = Counter[str](), Counter[str]()
        self.drawn: list[tuple[float | None, str, bool]] = []

    def add(self, found: Derived) -> list[str]:
        """Returns the steps that the case counts in."""
        dossier, case = found.dossier, found.dossier.case
        is_attacked = case.finished and bool(case.clean_outcome) and not case.clean_fails
        reached = ["searched"] * (is_attacked or dossier.total("generated") > 0)
        if dossier.total("generated"):
            steps = steps_of(dossier)
            self.candidates.update(vars(steps))
            reached += [name for name, count in vars(steps).items() if count > 0]
            reached += ["unknown"] * (steps.label_preserving == 0 and steps.feasible > steps.judged)
        self.cases.update(reached)
        pairs = zip(found.assessments, dossier.stored, strict=True)
        self.drawn += [
            (each.inclusion, each.validity, rated.candidate.failing)
            for each, rated in pairs
            if each.inclusion
        ]
        return reached

    def total(self) -> Funnel:
        candidates, cases = (
            Steps(*(sums[step.name] for step in fields(Steps))) for sums in (self.candidates, self.cases)
        )
        return Funnel(candidates, cases, self.cases["searched"], self.cases["unknown"])


class OutcomeSums:
    def __init__(self) -> None:
        self.candidates, self.cases = Counter[tuple[bool, str]](), Counter[tuple[bool, str]]()
        self.originals: Counter[str] = Counter()

    def add(self, found: Derived) -> None:
        pairs = zip(found.dossier.stored, found.assessments, strict=True)
        kinds = [(rated.candidate.feasible, assessed.outcome) for rated, assessed in pairs]
        self.candidates.update(kinds)
        self.cases.update(set(kinds))
        self.originals[found.dossier.case.outcome] += 1

    def total(self) -> OutcomeCounts:
        found = {kind: Counted(count, self.cases[kind]) for kind, count in self.candidates.items()}
        return outcomes_from(found, self.originals)


class Spending:
    def __init__(self) -> None:
        self.clean = Cost()
        self.sums: dict[tuple[bool, str], dict[str, Any]] = defaultdict(lambda: defaultdict(int))

    def add(self, found: Derived) -> None:
        case, attempts = found.dossier.case, found.dossier.attempts
        self.clean += Cost(forward=case.clean_forward, draws=case.clean_draws)
        for attempt in attempts:
            sums = self.sums[attempt.baseline, attempt.method]
            for name in SPENT:
                sums[name] += getattr(attempt, name)
        for name, own in ("cases", attempts), ("failing_cases", [each for each in attempts if each.failing]):
            for key in {(each.baseline, each.method) for each in own}:
                self.sums[key][name] += 1

    def lines(self, order: list[tuple[bool, str]]) -> list[Line]:
        """In the given order, which is no figure."""
        keys = sorted(self.sums, key=lambda key: order.index(key) if key in order else len(order))
        return [self._line(*key) for key in keys]

    def _line(self, baseline: bool, method: str) -> Line:
        sums = self.sums[baseline, method]
        search = Cost(sums["forward"], sums["backward"], sums["draws"])
        validation = Cost(forward=sums["validation_forward"], draws=sums["validation_draws"])
        return Line(
            method, baseline, sums["cases"], sums["failing_cases"], search, validation, sums["seconds"]
        )


class Advantage:
    """The cases that the adaptive attacks broke and the generic suite missed."""

    def __init__(self, setting: Setting) -> None:
        self.protocol = setting.protocol
        self.has_run, self.compared = False, 0
        self.missed: list[Document] = []

    def add(self, found: Derived) -> None:
        dossier = found.dossier
        generic = {each.pk: each for each in dossier.attempts if each.baseline}
        self.has_run |= bool(generic)
        if not generic or dossier.case.clean_fails or any(map(_was_cut_short, generic.values())):
            return
        adaptive = {
            each.pk: each for each in dossier.attempts if not each.baseline and "attack" in each.details
        }
        valid = [each.candidate for each in dossier.stored if each.validity is Validity.VALID]
        witnesses = [each for each in valid if each.is_witness and each.attempt_id in adaptive]
        self.compared += bool(witnesses)
        theirs = (each.candidate for each in dossier.stored if each.candidate.attempt_id in generic)
        if witnesses and not any(map(self._succeeded, theirs)):
            self.missed.append(_described(witnesses[0], adaptive[witnesses[0].attempt_id]))

    def total(self) -> Document | None:
        return {"compared": self.compared, "missed": self.missed} if self.has_run else None

    def _succeeded(self, candidate: Any) -> bool:
        if not (candidate.feasible and candidate.selection):
            return bool(candidate.is_witness)
        return bool(
            candidate.selection["failures"]
            >= candidate.selection["draws"] * self.protocol.failure.probability
        )


def _was_cut_short(attempt: Any) -> bool:
    return attempt.outcome in (Outcome.TIMEOUT, Outcome.ERROR) or attempt.details.get("stop") == Stop.CAP


def _described(witness: Any, attempt: Any) -> Document:
    return {
        "case": witness.case.index,
        **{name: getattr(witness, name) for name in ("artifact", "feasible", "distance", "outputs")},
        "method": attempt.method,
        "surrogates": attempt.details.get("surrogates", []),
    }
