"""Parts and settings that the set-up code has never heard of appear in its forms."""

from enum import StrEnum
from typing import Literal

import pytest
from pydantic import Field

from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import steps
from solver import claim
from solver.failure import FailureEvent
from solver.protocol import Protocol
from solver.records import Amount, Span
from solver.system import STAGES, AnyStage, Stage
from solver.threats import THREATS, Threat
from solver.threats.transforms import TRANSFORMS, Axis, Transform
from tests.evalsite.setup.pages import Page, resubmit, submit, url
from tests.support import campaigns


class Aim(StrEnum):
    CLOSEST = "closest"
    WORST = "worst"


@pytest.fixture
def register(monkeypatch):
    """Catalogues are filled once, so a part defined after that is known only while it is registered."""
    for catalogue in (STAGES, THREATS, TRANSFORMS):
        assert len(catalogue)
    return lambda catalogue, name, part: monkeypatch.setitem(catalogue._parts, name, part)


def test_a_new_stage(client, draft, register):
    class Dim(Stage):
        """Make the image darker."""

        kind: Literal["dim"] = "dim"
        amount: Amount = Field(8 / 255, le=1, title="How much darker", description="On the 0..1 scale.")
        clip: bool = True
        aim: Aim = Aim.WORST
        passes: int | None = None

    register(STAGES, "dim", Dim)
    page = submit(client, url("setup-system", draft), {"system.stages:add": "dim"}, htmx=True)
    for words in (
        "Make the image darker.",
        "How much darker",
        "On the 0..1 scale. At most 1.",
        'value="8/255"',
    ):
        assert words in page.text
    page = resubmit(client, page, {"system.stages.0.amount": "2", "system.stages.0.clip": None})
    assert Page(page).errors == {"system.stages.0.amount": "This should be less than or equal to 1."}
    resubmit(client, page, {"system.stages.0.amount": "1/2"})
    (stage,) = Campaign.objects.get().draft["system"]["stages"]
    assert STAGES.parse(stage) == Dim(amount=0.5, clip=False)


def test_a_new_transform(client, evaluator, register):
    class Gain(Transform):
        kind: Literal["gain"] = "gain"
        factor: Span = (0.5, 1)

        def axes(self):
            return (Axis("factor", *self.factor),)

        def apply(self, images, setting):
            return images * setting["factor"]

        def describe(self):
            return "gain"

    register(TRANSFORMS, "gain", Gain)
    draft = campaigns.make_draft(evaluator, campaigns.ROTATION_THREAT)
    page = submit(client, url("setup-threat", draft), {"threat.transforms:add": "gain"}, htmx=True)
    page = resubmit(client, page, {"threat.transforms.1.factor.0": "2"})
    assert "backwards" in Page(page).errors["threat.transforms.1.factor"]
    resubmit(client, page, {"threat.transforms.1.factor.1": "3"})
    assert TRANSFORMS.parse(Campaign.objects.get().draft["threat"]["transforms"][1]) == Gain(factor=(2, 3))


def test_a_new_family(client, draft, register):
    class Smear(Threat):
        family: Literal["smear"] = "smear"
        width: int
        methods = ("wipe",)
        may_assume_validity = True

        def extremes(self, original):
            return [("Smeared", original)]

        def describe(self):
            return f"smears {self.width} wide"

    register(THREATS, "smear", Smear)
    page = resubmit(client, submit(client, url("setup-threat", draft), {"threat": "smear"}, htmx=True))
    assert Page(page).errors == {"threat.width": "This is required."}
    assert Page(page).values["search.methods"] == ["wipe"]
    resubmit(client, page, {"threat.width": "3"})
    assert "Smears 3 wide" in client.get(url("setup-threat", draft)).text


def test_new_settings_and_sections(client, draft, monkeypatch):
    class Targeted(FailureEvent):
        targets: tuple[int, ...] | None = None
        margin: float = Field(0, ge=0)

    class Claim(claim.Claim):
        aims: tuple[Aim, ...]
        epsilon: float | None = None
        behind: AnyStage | None = None
        weights: dict[str, float] = {"first": 1.5}

    class Wider(Protocol):
        failure: Targeted = Targeted()
        claim: Claim | None = None

    monkeypatch.setattr(steps, "Protocol", Wider)
    submit(client, url("setup-threat", draft))
    assert "claim" not in Campaign.objects.get().draft
    changes = {"failure.targets": "1, 2", "failure.margin": "0.5", "claim": "on", "claim.aims": "worst"}
    submit(client, url("setup-threat", draft), changes | {"claim.behind": "quantize"})
    submit(client, url("setup-threat", draft))
    document = Campaign.objects.get().draft
    assert Targeted(**document["failure"]) == Targeted(targets=(1, 2), margin=0.5)
    assert Claim(**document["claim"]) == Claim(aims=["worst"], behind={"kind": "quantize"})
