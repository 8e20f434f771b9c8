"""Everything that decides a campaign's result, as one validated record. A campaign file is this record in TOML."""

import hashlib
import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from solver.access import Access
from solver.attacks import AnyAttack
from solver.claim import Claim
from solver.datasets.options import Reading
from solver.errors import InputError
from solver.failure import FailureEvent
from solver.limits import limits_in_force
from solver.mistakes import first_mistake
from solver.names import suggestion
from solver.questions import Objective, Tightening
from solver.records import FileName, Record, Sha256, attached_files, set_at
from solver.selection import Selection
from solver.system import SystemSpec
from solver.threats import THREATS, AnyThreat, Threat
from solver.threats.provable import Provable
from solver.threats.semantic import Semantic
from solver.threats.text import Text
from solver.validity.rules import RULES, Rule
from solver.validity.spec import Oracle, ValiditySpec

LONGEST_TIME_LIMIT = 10_000_000
STORED = "stored"

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern="^[^\x00]*$")
]


class _DataFiles(Record):
    inputs: str = Field(title="Inputs", description="A file or folder of images, or a table of texts.")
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
    production_outputs: FileName | None = Field(
        None,
        title="Production outputs",
        description="What the deployed service gave for these examples, to check that this is the same system.",
    )


class DataSpec(Reading, _DataFiles):
    """The files and the cases come first, then the keys that say how to read the files."""


