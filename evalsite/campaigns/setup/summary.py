"""A plan in plain words, for the last look before launch."""

from collections.abc import Iterator
from dataclasses import dataclass

from evalsite.campaigns.drafts import Plan
from evalsite.campaigns.setup.fields.controls import spelled, titled
from evalsite.campaigns.wording import counted
from solver.protocol import Oracle, Protocol
from solver.records import Record

METHODS = {
    "attack": "attack each case, looking for a change that makes the system fail",
    "verify": "try to prove that no allowed change makes it fail",
    "grid": "try every combination of the transforms' steps",
}


@dataclass(frozen=True)
class Fact:
    title: str
    text: str


def question(plan: Plan) -> str:
    protocol = plan.protocol
    cases = counted(len(plan.indexes), "case")
    failure, model = protocol.failure.describe(), protocol.system.model
    holds = f"is {model} right and never {failure}" if failure else f"does {model} stay right"
    return f"Against {protocol.threat.describe()}, on how many of {cases} {holds}?"


def facts(plan: Plan) -> list[Fact]:
    protocol = plan.protocol
    return [
        Fact("System", _system(protocol)),
        Fact("Cases", _cases(plan)),
        Fact("Threat", f"{titled(protocol.threat.describe())}, stored as {protocol.threat.encoding}."),
        Fact("Search", _search(protocol)),
        *_candidates(plan),
        Fact("Validity", _validity(protocol)),
        *_changed_settings(protocol.failure),
        *_changed_settings(protocol.search, told=("methods", "time_limit")),
        Fact("Seed", str(protocol.seed)),
    ]


def _system(protocol: Protocol) -> str:
    stages = [stage.describe() for stage in protocol.system.stages]
    if not stages:
        return f"{protocol.system.model}, given the images as they are."
    return f"{titled(', then '.join(stages))}, then {protocol.system.model}."


def _cases(plan: Plan) -> str:
    data = plan.protocol.data
    chosen = f" ({data.cases})" if data.cases else ""
    set_aside = f" Set aside for development: {data.development}." if data.development else ""
    return f"{len(plan.indexes):,} of the {counted(len(plan.dataset), 'example')} in {data.inputs}{chosen}.{set_aside}"


def _search(protocol: Protocol) -> str:
    methods = ", and ".join(METHODS.get(method, f"run the {method} search") for method in protocol.methods)
    return f"{titled(methods)}. At most {spelled(protocol.search.time_limit)} s for each case."


def _candidates(plan: Plan) -> Iterator[Fact]:
    """Only a grid's candidates can be counted in advance."""
    if "grid" in plan.protocol.methods:
        each = plan.protocol.threat.images_per_case()
        yield Fact("Candidates", f"{each:,} for each case, so up to {each * len(plan.indexes):,} in all.")


def _validity(protocol: Protocol) -> str:
    if protocol.oracle is Oracle.ASSUMED:
        return "Every allowed change is assumed to keep the true label, so no readers are needed."
    reads = (
        "One reader sees each"
        if protocol.validity.reads == 1
        else "Two readers see each, and a third if they disagree"
    )
    return f"Blinded readers, whom you add after launch, say what the failing images show. {reads}."


def _changed_settings(record: Record, told: tuple[str, ...] = ()) -> Iterator[Fact]:
    for name, value in record.model_dump(mode="json", exclude_defaults=True, exclude=set(told)).items():
        text = ", ".join(map(spelled, value)) if isinstance(value, list) else spelled(value)
        yield Fact(type(record).model_fields[name].title or titled(name), text)
