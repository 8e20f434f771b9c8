"""A report's figures as one tidy table: a row for each number. It names no case."""

from collections.abc import Iterator
from typing import Any

from adjudication.outside import sheets
from evalsite.campaigns.deriving.counts import Document, accuracy_of
from evalsite.campaigns.words.wording import name_among

COLUMNS = "section", "group", "x", "measure", "value"
SUMMARY = "cases", "clean_accuracy", "failure_rate", "solver_attested"
IDENTITY = "format", "name", "status", "version", "protocol_sha256", "log_head"

Row = tuple[str, str, float | str, str, Any]


def csv_of(document: Document) -> str:
    rows = [
        *_result(document),
        *_classes(document),
        *_curves(document["curves"]),
        *_work(document),
        *_study(document),
    ]
    return sheets.write(COLUMNS, rows).decode()


def _numbers(
    section: str, group: str, values: Document | None, x: float | str = "", path: str = ""
) -> Iterator[Row]:
    """Every number in `values`, however deep, under its dotted key."""
    for name, value in (values or {}).items():
        if isinstance(value, dict):
            yield from _numbers(section, group, value, x, f"{path}{name}.")
        elif isinstance(value, int | float) and not isinstance(value, bool):
            yield section, group, x, path + name, value


def _without(values: Document, *names: str) -> Document:
    return {name: value for name, value in values.items() if name not in names}


def _result(document: Document) -> Iterator[Row]:
    yield from (("report", "", "", name, document[name]) for name in IDENTITY)
    yield from _numbers("summary", "", {name: document[name] for name in SUMMARY})
    for group, standing in (("current", document), ("frozen", document["frozen"])):
        yield from _numbers("states", group, standing["states"])
        yield from _numbers("robust_accuracy", group, standing["robust_accuracy"])
    yield from _numbers("expected_accuracy", "", document["expected_accuracy"])
    if document["claim"]:
        yield "claim", "", "", "ruling", document["claim"]["ruling"]


def _classes(document: Document) -> Iterator[Row]:
    for each in document["by_class"]:
        accuracy = accuracy_of(each)
        counts = {
            "cases": each["cases"],
            **each["states"],
            "floor": accuracy.floor,
            "ceiling": accuracy.ceiling,
        }
        yield from _numbers("by_class", name_among(document["classes"], each["label"]), counts, each["label"])


def _curves(curves: Document) -> Iterator[Row]:
    accuracy, strength = curves["accuracy"] or {}, curves["strength"] or {}
    for point in accuracy.get("points", []):
        yield from _numbers("by_epsilon", accuracy["norm"], _without(point, "radius"), point["radius"])
    for point in strength.get("points", []):
        yield from _numbers(
            "by_strength", strength["measure"], _without(point, "strength"), point["strength"]
        )
    for series in strength.get("series", []):
        step = None if series["step"] is None else f"step {series['step']}"
        group = ", ".join(filter(None, [series["method"], step, series["transform"], series["parameter"]]))
        for part in series["bins"]:
            yield from _numbers("by_parameter", group, _without(part, "low"), part["low"])


def _work(document: Document) -> Iterator[Row]:
    funnel = document["funnel"]
    yield from _numbers("funnel", "candidates", _without(funnel, "cases", "rates"))
    yield from _numbers("funnel", "cases", funnel["cases"])
    yield from _numbers("rates", "", funnel["rates"])
    yield from _numbers("outcomes", "", document["outcomes"])
    yield from _numbers("cost", "", document["cost"])
    for line in document["cost"]["by_method"]:
        yield from _numbers("cost", line["method"] + " (generic suite)" * line["baseline"], line)


def _study(document: Document) -> Iterator[Row]:
    if (study := document["study"]) is None:
        return
    yield from _numbers("study", "conduct", study["conduct"])
    yield from _numbers("study", "findings", study["findings"])
    for each in study["findings"]["sensitivity"]:
        yield from _numbers("sensitivity", " ".join(filter(None, [each["variant"], each["reader"]])), each)
