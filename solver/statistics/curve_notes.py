"""What each curve rests on, in words."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from solver.protocol import Protocol
from solver.records import write_amount
from solver.threats.ball import Ball
from solver.threats.text import Text
from solver.validity.spec import Oracle

SOURCES_OF_FLOOR = {
    "certified": "{} certified in the declared threat, which covers every smaller radius",
    "distance_floors": "{} with a proved least distance",
    "sweep_proofs": "{} with a proof from a sweep",
}
SOURCES_OF_CEILING = {
    "witnesses": "{} broken in the declared threat",
    "sweep_witnesses": "{} with a witness from a sweep",
}
BEYOND = {
    Oracle.ASSUMED: "Beyond the declared epsilon, validity is only assumed: nobody has checked that so large a "
    "change keeps its label.",
    Oracle.RULE: "Beyond the declared epsilon, the rule is only assumed to remain a fair judge of validity.",
    Oracle.HUMAN: "Beyond the declared epsilon, validity could only be assumed.",
}
OF_CANDIDATES = {
    Oracle.RULE: "Candidates are counted as failing whatever their validity, and apart where the rule judged them "
    "valid. What readers said of saved ones is left out of these counts.",
    Oracle.HUMAN: "Candidates are counted as merely failing: readers see few of them, and a strong change may have "
    "altered the true label.",
}


def on_accuracy(protocol: Protocol, threat: Ball, curve: dict[str, Any]) -> list[str]:
    floor, ceiling = _listed(SOURCES_OF_FLOOR, curve), _listed(SOURCES_OF_CEILING, curve)
    attested = max(point["solver_attested"] for point in curve["points"])
    notes = [
        "Accuracy at each radius lies within the band. Only cases that are right when clean count.",
        f"The floor rests on {floor}."
        if floor
        else "Nothing is proved, so the floor is zero against any change.",
        f"The ceiling falls with {ceiling}." if ceiling else "No valid witness lowers the ceiling.",
        f"The floor is solver-attested for up to {_cases(attested)}: no stored certificate backs that part."
        * bool(attested),
        *_on_sweeps(protocol, threat, curve),
        *_on_samples(curve["estimates"]),
        f"Proofs and witnesses disagree on {_cases(curve['conflicts'])}, where neither is counted."
        * bool(curve["conflicts"]),
    ]
    return list(filter(None, notes))


def _on_sweeps(protocol: Protocol, threat: Ball, curve: dict[str, Any]) -> list[str]:
    declared, swept, missed = curve["declared"], curve["swept_radii"], curve["broken_only_by_sweeps"]
    is_wide = not swept and not curve["rests_on"]["distance_floors"]
    return [
        f"Distances were measured in {threat.distance_norm.name}, so the campaign's witnesses count only at the "
        "declared epsilon." * (threat.distance_norm.value != curve["norm"]),
        "No other radius was searched, so the band may be wide. An epsilon sweep narrows it." * is_wide,
        BEYOND[protocol.oracle] * (declared is not None and max(swept, default=0) > declared),
        "Readers do not see a sweep's witnesses, so those count as contested."
        * (bool(swept) and protocol.oracle is Oracle.HUMAN),
        "The system is random. Each sweep's witnesses hold together at the campaign's confidence, apart from its "
        "own." * (bool(swept) and protocol.system.is_random),
        f"Sweeps broke {_cases(missed)} within the declared threat that the campaign did not. They change no state, "
        "so the headline's ceiling is too high by that many." * bool(missed),
    ]


def _on_samples(estimates: list[dict[str, Any]]) -> Iterator[str]:
    for size, alike in groupby(estimates, key=lambda each: each["sample"]):
        yield (
            f"A random sample of {_cases(size)} puts the accuracy of all at {'; '.join(map(_range, alike))}. "
            "Unlike the band, each of these is an estimate, with 95% confidence."
        )


def _range(estimate: dict[str, Any]) -> str:
    low, high = math.floor(1000 * estimate["low"]) / 10, math.ceil(1000 * estimate["high"]) / 10
    return f"{low:g}% to {high:g}% at {write_amount(estimate['radius'])}"


def on_strength(protocol: Protocol, curve: dict[str, Any]) -> list[str]:
    measure = (
        "Strength is the share of a text's words that were changed."
        if isinstance(protocol.threat, Text)
        else "Overall strength is 0 for no change, and 1 with every parameter at its far end."
    )
    cases = (
        "A case that is right when clean enters at its mildest valid witness if it is broken. If it is contested, "
        "it enters at its mildest failure that is not yet settled. Milder failures may have been missed."
    )
    return [measure, cases, *(_on_candidates(protocol) if curve["series"] else [])]


def _on_candidates(protocol: Protocol) -> list[str]:
    notes = [
        "Each parameter's counts cover every feasible candidate that was tried, saved or not, with the other "
        "parameters varying too.",
        OF_CANDIDATES[protocol.oracle],
        "The refining search seeks failures out, so its candidates are left out."
        * ("refine" in protocol.methods),
        f"The system is random, and a candidate is counted as failing on {protocol.search.screening_draws:,} "
        "screening draws, which confirm nothing." * protocol.system.is_random,
    ]
    return list(filter(None, notes))


def _listed(sources: dict[str, str], curve: dict[str, Any]) -> str:
    counts = curve["rests_on"]
    return "; and ".join(text.format(_cases(counts[name])) for name, text in sources.items() if counts[name])


def _cases(count: int) -> str:
    return f"{count:,} case{'s' * (count != 1)}"