class SearchSpec(Record):
    methods: tuple[str, ...] | None = Field(
        None, min_length=1, title="Methods", description="By default, all that suit the threat."
    )
    attacks: tuple[AnyAttack, ...] | None = Field(
        None,
        title="Attacks",
        description='What the "attack" method runs, in order. By default, they are chosen to suit the system.',
    )
    max_passes: int | None = Field(
        None,
        ge=1,
        title="Most passes for each case",
        description="A cap on the forward passes that a case's searches may use. The referee's are counted apart.",
    )
    selection_draws: int = Field(
        200,
        ge=1,
        le=1_000_000,
        title="Selection draws",
        description="Random systems: the draws on which one candidate is chosen for each case.",
    )
    diagnostics: bool | None = Field(
        None,
        title="Diagnostics",
        description="Whether to look for signs of a failing attack. By default, whenever no proof is possible.",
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
        description="Transforms and edits: how many failing candidates to save for each case, mildest first. "
        "All are counted.",
    )
    sample: int = Field(
        2,
        ge=0,
        le=10_000,
        title="Random candidates to save",
        description="Transforms and edits: how many more to save for each case, drawn from all that are feasible.",
    )
    worst_of: int = Field(
        500,
        ge=1,
        title="Random tries",
        description='Transforms: how many settings the "random" method draws for each case.',
    )
    refinements: int = Field(
        400,
        ge=1,
        title="Refining tries",
        description='Transforms: the most settings that the "refine" method tries for each case.',
    )
    screening_draws: int = Field(
        8,
        ge=1,
        le=100_000,
        title="Screening draws",
        description="Transforms on random systems: the draws on which a search tries each candidate.",
    )

    @field_validator("methods")
    @classmethod
    def _in_any_case(cls, methods: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return methods and tuple(method.strip().lower() for method in methods)


class Protocol(Record):
    format: Literal[1] = Field(1, description="The version of the campaign file format.")
    name: Name = Field("Untitled campaign", title="Name", description="Readers never see it.")
    seed: int = Field(0, ge=0, lt=2**63, title="Seed", description="Fixes every random choice.")
    system: SystemSpec
    data: DataSpec
    threat: AnyThreat
    failure: FailureEvent = FailureEvent()
    claim: Claim | None = Field(
        None, title="The defence's claim", description="What its makers say. The report answers it."
    )
    search: SearchSpec = SearchSpec()
    validity: ValiditySpec = ValiditySpec()
    file_hashes: dict[str, Sha256] | None = Field(
        None, description="By the key that names it, the hash that any further file must have."
    )

    @model_validator(mode="after")
    def _fit_the_threat(self) -> Self:
        family = self.threat.family
        for method in self.methods:
            if method not in self.threat.methods:
                advice = suggestion(method, list(self.threat.methods))
                raise InputError(
                    f'"{method}" is not a method for {family} threats. {advice}', "search.methods"
                )
        if "verify" in self.methods and self.threat.access is not Access.GRADIENTS:
            message = f'"verify" reads the weights, which an attacker with only {self.threat.access} cannot'
            raise InputError(message, "search.methods")
        if self.search.objective is not Objective.FEASIBILITY and not isinstance(self.threat, Provable):
            message = f'only norm balls and blurs have a {self.search.objective} witness. Use "feasibility".'
            raise InputError(message, "search.objective")
        if self.search.objective is not Objective.FEASIBILITY and "verify" not in self.methods:
            message = f'finding the {self.search.objective} witness needs "verify" among the methods'
            raise InputError(message, "search.objective")
        if self.oracle is Oracle.ASSUMED and not self.threat.may_assume_validity:
            fix = 'Use "human" or "rule".'
            message = f"a {family} change can alter the true label, so it cannot be assumed valid. {fix}"
            raise InputError(message, "validity.oracle")
        return self

    @model_validator(mode="after")
    def _limit_the_candidates(self, info: ValidationInfo) -> Self:
        if info.context == STORED:
            return self
        if isinstance(self.threat, Semantic) and "grid" in self.methods:
            self.threat.require_modest_grid()
        asked = {
            "search.worst_of": self.search.worst_of * ("random" in self.methods),
            "search.refinements": self.search.refinements * ("refine" in self.methods),
            "threat.queries": self.threat.queries if isinstance(self.threat, Text) else 0,
        }
        for place, count in asked.items():
            limits_in_force().require("candidates", count, "the number of candidates for each case", place)
        return self

    @model_validator(mode="after")
    def _fit_the_rule(self) -> Self:
        if self.validity.rule and self.oracle is not Oracle.RULE:
            raise InputError('is only used with oracle = "rule"', "validity.rule")
        try:
            if rule := self.rule:
                rule.require_fit(self.threat)
        except ValueError as error:
            raise InputError(str(error), "validity.rule") from None
        return self

    @model_validator(mode="after")
    def _claim_a_set(self) -> Self:
        if self.claim:
            self.claim.changes(self.threat)
        return self

    @model_validator(mode="after")
    def _calibrate_away_from_the_report(self) -> Self:
        rule = self.system.reject
        if rule and rule.false_alarm_rate is not None and not self.data.development:
            message = "a false-alarm rate is calibrated on development cases, so set some aside"
            raise InputError(message, "data.development")
        return self

    @property
    def methods(self) -> tuple[str, ...]:
        return self.search.methods or self.threat.usual_methods()

    @property
    def oracle(self) -> Oracle:
        usual = Oracle.ASSUMED if self.threat.may_assume_validity else Oracle.HUMAN
        return self.validity.oracle or (Oracle.RULE if self.validity.rule else usual)

    @property
    def rule(self) -> Rule | None:
        if self.oracle is not Oracle.RULE:
            return None
        return self.validity.rule or RULES.parse({"kind": "foreground"})

    @property
    def threat_by_content(self) -> Threat:
        """With each pinned file's hash in place of its name, which says nothing of what it allows."""
        hashes = self.file_hashes or {}
        pinned = [place for place in attached_files(self.threat, "threat.") if place in hashes]
        document = {"threat": self.threat.model_dump(mode="json", exclude_none=True)}
        for place in pinned:
            set_at(document, place, hashes[place])
        return THREATS.parse(document["threat"]) if pinned else self.threat

    @property
    def claimed(self) -> Threat:
        """The set of changes that the claim is about."""
        return (self.claim or Claim()).changes(self.threat_by_content)

    def document(self) -> dict[str, Any]:
        """Plain data with every default written out, so that it means the same if a default ever changes."""
        document = self.model_dump(mode="json", exclude_none=True)
        document["search"]["methods"] = list(self.methods)
        document["validity"]["oracle"] = self.oracle.value
        if self.rule:
            document["validity"]["rule"] = self.rule.model_dump(mode="json", exclude_none=True)
        if self.claim:
            knows_files = attached_files(self.threat, "threat.").keys() <= (self.file_hashes or {}).keys()
            claim = self.claim.spelt_out(self.threat_by_content, knows_files)
            document["claim"] = claim.model_dump(mode="json", exclude_none=True)
        return document


def parse_protocol(document: Mapping[str, Any], is_stored: bool = False) -> Protocol:
    """Raises InputError, with the key at fault as its place.

    This installation's limits do not apply to a stored protocol, which may have been launched under others.
    """
    try:
        return Protocol.model_validate(document, context=STORED if is_stored else None)
    except ValidationError as error:
        raise first_mistake(error) from None


def document_hash(document: Any) -> str:
    """The SHA-256 of plain data, written as JSON with sorted keys and no spaces."""
    text = json.dumps(document, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()
