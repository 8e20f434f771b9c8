import itertools
import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeVar

import numpy as np
from pydantic import ConfigDict

from solver.access import Access
from solver.attacks.querying import Proposals, QueryAttack, Reply
from solver.attacks.region import Region
from solver.encoding import TOP_LEVEL, Encoding
from solver.threats.norms import Norm, into_ball

BISECTIONS = 8
FIRST_PROBES = 30
PROBE_LENGTH = 0.1
"""As a share of the distance to the original."""
SMOOTH_SIDE = 32
"""Probes are drawn at no finer a resolution than this, since a few queries cannot resolve more."""

Found = TypeVar("Found")
Asking = Generator[np.ndarray, Reply, Found]


class Boundary(QueryAttack):
    """Start from any image that fails, and walk along the decision boundary towards the original.

    This is HopSkipJump (Chen, Jordan and Wainwright 2020). It sees only whether the system fails.
    """

    model_config = ConfigDict(title="Boundary walk")

    kind: Literal["boundary"] = "boundary"

    access: ClassVar[Access] = Access.LABELS
    roams = True

    def proposals(self, region: Region, stream: np.random.Generator) -> Proposals:
        walk = _Walk(region, stream)
        point = yield from walk.approach((yield from walk.any_failure()))
        for lap in itertools.count(1):
            normal = yield from walk.normal(point, round(FIRST_PROBES * math.sqrt(lap)))
            point = yield from walk.approach((yield from walk.jump(point, normal, lap)))

    def name(self) -> str:
        return "boundary walk"

    def describe(self) -> str:
        return f"{self.queries} queries of a boundary walk{self._conditions()}"


@dataclass(frozen=True)
class _Walk:
    region: Region
    stream: np.random.Generator

    @property
    def original(self) -> np.ndarray:
        return self.region.originals[0]

    def any_failure(self) -> Asking[np.ndarray]:
        """Blotches of every size reach more classes than white noise does."""
        while True:
            noise = self._noise(int(self.stream.integers(1, SMOOTH_SIDE + 1)))
            reply = yield self.original * self.stream.random() + self.stream.normal(0, 0.3) + noise
            if reply.failed:
                return reply.point

    def approach(self, point: np.ndarray) -> Asking[np.ndarray]:
        """The failing point nearest the original, of the projections of `point` onto smaller and smaller balls."""
        yield self.region.encode(self.region.project(point[None]))[0]
        change, room = (point - self.original)[None], (-self.original[None], 1 - self.original[None])
        near, far = 0.0, self.region.norm.of(change)
        for _ in range(BISECTIONS):
            middle = (near + far) / 2
            reply = yield self.original + into_ball(change, room, self.region.norm, middle)[0]
            near, far, point = (near, middle, reply.point) if reply.failed else (middle, far, point)
        return point

    def normal(self, point: np.ndarray, probes: int) -> Asking[np.ndarray]:
        """The side of the boundary on which the system fails, from random probes around a point on it."""
        size = PROBE_LENGTH * Norm.L2.of(point - self.original) / math.sqrt(point.size)
        size = max(size, 1 / TOP_LEVEL) if self.region.encoding is Encoding.UINT8 else size
        total, failing, failures = np.zeros_like(point), np.zeros_like(point), 0
        for _ in range(probes):
            noise = self._noise(SMOOTH_SIDE)
            reply = yield point + size * noise
            total, failing, failures = total + noise, failing + reply.failed * noise, failures + reply.failed
        return failing - total * (failures / probes if 0 < failures < probes else 0.5)

    def jump(self, point: np.ndarray, normal: np.ndarray, lap: int) -> Asking[np.ndarray]:
        norm = Norm.LINF if self.region.norm is Norm.LINF else Norm.L2
        direction = np.sign(normal) if norm is Norm.LINF else normal / max(norm.of(normal), 1e-30)
        length = norm.of(point - self.original) / math.sqrt(lap)
        for halving in range(BISECTIONS):
            reply = yield point + length / 2**halving * direction
            if reply.failed:
                return reply.point
        return point

    def _noise(self, side: int) -> np.ndarray:
        channels, height, width = self.original.shape
        rows, columns = min(side, height), min(side, width)
        coarse = self.stream.standard_normal((channels, rows, columns), dtype=np.float32)
        if (rows, columns) == (height, width):
            return coarse
        return coarse[:, np.arange(height) * rows // height][:, :, np.arange(width) * columns // width]
