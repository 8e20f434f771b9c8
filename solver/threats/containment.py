"""When one threat's set is sure to lie inside another's, for every original. Where in doubt, it does not."""

from typing import Any

from solver.encoding import Encoding
from solver.threats.ball import Ball
from solver.threats.base import Threat
from solver.threats.norms import Norm
from solver.threats.semantic import Canvas, Semantic, Within
from solver.threats.transforms import Transform

NO_PART_OF_THE_SET = {"family", "access", "norm"}
"""`norm` only says how distances are reported."""


def lies_within(inner: Threat, outer: Threat) -> bool:
    """A ball is taken as its real numbers, whatever its encoding."""
    if isinstance(outer, Ball):
        if outer.ball_norm is Norm.LINF and outer.radius >= 1:
            return inner.encoding is not Encoding.TEXT
        return isinstance(inner, Ball) and fits(inner.ball_norm, inner.radius, outer.ball_norm, outer.radius)
    if isinstance(inner, Semantic) and isinstance(outer, Semantic):
        return _transforms_within(inner, outer)
    return inner.family == outer.family and settings_of(inner) == settings_of(outer)


def fits(norm: Norm, radius: float, outer_norm: Norm, outer_radius: float) -> bool:
    """A change's L-infinity norm is at most its L2 norm, and that is at most its L1 norm, at any image size."""
    return norm.order <= outer_norm.order and radius <= outer_radius


def settings_of(threat: Threat) -> dict[str, Any]:
    """The keys that say which changes it allows."""
    left_out = NO_PART_OF_THE_SET | ({"encoding"} if isinstance(threat, Ball) else set())
    return threat.model_dump(mode="json", exclude_none=True, exclude=left_out)


def _transforms_within(inner: Semantic, outer: Semantic) -> bool:
    """An enlarged canvas takes its size from the ranges, so there other ranges may give other pixels."""
    inner_rendering, outer_rendering = (
        settings_of(each) | {"transforms": len(each.transforms), "within": None} for each in (inner, outer)
    )
    if inner_rendering != outer_rendering or not _ball_within(inner.within, outer.within):
        return False
    return all(
        _ranges_within(step, wider) and (inner.canvas is Canvas.FRAME or _ranges_within(wider, step))
        for step, wider in zip(inner.transforms, outer.transforms, strict=True)
    )


def _ball_within(inner: Within | None, outer: Within | None) -> bool:
    return outer is None or (inner is not None and fits(inner.norm, inner.epsilon, outer.norm, outer.epsilon))


def _ranges_within(inner: Transform, outer: Transform) -> bool:
    if _beside_ranges(inner) != _beside_ranges(outer) or len(inner.axes()) != len(outer.axes()):
        return False
    return all(
        wider.low <= axis.low and axis.high <= wider.high
        for axis, wider in zip(inner.axes(), outer.axes(), strict=True)
    )


def _beside_ranges(transform: Transform) -> dict[str, Any]:
    """The grid says where to search, and allows nothing."""
    ranges = [(axis.low, axis.high) for axis in transform.axes()]
    return {key: value for key, value in transform if key != "grid" and value not in ranges}
