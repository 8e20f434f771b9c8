"""Checking the HiGHS options that a caller supplies, before any work is done with them."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import highspy
import numpy as np

# With these, HiGHS answers a different question, and its "infeasible" or "optimal" would prove nothing.
_CHANGE_THE_QUESTION = (
    "infinite_bound",
    "infinite_cost",
    "large_matrix_value",
    "objective_bound",
    "objective_target",
    "small_matrix_value",
    "solve_relaxation",
)


def checked_options(options: Mapping[str, Any] | None) -> dict[str, Any]:
    """A copy with values of the types that HiGHS expects. Raises `ValueError` for one that it would refuse."""
    if options is not None and not isinstance(options, Mapping):
        raise ValueError(f'Solver options must be a mapping such as {{"time_limit": 120}}, not {options!r}.')
    return {name: _checked(name, value) for name, value in (options or {}).items()}


def _checked(name: str, value: Any) -> Any:
    highs, ok = highspy.Highs(), highspy.HighsStatus.kOk
    highs.setOptionValue("output_flag", False)
    status, kind = highs.getOptionType(str(name))
    if status != ok:
        raise ValueError(f"HiGHS has no option {name!r}. Check its spelling; the time limit is time_limit.")
    if name in _CHANGE_THE_QUESTION:
        raise ValueError(f"The HiGHS option {name} would change what its answer means. Leave it out.")
    value = value.item() if isinstance(value, np.generic) else value
    if kind == highspy.HighsOptionType.kDouble:
        is_number = isinstance(value, Real) and not isinstance(value, bool) and not np.isnan(float(value))
        if not is_number:
            raise ValueError(f"The HiGHS option {name} must be a number, not {value!r}.")
        value = float(value)
    if not isinstance(value, bool | int | float | str) or highs.setOptionValue(name, value) != ok:
        raise ValueError(f"HiGHS does not accept {value!r} for its option {name}.")
    return value
