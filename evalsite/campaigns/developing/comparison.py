"""A campaign's trials, side by side."""

from dataclasses import dataclass
from typing import Any

from evalsite.campaigns.deriving.ledger import Ledger
from evalsite.campaigns.developing import designing
from evalsite.campaigns.figures import diagnoses
from evalsite.campaigns.figures.ledger import ledger_of
from evalsite.campaigns.figures.results import Results, results_of
from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.setup.planned_attacks import with_settings
from evalsite.campaigns.setup.summary import Fact
from evalsite.campaigns.words.wording import counted, share
from solver.protocol import Protocol
from solver.states import State


@dataclass(frozen=True)
class Trial:
    campaign: Campaign
    results: Results
    ledger: Ledger
    findings: list[diagnoses.Finding]
    changed: list[str]
    """The parts of the question that have been edited since it ran."""
    is_adopted: bool

    @property
    def is_under_way(self) -> bool:
        return self.campaign.status in (Status.RUNNING, Status.PAUSED)

    @property
    def is_comparable(self) -> bool:
        return self.campaign.status == Status.FINISHED and not self.changed

    @property
    def cases_done(self) -> int:
        return self.results.cases - self.results.states[State.PENDING]

    @property
    def standing(self) -> int:
        return self.results.accuracy.uncontested_ceiling

    @property
    def accuracy(self) -> float:
        expected = self.results.expected
        return expected.attacked.share if expected else self.standing / self.results.cases

    @property
    def attacks(self) -> list[Fact]:
        plan, methods = self.campaign.particulars.plan, self.campaign.protocol.methods
        run = plan.attacks * ("attack" in methods) + plan.baseline * ("baseline" in methods)
        return [with_settings(attack) for attack in run]


def trials_of(campaign: Campaign, protocol: Protocol) -> list[Trial]:
    """Newest first, judged against `protocol`: the campaign's, as it stands."""
    return [
        Trial(
            trial,
            results_of(trial),
            ledger_of(trial),
            diagnoses.findings_of(trial),
            changed_parts(trial.protocol, protocol),
            designing.is_adopted(trial, protocol),
        )
        for trial in campaign.trials.exclude(status=Status.DRAFT).order_by("-pk")
    ]


def changed_parts(earlier: Protocol, later: Protocol) -> list[str]:
    before, after = _question(earlier), _question(later)
    return [part for part in before if before[part] != after[part]]


def strongest(trials: list[Trial]) -> Trial | None:
    """Of two that do as well, the one with fewer signs of failing, and then the cheaper."""
    return min(
        (trial for trial in trials if trial.is_comparable),
        key=lambda trial: (trial.accuracy, len(trial.findings), trial.ledger.search.forward),
        default=None,
    )


def headline(trials: list[Trial]) -> str:
    best = strongest(trials)
    if best is None:
        return ""
    others = [trial for trial in trials if trial.is_comparable and trial is not best]
    told = f"“{best.campaign.name}” leaves {_left(best)}"
    if not others:
        return f"{told}."
    weakest = max(others, key=lambda trial: trial.accuracy)
    if weakest.accuracy == best.accuracy:
        return f"Every trial leaves {_left(best)}."
    return f"{told}, where “{weakest.campaign.name}” leaves {_left(weakest)}."


def _left(trial: Trial) -> str:
    if trial.results.expected:
        return f"an expected accuracy of {share(trial.accuracy)}"
    return f"{trial.standing:,} of {counted(trial.results.cases, 'case')} standing"


def _question(protocol: Protocol) -> dict[str, Any]:
    data, hashes = protocol.data, protocol.file_hashes or {}
    return {
        "system": (protocol.system, {key: hashes[key] for key in hashes if key.startswith("system.")}),
        "threat": protocol.threat,
        "failure event": protocol.failure,
        "set of development cases": (data.inputs_sha256, data.labels_sha256, data.development),
    }
