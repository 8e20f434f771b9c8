"""The cases' states under the recorded answers, and under a variant's."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from evalsite.campaigns.deriving.readings import behind_imported_label, reading_of
from evalsite.campaigns.deriving.study.accuracy import Group, JudgedAccuracy, judged_accuracy, place_of
from evalsite.campaigns.deriving.study.evidence import CandidateRow, CaseRow, Evidence
from evalsite.campaigns.deriving.study.variants import Variant
from solver.states import State, Tally, Validity, derive_state
from solver.validity.reading import Reading, verdict_from

Readings = Callable[[str], Reading | None]
"""By item key. None for an item that is not settled, or was never offered."""


@dataclass(frozen=True)
class Outcome:
    accuracy: JudgedAccuracy
    moved: int
    """Cases whose state is not the recorded one."""


class Outcomes:
    """Derives every case once. A variant then costs only as much as the cases whose answers it changes."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._readings = {item: reading_of(choice) for item, choice in evidence.settled.items()}
        self.groups = {case.case: self._group(case, self._readings.get, True) for case in evidence.cases}
        self._counts = Counter(self.groups.values())
        witnesses = [each for each in evidence.candidates if each.witness]
        self._failing = {case.case: case for case in evidence.cases if case.case in evidence.witnesses}
        self._case_of = {case.original: case.case for case in self._failing.values()}
        self._case_of |= {each.item: each.case for each in witnesses}
        self._labelled = {each.case for each in witnesses if each.labelled}

    def as_recorded(self) -> JudgedAccuracy:
        return judged_accuracy(self._counts)

    def with_nothing_judged(self) -> JudgedAccuracy:
        return self._after(self._failing, lambda _: None, imported_labels=False).accuracy

    def under(self, variant: Variant) -> Outcome:
        fresh = {
            item: reading_of(found.choice) if found else None for item, found in variant.settlements.items()
        }
        changed = (item for item, reading in fresh.items() if reading != self._readings.get(item))
        touched = {self._case_of[item] for item in changed if item in self._case_of}
        return self._after(
            touched if variant.imported_labels else touched | self._labelled,
            lambda item: fresh[item] if item in fresh else self._readings.get(item),
            variant.imported_labels,
        )

    def _after(self, touched: Iterable[int], readings: Readings, imported_labels: bool) -> Outcome:
        counts, moved = self._counts.copy(), 0
        for index in touched:
            before, after = self.groups[index], self._group(self._failing[index], readings, imported_labels)
            counts[before] -= 1
            counts[after] += 1
            moved += before.state is not after.state
        return Outcome(judged_accuracy(counts), moved)

    def _group(self, case: CaseRow, readings: Readings, imported_labels: bool) -> Group:
        witnesses = self._evidence.witnesses.get(case.case, ())
        verdicts = [self._validity(case, witness, readings, imported_labels) for witness in witnesses]
        valid, invalid = verdicts.count(Validity.VALID), verdicts.count(Validity.INVALID)
        machine = case.clean_fails, case.proved, case.failing, case.dismissed
        state = _state(*machine, valid, invalid, len(verdicts) - valid - invalid, case.finished)
        amended = state is State.BROKEN and not any(
            witness.frozen and verdict is Validity.VALID
            for witness, verdict in zip(witnesses, verdicts, strict=True)
        )
        return Group(place_of(case.case, self._evidence.frame, amended), case.clean_outcome, state)

    def _validity(
        self, case: CaseRow, witness: CandidateRow, readings: Readings, imported_labels: bool
    ) -> Validity:
        reading, original = readings(witness.item), readings(case.original)
        if reading is None and witness.labelled and imported_labels:
            reading, original = reading_of(witness.imported), behind_imported_label(original, case.label)
        if reading is None:
            return Validity.UNJUDGED
        return verdict_from(reading, original, case.label, self._evidence.unusable).validity


@lru_cache(maxsize=4096)
def _state(
    clean_fails: bool,
    proved: bool,
    failing: int,
    dismissed: int,
    valid: int,
    invalid: int,
    undecided: int,
    finished: bool,
) -> State:
    """A case in error comes out as unbroken, which is the same to robust accuracy."""
    return derive_state(Tally(clean_fails, proved, failing, dismissed, valid, invalid, undecided, finished))
