from collections.abc import Mapping
from functools import partial
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from solver.datasets.npz import is_numpy, read_numpy
from solver.errors import InputError
from solver.evidence import Case, Verdict
from solver.records import FileName
from solver.threats import Parameters, Threat
from solver.validity.rules import Judge
from solver.validity.rules.in_view import InView

PLACE = "validity.rule.masks"


class Mask(InView):
    """The object that an attached mask marks must stay in view."""

    model_config = ConfigDict(title="A masked object stays in view")

    kind: Literal["mask"] = "mask"
    masks: FileName = Field(
        title="Masks",
        description="An NPY or NPZ file of shape [examples, height, width], in the order of the data. "
        "Values above 0 mark the object.",
    )

    def opened(self, files: Mapping[str, bytes]) -> Judge:
        if "masks" not in files:
            raise InputError(f"Attach {self.masks}.", PLACE)
        try:
            return partial(self._judge_with, _read_masks(files["masks"]))
        except InputError as error:
            raise InputError(f"{self.masks}: {error.message}", PLACE) from None

    def _judge_with(
        self, masks: np.ndarray, case: Case, threat: Threat, parameters: list[Parameters], inputs: np.ndarray
    ) -> list[Verdict]:
        if case.index >= len(masks) or masks.shape[1:] != case.original.shape[1:]:
            needed = f"case {case.index} needs a mask of shape {list(case.original.shape[1:])}"
            raise InputError(
                f"{self.masks} has shape {list(masks.shape)}, but {needed}. Give one for each example.", PLACE
            )
        return self.watch(case.original, masks[case.index], threat, parameters, inputs)

    def describe(self) -> str:
        return self._clause(f"the object that {self.masks} marks")


def _read_masks(content: bytes) -> np.ndarray:
    arrays = read_numpy(content) if is_numpy(content) else {}
    masks = next(iter(arrays.values())) if len(arrays) == 1 else arrays.get("masks")
    if masks is None:
        raise InputError(
            'Save the masks with NumPy, as the only array in the file or as the one named "masks".'
        )
    if masks.ndim == 4 and 1 in (masks.shape[1], masks.shape[3]):
        masks = masks[:, 0] if masks.shape[1] == 1 else masks[..., 0]
    if masks.ndim != 3 or masks.dtype.kind not in "buif":
        found = f"{masks.dtype} of shape {list(masks.shape)}"
        raise InputError(f"The masks are {found}. Save numbers of shape [examples, height, width].")
    return masks > 0
