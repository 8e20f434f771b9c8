"""Runs attacks on a sample, and asks the real system about what they kept. It stores nothing and measures nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from solver.attacks import Attack
from solver.attacks.efforts import Result
from solver.attacks.gateway import Gateway
from solver.attacks.goal import Goal
from solver.attacks.ledger import Limits
from solver.attacks.running import pursue, pursuit_of
from solver.budget import OutOfTime
from solver.cost import Meter
from solver.diagnostics.subject import Subject
from solver.evidence import Case
from solver.streams import Purpose, stream_for

JUDGING_DRAWS = 64
FEWEST_ANSWERS = 4


@dataclass(frozen=True)
class Answer:
    """What the real system makes of one point. On a random system, the figures are means over draws."""

    fails: bool
    failing: float
    rejected: float
    lead: float


@dataclass(frozen=True)
class Try:
    attack: Attack
    result: Result
    answer: Answer


@dataclass
class Showing:
    """How a series of attacks did on one case."""

    case: Case
    tries: list[Try] = field(default_factory=list)

    @property
    def fails(self) -> bool:
        return any(each.answer.fails for each in self.tries)

    @property
    def lead(self) -> float:
        return min((each.answer.lead for each in self.tries), default=np.inf)


@dataclass(frozen=True)
class Bench:
    subject: Subject
    cancelled: Callable[[], bool]
    meter: Meter = field(default_factory=Meter)

    def stream(self, case: int, *names: str | int) -> np.random.Generator:
        return stream_for(self.subject.protocol.seed, case, Purpose.DIAGNOSIS, *names)

    def go_on(self) -> None:
        if self.cancelled():
            raise OutOfTime

    def answer(self, case: Case, point: np.ndarray) -> Answer:
        """Every point of a case meets the same draws, which makes comparisons between them steadier."""
        system, failure = self.subject.system, self.subject.protocol.failure
        count = max(FEWEST_ANSWERS, JUDGING_DRAWS // system.draws_per_answer) if system.is_random else 1
        points = np.broadcast_to(point, (count, *point.shape))
        response = system.respond(points, [self.stream(case.index, "answer")] * count, self.meter)
        if not response.is_finite:
            return Answer(False, 0, 0, np.inf)
        goal, failing = Goal(system, failure), float(failure.occurs_in(response, case.label).mean())
        leads = goal.leads(goal.logits(response.outputs), np.full(count, case.label)).min(axis=1)
        return Answer(failing >= failure.probability, failing, response.rejected.mean(), float(leads.mean()))

    def run(
        self,
        attacks: Sequence[Attack],
        cases: Sequence[Case],
        radius: float,
        passes: int | None = None,
        stop_early: bool = True,
    ) -> list[Showing]:
        """As in a campaign, an attack gets the cases that are still standing and near enough, within `passes` each."""
        gateway = self._gateway(radius, passes)
        pursuits = {pursuit_of(case, gateway): Showing(case) for case in cases}
        survey = any(attack.needs_survey for attack in attacks)
        for position, attack in enumerate(attacks):
            due = [each for each, shown in pursuits.items() if not shown.fails and each.is_near(attack.near)]
            results = pursue(attack, gateway, due, str(position), survey, stop_early)
            self.go_on()
            for pursuit, result in zip(due, results, strict=True):
                self._note(pursuits[pursuit], attack, result)
        return list(pursuits.values())

    def _gateway(self, radius: float, passes: int | None) -> Gateway:
        """Its seed comes from a diagnosis stream, so its runs share no draw with the campaign's."""
        subject, seed = self.subject, int(self.stream(0, "attacks").integers(2**63))
        limits = Limits(passes, cancelled=self.cancelled)
        return Gateway(
            subject.system, subject.threat, subject.protocol.failure, seed=seed, radius=radius, limits=limits
        )

    def _note(self, showing: Showing, attack: Attack, result: Result) -> None:
        self.meter.cost += result.cost
        if result.losses:
            showing.tries.append(Try(attack, result, self.answer(showing.case, result.point)))
