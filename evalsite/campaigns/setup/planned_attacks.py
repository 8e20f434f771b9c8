"""The attacks that launching would freeze, each with every one of its settings."""

from dataclasses import dataclass
from typing import Any

from evalsite.campaigns.drafts import Plan
from evalsite.campaigns.setup.fields.controls import spelled, titled
from evalsite.campaigns.setup.summary import Fact
from solver.attacks import Attack
from solver.attacks.planning import missing_gradients
from solver.evaluation.attacking import QUICK

COMPARISON = "It runs on the cases that the attacks above break, to show which it would have missed."
BESIDE_PROOF = (
    "The verifier settles each case, so one short run at each class that its bounds leave open is enough."
)
NO_GRADIENTS = "The system cannot be differentiated, so these attacks only query it."


@dataclass(frozen=True)
class Suite:
    title: str
    attacks: list[Fact]
    reasons: tuple[str, ...] = ()


def suites(plan: Plan) -> list[Suite]:
    planned, methods = plan.evaluation.particulars.plan, plan.protocol.methods
    found = [_adaptive(plan)] if "attack" in methods else []
    if "baseline" in methods or (found and planned.compares and not plan.evaluation.can_prove):
        reasons = () if "baseline" in methods else (COMPARISON,)
        found.append(Suite("The generic suite", list(map(with_settings, planned.baseline)), reasons))
    return [suite for suite in found if suite.attacks]


def _adaptive(plan: Plan) -> Suite:
    planned = plan.evaluation.particulars.plan
    title = "Your attacks" if plan.protocol.search.attacks else "Attacks chosen for this system"
    if planned.without_gradients and missing_gradients(plan.evaluation.referee.system):
        return Suite(title, list(map(with_settings, planned.without_gradients)), (NO_GRADIENTS,))
    if plan.evaluation.can_prove and not plan.protocol.search.attacks:
        return Suite(title, [with_settings(QUICK)], (BESIDE_PROOF,))
    return Suite(title, list(map(with_settings, planned.attacks)), planned.reasons)


def with_settings(attack: Attack) -> Fact:
    fields, settings = type(attack).model_fields, attack.model_dump(mode="json", exclude={"kind"})
    told = [
        f"{fields[name].title or titled(name)}: {_plain(value)}"
        for name, value in settings.items()
        if value not in (None, [], {})
    ]
    return Fact(titled(attack.describe()), " \N{MIDDLE DOT} ".join(told))


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} = {_plain(each)}" for key, each in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(_plain, value)) if isinstance(value, list) else spelled(value)
