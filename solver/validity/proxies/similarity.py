from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Literal

import numpy as np
from pydantic import ConfigDict

from solver.evidence import Case
from solver.validity.proxies import Proxy, Scorer


class Similarity(Proxy):
    """How like the original a candidate is on the surface. Meaning plays no part.

    It is the correlation of pixels, or the share of characters in common.
    """

    model_config = ConfigDict(title="Similarity to the original")

    kind: Literal["similarity"] = "similarity"

    rank = 0

    def opened(self, files: Mapping[str, bytes]) -> Scorer:
        return _similarity

    def describe(self) -> str:
        return "similarity to the original"


def _similarity(case: Case, changed: np.ndarray) -> float:
    if changed.ndim == 0:
        return SequenceMatcher(None, str(case.original.item()), str(changed.item()), autojunk=False).ratio()
    before, after = (image.ravel() - image.mean(dtype=np.float64) for image in (case.original, changed))
    lengths = float(np.linalg.norm(before) * np.linalg.norm(after))
    return float(before @ after) / lengths if lengths else 0.0
