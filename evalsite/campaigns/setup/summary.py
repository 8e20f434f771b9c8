"""A plan in plain words, for the last look before launch."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import shorten

from evalsite.campaigns.inputs.drafts import Plan
from evalsite.campaigns.setup.fields.controls import spelled, titled
from evalsite.campaigns.words.wording import counted
from solver.access import Access
from solver.claim_answer import cautions_of
from solver.protocol import Protocol
from solver.records import Record
from solver.threats import Threat
from solver.threats.semantic import Semantic
from solver.threats.text import Text
from solver.validity.spec import Oracle, ValiditySpec

MOST_LISTED, LONGEST_QUOTE, LONGEST_SELECTION = 20, 300, 80
METHODS = {
    "attack": "attack each case, looking for a change that makes the system fail",
    "baseline": "run the generic attack suite for comparison",
    "verify": "try to prove that no allowed change makes it fail",
    "grid": "try every combination of the transforms' steps",
    "refine": "search near the best settings for the mildest change that fails",
    "greedy": "edit the words that matter most, then undo the edits that are not needed",
}
ATTACKERS = {
    Access.GRADIENTS: "knows the whole system and may use its gradients",
    Access.SCORES: "sees the system's scores, but no gradients",
    Access.LABELS: "sees only the system's answers",
}
DISAGREEMENT = {
    "third_read": "If no answer has a majority, one more reader sees it.",
    "majority": "More than half must agree.",
    "unanimity": "All must agree.",
}
UNUSABLE = {"invalid": "does not count", "uncertain": "leaves its case contested"}


@dataclass(frozen=True)
class Fact:
    title: str
    text: str


def question(plan: Plan) -> str:
    protocol = plan.protocol
    cases = counted(len(plan.indexes), "case")
    failure, model = protocol.failure.describe(), protocol.system.describe()
    holds = f"is {model} right and never {failure}" if failure else f"does {model} stay right"
    return f"Against {protocol.threat.describe()}, on how many of {cases} {holds}?"


def facts(plan: Plan) -> list[Fact]:
    protocol = plan.protocol
    return [
        Fact("System", _system(protocol, "texts" if plan.dataset.is_text else "images")),
        *_rejection(plan),
        Fact("Outputs", _outputs(plan)),
        Fact("Cases", _cases(plan)),
        Fact("Threat", f"{titled(protocol.threat.describe())}, stored as {protocol.threat.encoding}."),
        *_resampling(protocol.threat),
        *_constraints(protocol.threat),
        Fact("Attacker", f"The attacker {ATTACKERS[protocol.threat.access]}."),
        Fact("Failure", _failure(protocol)),
        *_claim(protocol),
        Fact("Search", _search(protocol)),
        *_candidates(plan),
        Fact("Validity", _validity(protocol)),
        *(_study(protocol.validity) if protocol.oracle is Oracle.HUMAN else ()),
        *_proxy(protocol),
        *_changed_settings(protocol.search, told=("methods", "time_limit", "attacks", "worst_of")),
        Fact("Seed", str(protocol.seed)),
    ]


def _system(protocol: Protocol, inputs: str) -> str:
    stages = [stage.describe() for stage in protocol.system.stages]
    if not stages:
        return f"{protocol.system.model}, given the {inputs} as they are."
    draws = protocol.system.aggregate.describe() if protocol.system.aggregate else "one draw"
    answer = f" Each answer comes from {draws}." if protocol.system.is_random else ""
    return f"{titled(', then '.join(stages))}, then {protocol.system.model}.{answer}"


def _rejection(plan: Plan) -> Iterator[Fact]:
    if guard := plan.evaluation.referee.system.guard:
        rule, rate = guard.detector, guard.detector.false_alarm_rate
        text = f"{titled(rule.describe())}. An input is rejected when {rule.describe_limit(guard.limit)}."
        if rate is not None:
            text += (
                f" This threshold was calibrated to reject at most {_share(rate)} of the development cases."
            )
        yield Fact("Rejection", text)


def _outputs(plan: Plan) -> str:
    kind = "probabilities" if plan.evaluation.particulars.gives_probabilities else "logits"
    source = "as declared" if plan.protocol.system.outputs else "judging by a few examples"
    production = plan.protocol.data.production_outputs
    return f"The model gives {kind}, {source}." + (
        f" They are compared with {production}." if production else ""
    )


def _failure(protocol: Protocol) -> str:
    failure = protocol.failure
    sentences = [
        f"The system fails when it is {failure.describe()}." if failure.describe() else "Any wrong answer."
    ]
    if protocol.system.reject:
        sentences.append(
            f"A rejection counts as {'safe' if failure.rejection == 'safe' else 'a failure too'}."
        )
    if protocol.system.is_random:
        sentences.append(
            f"An input fails when {counted(failure.draws, 'fresh draw')} show that its chance of failing is at least "
            f"{_share(failure.probability)}, with {_share(failure.confidence)} confidence for the campaign as a whole."
        )
    return " ".join(sentences)


def _claim(protocol: Protocol) -> Iterator[Fact]:
    if claim := protocol.claim:
        level = "Robust" if claim.accuracy is None else f"{_share(claim.accuracy)} robust accuracy"
        against = f"against {protocol.claimed.describe()}, by an attacker who {ATTACKERS[claim.access]}"
        mechanism = f" Its mechanism: “{claim.mechanism}”" if claim.mechanism else ""
        yield Fact("Claim", " ".join([f"{level} {against}.{mechanism}", *cautions_of(claim, protocol)]))


def _share(share: float) -> str:
    return f"{100 * share:.6g}%"


def _cases(plan: Plan) -> str:
    data = plan.protocol.data
    chosen = f" ({shorten(data.cases, LONGEST_SELECTION, placeholder=' …')})" if data.cases else ""
    set_aside = f" Set aside for development: {data.development}." if data.development else ""
    return f"{len(plan.indexes):,} of the {counted(len(plan.dataset), 'example')} in {data.inputs}{chosen}.{set_aside}"


def _search(protocol: Protocol) -> str:
    told = METHODS | {"random": f"try {counted(protocol.search.worst_of, 'setting')} drawn at random"}
    methods = ", and ".join(told.get(method, f"run the {method} search") for method in protocol.methods)
    return f"{titled(methods)}. At most {spelled(protocol.search.time_limit)} seconds for each case."


def _candidates(plan: Plan) -> Iterator[Fact]:
    """Only a grid's candidates, and a budget of queries, can be counted in advance."""
    threat, cases = plan.protocol.threat, len(plan.indexes)
    if isinstance(threat, Text):
        yield Fact(
            "Queries",
            f"At most {threat.queries:,} for each case, so up to {threat.queries * cases:,} in all.",
        )
    if isinstance(threat, Semantic) and "grid" in plan.protocol.methods:
        each = threat.grid_size()
        yield Fact("Grid candidates", f"{each:,} for each case, so up to {each * cases:,} in all.")


