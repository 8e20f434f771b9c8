"""The validity rule as a campaign file declares it."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from solver.records import Record
from solver.validity.proxies import AnyProxy
from solver.validity.rules import AnyRule


class Oracle(StrEnum):
    ASSUMED = "assumed"
    RULE = "rule"
    HUMAN = "human"


class Example(Record):
    case: int = Field(ge=0, title="Index in the data", description="It may not be one of the held-out cases.")
    note: str = Field("", title="Note")


class ValiditySpec(Record):
    oracle: Oracle | None = Field(
        None,
        title="Who says that a change kept its label",
        description="By default it is assumed for small pixel changes, and people judge everything else.",
    )
    rule: AnyRule | None = Field(
        None, title="Rule", description="For the rule oracle. By default, the foreground must stay in view."
    )
    proxy: AnyProxy | None = Field(
        None, title="Proxy", description="Orders the saved failures for readers. It gives no verdict."
    )
    mode: Literal["blind", "paired"] = Field(
        "blind",
        title="What readers see",
        description="Blind shows a changed input alone. Paired shows it beside its original, and needs fewer people.",
    )
    instructions: str = Field(
        "", title="Instructions", description="What readers are told. By default, a short neutral text."
    )
    examples: list[Example] = Field(
        [], title="Examples", description="Shown with the instructions, each with its label."
    )
    expertise: str = Field(
        "", title="Required expertise", description="Each reader must confirm it before they start."
    )
    reads: int = Field(2, ge=1, le=5, title="Readers for each item")
    disagreement: Literal["third_read", "majority", "unanimity"] = Field(
        "third_read",
        title="When they disagree",
        description="What this leaves unsettled goes to an adjudicator, and is uncertain until then.",
    )
    unusable: Literal["invalid", "uncertain"] = Field(
        "invalid",
        title="What “unusable” means",
        description="Whether a failure that readers find too damaged is dismissed, or stays contested.",
    )
    controls: float = Field(
        0.1,
        ge=0,
        le=0.5,
        title="Share of controls",
        description="Untouched examples and changes that did not fail, mixed in unannounced.",
    )
    training: int = Field(
        0,
        ge=0,
        le=100,
        title="Training items",
        description="Each reader starts with these, and gets feedback.",
    )
    qualification: float = Field(
        0.8, ge=0, le=1, title="Pass mark", description="The share of the training items to get right."
    )
    judged_cases: int | None = Field(
        None,
        ge=1,
        title="Contested cases to judge",
        description="By default all. With a number, the seed draws that many once the searches have ended.",
    )
    sampled_cases: int = Field(
        30,
        ge=0,
        title="Cases sampled for rates",
        description="From this many cases, drawn at random, readers also get one random candidate, failing or not.",
    )
