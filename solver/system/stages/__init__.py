"""The steps that an input passes through before the model. Each module here defines one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from solver.catalogue import Catalogue
from solver.records import Record

if TYPE_CHECKING:
    from torch import Tensor

Shape = tuple[int, ...]
Surrogate = Callable[["Tensor"], "Tensor"]

NO_DERIVATIVE = "it offers no derivative"


class Stage(Record):
    """Only `apply` gives values. The torch functions lend a search their derivatives, and nothing else."""

    kind: str

    obstacle: ClassVar[str] = ""
    """If the true derivative misleads a search, a clause that says why."""
    needs_unit_range: ClassVar[bool] = False
    """Whether the stage makes sense only for values on 0..1."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """A stage that is only `apply` must not pass as one whose gradient can be trusted."""
        super().__pydantic_init_subclass__(**options)
        if cls.obstacle in ("", NO_DERIVATIVE):
            cls.obstacle = "" if cls.has_derivative() else NO_DERIVATIVE

    @classmethod
    def has_derivative(cls) -> bool:
        methods = (getattr(cls, name, None) for name in ("differentiable", "differentiable_drawn"))
        return any(method and method.__module__ != __name__ for method in methods)

    def apply(self, images: np.ndarray) -> np.ndarray:
        """The real operation, on float32 images [N, C, H, W]. One image's result must not depend on the others."""
        raise NotImplementedError

    def differentiable(self, images: "Tensor") -> "Tensor | None":
        """The operation in torch, with its true derivative. None if that is zero or does not exist."""
        return None

    def surrogates(self) -> dict[str, Surrogate]:
        """Smooth stand-ins for the backward pass (BPDA), by name, the most promising first."""
        return {} if self.has_derivative() else {"identity": self._stretched}

    @property
    def obstructs(self) -> bool:
        return bool(self.obstacle or self.surrogates())

    def _stretched(self, images: "Tensor") -> "Tensor":
        """The identity, or the nearest thing to it if the stage changes the shape."""
        from torch.nn.functional import adaptive_avg_pool3d

        shape = self.output_shape(tuple(images.shape[1:]))
        return (
            images
            if shape == images.shape[1:]
            else adaptive_avg_pool3d(images, (shape[0], shape[1], shape[2]))
        )

    def output_shape(self, shape: Shape) -> Shape:
        """The shape of one output for one input of `shape`. Raises ValueError if that input does not fit."""
        return shape

    def affine(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Scale and shift, if the stage is `x * scale + shift`. Only such stages can be part of a proof."""
        return None

    def describe(self) -> str:
        """A noun phrase."""
        return f"the {self.kind} stage"


class RandomStage(Stage):
    """Its random choices are drawn first and passed in, so that they can be repeated and differentiated."""

    def draw(self, shape: Shape, stream: np.random.Generator) -> np.ndarray:
        """The choices for one image of `shape`, from `stream` alone."""
        raise NotImplementedError

    def apply_drawn(self, images: np.ndarray, drawn: np.ndarray) -> np.ndarray:
        """The real operation. `drawn` stacks one draw for each image."""
        raise NotImplementedError

    def differentiable_drawn(self, images: "Tensor", drawn: np.ndarray) -> "Tensor | None":
        return None


def identity(images: "Tensor") -> "Tensor":
    """The surrogate for any stage whose output stays close to its input."""
    return images


STAGES = Catalogue(Stage, __name__)
AnyStage = Annotated[SerializeAsAny[Stage], BeforeValidator(STAGES.parse)]
