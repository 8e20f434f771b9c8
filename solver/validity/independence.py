"""The evaluated model may never vouch for its own inputs, as an oracle or as a proxy."""

import hashlib
from collections.abc import Mapping

from solver.errors import InputError
from solver.models import Model
from solver.records import files_within
from solver.validity.proxies import second_model
from solver.validity.spec import ValiditySpec


def require_independent(
    spec: ValiditySpec, evaluated: Model, shape: tuple[int, ...], files: Mapping[str, bytes]
) -> None:
    """Raise InputError if a rule or proxy names the evaluated model, or a second model that cannot take its inputs."""
    for place, content in files_within(files, "validity").items():
        _require_another(content, evaluated, f"validity.{place}")
    if isinstance(spec.proxy, second_model.SecondModel):
        second = spec.proxy.loaded(files_within(files, "validity.proxy"))
        _require_another(second.content, evaluated, second_model.PLACE)
        _require_same_task(second, evaluated.class_count, shape)


def _require_another(content: bytes, evaluated: Model, place: str) -> None:
    if hashlib.sha256(content).digest() == hashlib.sha256(evaluated.content).digest():
        reason = "This is the evaluated model, which would doubt exactly the inputs that it gets wrong."
        raise InputError(f"{reason} Use another one.", place)


def _require_same_task(second: Model, class_count: int, shape: tuple[int, ...]) -> None:
    try:
        second.require_shape(shape)
    except InputError as error:
        raise InputError(error.message, second_model.PLACE) from None
    if second.class_count != class_count:
        counts = f"{second.name} has {second.class_count} classes, but the evaluated model has {class_count}."
        raise InputError(f"{counts} Use a model of the same task.", second_model.PLACE)
