"""The attacks that launching would freeze, each with every one of its settings."""

from dataclasses import dataclass
from typing import Any

from evalsite.campaigns.inputs.drafts import Plan
from evalsite.campaigns.setup.fields.controls import spelled, titled
from evalsite.campaigns.setup.summary import Fact
from solver.attacks import Attack

COMPARISON = "It runs on the cases that the attacks above break, to show which it would have missed."


@dataclass(frozen=True)
class Suite:
    title: str
    attacks: list[Fact]
    reasons: tuple[str, ...] = ()


def suites(plan: Plan) -> list[Suite]:
    planned = plan.evaluation.particulars.in_effect
    title = "Your attacks" if plan.protocol.search.attacks else "Attacks chosen for this system"
    found = [
        Suite(title, list(map(with_settings, planned.attacks)), planned.reasons),
        Suite(
            "The generic suite", list(map(with_settings, planned.baseline)), (COMPARISON,) * planned.compares
        ),
    ]
    return [suite for suite in found if suite.attacks]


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
