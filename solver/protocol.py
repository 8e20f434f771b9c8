"""Everything that decides a campaign's result, as one validated record. A campaign file is this record in TOML."""

import hashlib
import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, ValidationError, model_validator

from solver.errors import InputError
from solver.failure import FailureEvent
from solver.mistakes import first_mistake
from solver.questions import Objective, Tightening
from solver.records import Record, suggestion
from solver.selection import Selection
from solver.system import AnyStage
from solver.threats import AnyThreat

LONGEST_TIME_LIMIT = 10_000_000

Sha256 = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern="^[^\x00]*$")
]


class SystemSpec(Record):
    model: str = Field(title="Model", description="An ONNX file.")
    model_sha256: Sha256 | None = Field(None, description="If given, the model must have this hash.")
    stages: tuple[AnyStage, ...] = Field(
        (), title="Stages", description="Applied in order, before the model."
    )


class DataSpec(Record):
    inputs: str = Field(title="Images", description="An IDX or NPZ file.")
    inputs_sha256: Sha256 | None = Field(None, description="If given, the inputs file must have this hash.")
    labels: str | None = Field(None, title="Labels", description="Not needed where the inputs carry labels.")
    labels_sha256: Sha256 | None = Field(None, description="If given, the labels file must have this hash.")
    cases: Selection | None = Field(
        None,
        title="Cases",
        description='Counted from 0, with the end left out: "0:500" is the first 500. Join parts with commas.',
    )
    development: Selection | None = Field(
        None, title="Development cases", description="Set aside for designing the attack, and never reported."
    )
    classes: tuple[Name, ...] | None = Field(
        None,
        title="Class names",
        description="In the order of the model's outputs. Readers choose among these.",
    )


class SearchSpec(Record):
    methods: tuple[str, ...] | None = Field(
        None, min_length=1, title="Methods", description="By default, all that apply to the threat."
    )
    objective: Objective = Field(
        Objective.FEASIBILITY,
        title="Objective",
        description="Which witness the verifier looks for: any, the closest, or the one with the greatest margin.",
    )
    tightening: Tightening = Field(
        Tightening.LINEAR,
        title="Tightening",
        description="How the complete method bounds each unit before it solves. It changes the time, not the answer.",
    )
    time_limit: float = Field(
        120, gt=0, le=LONGEST_TIME_LIMIT, title="Time limit", description="Seconds for each case."
    )
    keep: int = Field(
        10,
        ge=1,
        le=10_000,
        title="Failures to save",
        description="How many of a grid's failing candidates to save for each case, mildest first. All are counted.",
    )


class Oracle(StrEnum):
    ASSUMED = "assumed"
    HUMAN = "human"


class ValiditySpec(Record):
    oracle: Oracle | None = Field(
        None,
        title="Who says that a change kept its label",
        description="By default it is assumed for small pixel changes, and people judge everything else.",
    )
    reads: Literal[1, 2] = Field(
        2, title="Reads for each item", description="With two, a third reader settles a disagreement."
    )


class Protocol(Record):
    format: Literal[1] = Field(1, description="The version of the campaign file format.")
    name: Name = Field("Untitled campaign", title="Name", description="Readers never see it.")
    seed: int = Field(0, ge=0, lt=2**63, title="Seed", description="Fixes every random choice.")
    system: SystemSpec
    data: DataSpec
    threat: AnyThreat
    failure: FailureEvent = FailureEvent()
    search: SearchSpec = SearchSpec()
    validity: ValiditySpec = ValiditySpec()

    @model_validator(mode="after")
    def _fit_the_threat(self) -> Self:
        family = self.threat.family
        for method in self.methods:
            if method not in self.threat.methods:
                advice = suggestion(method, list(self.threat.methods))
                raise InputError(
                    f'"{method}" is not a method for {family} threats. {advice}', "search.methods"
                )
        if self.search.objective is not Objective.FEASIBILITY and "verify" not in self.methods:
            message = f'finding the {self.search.objective} witness needs "verify" among the methods'
            raise InputError(message, "search.objective")
        if self.oracle is Oracle.ASSUMED and not self.threat.may_assume_validity:
            message = (
                f'a {family} change can alter the true label, so it cannot be assumed valid. Use "human".'
            )
            raise InputError(message, "validity.oracle")
        return self

    @property
    def methods(self) -> tuple[str, ...]:
        return self.search.methods or self.threat.methods

    @property
    def oracle(self) -> Oracle:
        return self.validity.oracle or (Oracle.ASSUMED if self.threat.may_assume_validity else Oracle.HUMAN)

    def document(self) -> dict[str, Any]:
        """Plain data with every default written out, so that it means the same if a default ever changes."""
        document = self.model_dump(mode="json", exclude_none=True)
        document["search"]["methods"] = list(self.methods)
        document["validity"]["oracle"] = self.oracle.value
        return document


def parse_protocol(document: Mapping[str, Any]) -> Protocol:
    """Raises InputError, with the key at fault as its place."""
    try:
        return Protocol.model_validate(document)
    except ValidationError as error:
        raise first_mistake(error) from None


def document_hash(document: Any) -> str:
    """The SHA-256 of plain data, written as JSON with sorted keys and no spaces."""
    text = json.dumps(document, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()