def _resampling(threat: Threat) -> Iterator[Fact]:
    if isinstance(threat, Semantic):
        yield Fact("Resampling", threat.rendering())


def _constraints(threat: Threat) -> Iterator[Fact]:
    if isinstance(threat, Semantic) and threat.within:
        text = f"The final image must also lie within {threat.within.describe()} of the original."
        yield Fact("Norm ball", f"{text} Any other never reaches the model.")
    if isinstance(threat, Text):
        edits = counted(threat.edits_per_word, "edit")
        yield Fact("Edits", f"At most {edits} to a word. One word may be changed however short the text.")
        yield from _listed("Protected words", threat.protected_words)
        yield from _listed("Protected patterns", threat.protected_patterns)


def _listed(title: str, entries: tuple[str, ...]) -> Iterator[Fact]:
    if entries:
        rest = f", and {len(entries) - MOST_LISTED:,} more" * (len(entries) > MOST_LISTED)
        yield Fact(title, ", ".join(f"“{entry}”" for entry in entries[:MOST_LISTED]) + rest)


def _validity(protocol: Protocol) -> str:
    if protocol.oracle is Oracle.ASSUMED:
        return "Every allowed change is assumed to keep the true label, so no readers are needed."
    if rule := protocol.rule:
        return (
            f"A task rule decides, without the model: a change keeps its label when {rule.describe()}. "
            "A failure that it is unsure of leaves its case contested."
        )
    if protocol.validity.mode == "paired":
        return "Readers say which class each failure is. They see it beside its original, so are not blind to that."
    return "Blinded readers see each failure alone, and say which class it is. Others read its original."


def _study(spec: ValiditySpec) -> Iterator[Fact]:
    yield Fact("Cases judged", _judged(spec))
    yield Fact("Reads", _reads(spec))
    yield Fact("Instructions", _instructions(spec))
    yield Fact("Reader quality", _quality(spec))


def _judged(spec: ValiditySpec) -> str:
    drawn = f"A random sample of {counted(spec.judged_cases or 0, 'contested case')}, drawn from the seed."
    rates = f" To estimate rates, readers also get a random candidate of up to {counted(spec.sampled_cases, 'case')}."
    return (drawn if spec.judged_cases else "Every contested case.") + rates * bool(spec.sampled_cases)


def _reads(spec: ValiditySpec) -> str:
    rule = f" {DISAGREEMENT[spec.disagreement]} What stays unsettled goes to an adjudicator." * (
        spec.reads > 1
    )
    return f"{counted(spec.reads, 'reader')} for each item.{rule} A failure found unusable {UNUSABLE[spec.unusable]}."


def _instructions(spec: ValiditySpec) -> str:
    text = (
        f"“{shorten(spec.instructions, LONGEST_QUOTE, placeholder='…')}”"
        if spec.instructions
        else "The standard text"
    )
    examples = f", with {counted(len(spec.examples), 'example')}" * bool(spec.examples)
    return f"{text}{examples}." + f" Readers must confirm: “{spec.expertise}”" * bool(spec.expertise)


def _quality(spec: ValiditySpec) -> str:
    training = f"{counted(spec.training, 'training item')}, with a pass mark of {_share(spec.qualification)}."
    controls = f"{_share(spec.controls)} of each reader's items are silent controls."
    return f"{training if spec.training else 'No training.'} {controls if spec.controls else 'No controls.'}"


def _proxy(protocol: Protocol) -> Iterator[Fact]:
    if proxy := protocol.validity.proxy:
        text = (
            f"Saved failures are put in order by {proxy.describe()}. This is a proxy, and gives no verdict."
        )
        yield Fact("Proxy", text)


def _changed_settings(record: Record, told: tuple[str, ...] = ()) -> Iterator[Fact]:
    for name, value in record.model_dump(mode="json", exclude_defaults=True, exclude=set(told)).items():
        text = ", ".join(map(spelled, value)) if isinstance(value, list) else spelled(value)
        yield Fact(type(record).model_fields[name].title or titled(name), text)
