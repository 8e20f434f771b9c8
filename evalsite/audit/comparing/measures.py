"""The two paired tests, and what each allows one to say."""

from collections.abc import Callable
from dataclasses import dataclass

from evalsite.audit.comparing.pairing import Group, Pairing, Standing
from solver.statistics.paired import Paired


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    has: Callable[[Standing], bool]
    might_have: Callable[[Standing], bool]
    """The outcome is unknown."""

    def only_here(self, group: Group) -> bool:
        return not group.is_repeat and self.has(group.here) and not self.has(group.there)

    def only_there(self, group: Group) -> bool:
        return not group.is_repeat and self.has(group.there) and not self.has(group.here)


CERTIFIED = Measure(
    "certified", "Certified", lambda each: each.is_certified, lambda each: each.may_be_certified
)
FAILING = Measure("failing", "Failing", lambda each: each.is_failing, lambda each: each.may_be_failing)
MEASURES = (CERTIFIED, FAILING)


@dataclass(frozen=True)
class Finding:
    """Over one pair for each distinct original."""

    measure: Measure
    here: int
    there: int
    test: Paired
    unknown: int
    """Pairs whose outcome is unknown on at least one side."""
    is_firm: bool
    """Whichever campaign leads would still lead if every unknown outcome went against that."""

    @property
    def leader(self) -> int:
        return self.test.leader() * self.is_firm


def finding_of(pairing: Pairing, measure: Measure) -> Finding:
    def count(wanted: Callable[[Group], bool]) -> int:
        return pairing.count(lambda group: not group.is_repeat and wanted(group))

    def at_most(standing: Standing) -> bool:
        return measure.has(standing) or measure.might_have(standing)

    test = _paired(pairing, measure.has, measure.has)
    sides = (measure.has, at_most) if test.leader() > 0 else (at_most, measure.has)
    return Finding(
        measure,
        count(lambda group: measure.has(group.here)),
        count(lambda group: measure.has(group.there)),
        test,
        count(lambda group: measure.might_have(group.here) or measure.might_have(group.there)),
        is_firm=bool(test.leader()) and _paired(pairing, *sides).leader() == test.leader(),
    )


def _paired(pairing: Pairing, here: Callable[[Standing], bool], there: Callable[[Standing], bool]) -> Paired:
    def count(wanted: tuple[bool, bool]) -> int:
        return pairing.count(
            lambda group: not group.is_repeat and (here(group.here), there(group.there)) == wanted
        )

    return Paired(pairing.shared - pairing.repeats, count((True, False)), count((False, True)))
