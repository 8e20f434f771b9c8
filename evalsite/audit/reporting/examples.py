"""A few witnesses for a report to show: the first broken cases by index, and then the first contested ones."""

import base64
import math
from typing import Any

import numpy as np

from evalsite.bundle_format.layout import artifact_path
from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.showing.differences import amplify
from solver.encoding import is_text, to_png
from solver.protocol import Protocol
from solver.states import State
from solver.threats.semantic import Semantic

EXAMPLES = 4
STATES = State.BROKEN, State.CONTESTED
LONGEST_SIDE = 256


def example_from(
    protocol: Protocol, case: Any, witness: Any, original: np.ndarray, changed: np.ndarray | None
) -> Document:
    """`case` and `witness` have the fields of their rows. `changed` is None if the stored bytes are damaged."""
    threat = protocol.threat
    return {
        "case": case.index,
        "label": case.label,
        "state": case.state,
        "artifact": artifact_path(witness.artifact_id, threat.encoding.suffix),
        "prediction": witness.prediction,
        "rejected": witness.rejected,
        "distance": witness.distance,
        "measurement": witness.measurement,
        "change": threat.caption(witness.parameters) if isinstance(threat, Semantic) else "",
        **({"damaged": True} if changed is None else _shown(protocol, original, changed)),
    }


def _shown(protocol: Protocol, original: np.ndarray, changed: np.ndarray) -> Document:
    if is_text(original):
        return {"text": {"original": original.item(), "changed": changed.item()}}
    difference = amplify(protocol.threat.encoding.change(changed, original))
    images = {"original": original, "changed": changed, "difference": difference.image}
    return {
        "png": {name: _encoded(image) for name, image in images.items()},
        "factor": difference.factor,
        "signed": difference.signed,
    }


def _encoded(image: np.ndarray) -> str:
    """A large image is thinned, so that the report stays small."""
    step = math.ceil(max(image.shape[1:]) / LONGEST_SIDE)
    return base64.b64encode(to_png(image[:, ::step, ::step])).decode()
