"""A study's figures as plain data, for report.json and for an audit to compare with it."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import asdict, fields
from typing import Any

from adjudication.agreement import Agreement, Confusion
from evalsite.campaigns.deriving.study.accuracy import JudgedAccuracy, Sampled
from evalsite.campaigns.deriving.study.evidence import spelt
from evalsite.campaigns.deriving.study.figures import Accuracies, Figures, Sensitivity
from evalsite.campaigns.deriving.study.variants import Kind
from solver.statistics.sampling import Range, Sample

RANGES = "estimate", "interval", "beyond"


def document_of(figures: Figures) -> dict[str, Any]:
    controls, others = figures.controls, figures.agreement_with_excluded
    return {
        "robust_accuracy": _accuracy(figures.accuracy),
        "every_failure_counted": figures.unjudged / max(figures.accuracy.cases, 1),
        "sensitivity": [
            {
                "variant": each.kind,
                "reader": each.reader or None,
                "moved": each.moved,
                **_accuracy(each.accuracy),
            }
            for each in figures.sensitivity
        ],
        "agreement": _agreement(figures.agreement),
        "agreement_with_excluded": _agreement(others) if others else None,
        "controls": {"reads": controls.of, "right": controls.count, "accuracy": controls.value},
        "originals_read": figures.originals_read,
        "disputed_labels": [
            asdict(each) | {"readers": spelt(each.readers)} for each in figures.disputed_labels
        ],
        "label_accuracy": [asdict(each) for each in figures.label_accuracies],
    }


def accuracies_from(document: dict[str, Any]) -> Accuracies:
    accuracy = _accuracy_from(document["robust_accuracy"])
    sensitivity = [
        Sensitivity(Kind(each["variant"]), each["reader"] or "", _accuracy_from(each), each["moved"])
        for each in document["sensitivity"]
    ]
    return Accuracies(accuracy, round(document["every_failure_counted"] * accuracy.cases), sensitivity)


def confusion_from(agreement: dict[str, Any]) -> Confusion:
    cells = {(each["one"], each["other"]): each["coincidences"] for each in agreement["confusion"]}
    totals: dict[Hashable, float] = defaultdict(float)
    for pair, weight in cells.items():
        for choice in set(pair):
            totals[choice] += weight
    in_order = sorted(totals, key=lambda choice: (isinstance(choice, str), choice))
    return Confusion({choice: round(totals[choice]) for choice in in_order}, cells)


def sampled_document(sampled: Sampled | None) -> dict[str, Any] | None:
    if sampled is None:
        return None
    ranges = {name: getattr(sampled, name)._asdict() for name in RANGES}
    return (
        asdict(sampled.sample)
        | {"open_outside": sampled.open_outside, "confidence": sampled.confidence}
        | ranges
    )


def sampled_from(document: dict[str, Any] | None) -> Sampled | None:
    if document is None:
        return None
    sample = Sample(**{field.name: document[field.name] for field in fields(Sample)})
    estimate, interval, beyond = (Range(**document[name]) for name in RANGES)
    return Sampled(sample, document["open_outside"], estimate, interval, beyond, document["confidence"])


def _accuracy(accuracy: JudgedAccuracy) -> dict[str, Any]:
    counts = {"cases": accuracy.cases, "broken": accuracy.broken, "open": accuracy.open}
    return {**counts, **accuracy.both_ways._asdict(), "sampled": sampled_document(accuracy.sampled)}


def _accuracy_from(document: dict[str, Any]) -> JudgedAccuracy:
    cases = document["cases"]
    low, high = (round(document[end] * cases) for end in Range._fields)
    return JudgedAccuracy(
        cases, document["broken"], document["open"], low, high, sampled_from(document["sampled"])
    )


def _agreement(found: Agreement) -> dict[str, Any]:
    interval = found.alpha.interval
    return {
        **{name: getattr(found, name) for name in ("items", "shared_items", "raters", "reads", "confidence")},
        **{name: asdict(getattr(found, name)) for name in ("raw", "kappa", "ac1")},
        "alpha": asdict(found.alpha) | {"interval": list(interval) if interval else None},
        "confusion": [
            {"one": spelt(one), "other": spelt(other), "coincidences": weight}
            for (one, other), weight in found.confusion.cells.items()
        ],
    }
