"""How a campaign was run, in the words of its protocol."""

from collections.abc import Iterator

from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.words.wording import counted, listed, share, validity_rule
from solver.attacks.planning import AttackPlan
from solver.protocol import Protocol
from solver.threats.ball import Ball
from solver.threats.semantic import Semantic
from solver.threats.text import Text


def facts_of(document: Document, protocol: Protocol) -> list[tuple[str, list[str]]]:
    """Each heading with its sentences."""
    parts = {
        "System": _system(protocol),
        "Data": _data(document, protocol),
        "Threat": _threat(protocol),
        "Failure event": _failure(protocol),
        "Validity": [validity_rule(protocol)],
        "Searches": _searches(document, protocol),
        "Budgets": _budgets(protocol),
        "Seed": [f"{protocol.seed}. Every random choice is derived from it."],
    }
    return [(heading, list(sentences)) for heading, sentences in parts.items()]


def attacks_of(document: Document) -> list[tuple[str, list[str]]]:
    plan = AttackPlan.model_validate(document["attacks"])
    lists = {"Attacks, in order": plan.attacks, "Generic suite": plan.baseline}
    return [(title, [attack.describe() for attack in attacks]) for title, attacks in lists.items() if attacks]


def _system(protocol: Protocol) -> Iterator[str]:
    system = protocol.system
    stages = ", then ".join(stage.describe() for stage in system.stages)
    yield f"The model {system.model}, " + (f"behind {stages}." if stages else "with no stage before it.")
    if system.aggregate:
        yield f"It answers with {system.aggregate.describe()}."
    if system.reject:
        counts = "safe" if protocol.failure.rejection == "safe" else "a failure"
        yield f"It has {system.reject.describe()}. A rejection counts as {counts}."


def _data(document: Document, protocol: Protocol) -> Iterator[str]:
    data, classes = protocol.data, len(document["classes"])
    chosen = f" (cases {data.cases}, counted from 0 with the end left out)" if data.cases else ""
    yield f"{counted(document['cases'], 'example')} of {data.inputs}{chosen}, in {classes:,} classes."
    if data.development:
        yield f"Cases {data.development} were set aside for development, and are not reported."


def _threat(protocol: Protocol) -> Iterator[str]:
    threat = protocol.threat
    described = threat.describe()
    yield f"{described[:1].upper()}{described[1:]}, encoded as {threat.encoding}."
    if isinstance(threat, Semantic):
        yield threat.rendering()
    yield f"The attacker has access to the system's {threat.access}."


def _failure(protocol: Protocol) -> Iterator[str]:
    failure = protocol.failure
    yield f"The system's answer is {failure.describe() or 'any class but the label'}."
    if protocol.system.is_random:
        yield (
            f"An input fails when the lower confidence limit of its chance of that reaches "
            f"{share(failure.probability)} on {failure.draws:,} fresh draws, with {share(failure.confidence)} "
            "confidence for the whole campaign."
        )


def _searches(document: Document, protocol: Protocol) -> Iterator[str]:
    objective = f" The verifier's objective is {protocol.search.objective}." * document["provable"]
    yield f"{listed(protocol.methods).capitalize()}.{objective}"
    yield "A referee checked each candidate's stored bytes against the threat, and ran the real system on them."


def _budgets(protocol: Protocol) -> Iterator[str]:
    search, threat, methods = protocol.search, protocol.threat, protocol.methods
    is_ball = isinstance(threat, Ball)
    limits = {
        f"{search.time_limit:,g} s": True,
        f"{search.max_passes or 0:,} forward passes": search.max_passes,
        f"{threat.queries if isinstance(threat, Text) else 0:,} queries": isinstance(threat, Text),
        f"{search.worst_of:,} random tries": "random" in methods,
        f"{search.refinements:,} refining tries": "refine" in methods,
        f"{search.selection_draws:,} draws to choose a candidate": protocol.system.is_random,
    }
    yield f"For each case, up to {listed([limit for limit, applies in limits.items() if applies])}."
    if protocol.system.is_random:
        yield (
            "All of a case's candidates meet the same selection draws, so their selection counts are not "
            "independent. No reported limit rests on those draws."
        )
    if not is_ball and "verify" not in methods:
        yield f"Up to {search.keep:,} failures and {search.sample:,} random candidates were saved for each case."
