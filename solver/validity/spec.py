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
    reads: Literal[1, 2] = Field(
        2, title="Reads for each item", description="With two, a third reader settles a disagreement."
    )
    sampled_cases: int = Field(
        30,
        ge=0,
        title="Cases sampled for rates",
        description="From this many cases, drawn at random, readers also get one random candidate, failing or not.",
    )
