"""The examples that a report shows, made again from the bundle's own files."""

import base64
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from evalsite.audit.reporting.examples import EXAMPLES, STATES, example_from
from evalsite.bundle_format.reader import Bundle
from evalsite.campaigns.deriving.counts import Document
from solver.encoding import Encoding


def examples_in(bundle: Bundle, first: Mapping[str, list[Any]], claimed: list[Document]) -> list[Document]:
    """`first` holds the first cases of each state that have a witness."""
    cases = [case for state in STATES for case in first[state]][:EXAMPLES]
    indexes = {case.index for case in cases}
    wanted = islice((each for each in bundle.originals() if each.index in indexes), len(indexes))
    originals = {each.index: each.original for each in wanted}
    found = [
        example_from(
            bundle.protocol,
            case,
            case.witness,
            originals[case.index],
            _decoded(bundle, case.witness.artifact),
        )
        for case in cases
    ]
    for example, theirs in zip(found, claimed, strict=False):
        for name, picture in example.get("png", {}).items():
            if _have_same_pixels(picture, other := theirs.get("png", {}).get(name)):
                example["png"][name] = other
    return found


def _decoded(bundle: Bundle, path: str) -> np.ndarray | None:
    """The referee's check names an artifact that cannot be decoded."""
    try:
        return bundle.protocol.threat.encoding.from_bytes(bundle.read(path))
    except Exception:
        return None


def _have_same_pixels(picture: str, other: Any) -> bool:
    """Another release of zlib may compress them differently."""
    try:
        first, second = (
            Encoding.UINT8.from_bytes(base64.b64decode(each, validate=True)) for each in (picture, other)
        )
    except Exception:
        return False
    return np.array_equal(first, second)
