"""Where the second step starts, before the evaluator has chosen anything."""

from typing import Any

import numpy as np

from evalsite.campaigns.inputs import library
from evalsite.campaigns.models import DataFile
from evalsite.campaigns.setup import oracles
from evalsite.campaigns.setup.fields import value_at, with_values
from solver.encoding import Encoding
from solver.errors import InputError
from solver.questions import Objective
from solver.selection import select_cases
from solver.threats import THREATS, Threat
from solver.threats.provable import Provable

FIRST_CASES = 200
GROUPED_BELOW = 0.75


def with_first_choices(document: dict[str, Any], data_file: DataFile) -> dict[str, Any]:
    """A threat that was chosen for data of the other medium is chosen afresh."""
    if "threat" in document and suits(value_at(document, "threat.family"), data_file):
        return document
    cases = some_cases(FIRST_CASES, value_at(document, "data.development"), data_file)
    family = {"family": "text" if data_file.is_text else "linf"}
    started = with_values({"search": {}, "validity": {}} | document, {"data.cases": cases, "threat": family})
    return after_change_of_family(started, data_file)


def suits(family: str, data_file: DataFile) -> bool:
    """A family that does not exist is left for validation to refuse."""
    record = THREATS.get(family)
    return record is None or (record.model_fields["encoding"].default is Encoding.TEXT) == data_file.is_text


def some_cases(wanted: int, development: str | None, data_file: DataFile) -> str:
    """The first ones around any development cases, or a random sample if the first would favour some classes."""
    try:
        pool = select_cases(None, development, data_file.count)
    except InputError:  # the page shows what is wrong with them
        return some_cases(wanted, None, data_file)
    if _is_grouped(library.open_data(data_file).labels):
        pool = np.random.default_rng(0).permutation(pool).tolist()
    return _as_ranges(sorted(pool[:wanted]))


def _is_grouped(labels: np.ndarray) -> bool:
    """Whether neighbours share a class far more often than if shuffled, as in a folder for each class."""
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    expected_changes = (len(labels) - 1) * (1 - (shares**2).sum())
    return bool(np.count_nonzero(np.diff(labels)) < GROUPED_BELOW * expected_changes)


def _as_ranges(indexes: list[int]) -> str:
    chosen = set(indexes)
    starts = [index for index in indexes if index - 1 not in chosen]
    stops = [index + 1 for index in indexes if index + 1 not in chosen]
    return ", ".join(
        f"{start}:{stop}" if stop > start + 1 else str(start)
        for start, stop in zip(starts, stops, strict=True)
    )


def after_change_of_family(values: dict[str, Any], data_file: DataFile) -> dict[str, Any]:
    """The new family's usual parameters, without the settings that only suited the earlier one."""
    family = values["threat"]["family"]
    validity = oracles.suited_to(values["validity"], typical_threat(family, data_file))
    search = with_values(values["search"], {"methods": None, "attacks": None})
    if not issubclass(THREATS[family], Provable):
        search = with_values(search, {"objective": None})
    elif family == "unrestricted":  # nearly every case breaks, so only the distance says anything
        search = with_values(search, {"objective": Objective.CLOSEST.value})
    return {**values, "threat": _usual_threat(family, data_file), "search": search, "validity": validity}


def typical_threat(family: str | None, data_file: DataFile) -> Threat | None:
    """None if the family has settings for which there is nothing to suggest."""
    try:
        return THREATS.parse(_usual_threat(family or "", data_file))
    except ValueError:
        return None


def usual_epsilon(data_file: DataFile) -> float | str:
    return 0.1 if data_file.shape[:1] == [1] else "8/255"


def _usual_threat(family: str, data_file: DataFile) -> dict[str, Any]:
    """A family that is not listed starts from its record's defaults."""
    usual: dict[str, dict[str, Any]] = {
        "linf": {"epsilon": usual_epsilon(data_file)},
        "l1": {"epsilon": 2},
        "l2": {"epsilon": 0.5},
        "semantic": {"transforms": [{"kind": "rotate"}, {"kind": "translate"}]},
    }
    return {"family": family, **usual.get(family, {})}
