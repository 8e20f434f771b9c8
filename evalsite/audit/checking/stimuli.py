"""Whether readers were shown the very input that the system was given."""

import json

import numpy as np

from adjudication.design import Mode
from evalsite.audit.checking import bench
from evalsite.audit.checking.account import Account, Kind
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import Bundle
from evalsite.bundle_format.records import ItemRecord
from solver.encoding import Encoding, content_hash, is_text, text_of, to_levels
from solver.evidence import Case


def check_item(
    bundle: Bundle, item: ItemRecord, example: np.ndarray, sha256: str, case: Case, account: Account
) -> None:
    """`example` is what the item should show, and `sha256` its hash."""
    if (item.artifact_sha256, item.source_sha256) != (sha256, content_hash(case.original)):
        told = f"Item {item.item} was judged as the artifact {item.artifact_sha256}, which is not this one."
        account.add(Kind.JUDGMENT, layout.ITEMS.path, told, case.index)
    shown = [(item.stimulus_sha256, example)]
    if bundle.protocol.validity.mode == Mode.PAIRED:
        shown.append((item.reference_sha256, case.original))
    for stimulus, wanted in shown:
        with account.reading(path := layout.stimulus_path(stimulus, bundle.is_text), case.index):
            if not _shows(bench.content_of(bundle, path, Kind.JUDGMENT, case.index, account), wanted):
                told = f"For item {item.item}, readers were shown something other than the system's input."
                account.add(Kind.JUDGMENT, path, told, case.index)
    account.counts["stimuli"] += 1


def _shows(stimulus: bytes, example: np.ndarray) -> bool:
    """By content, since another release of zlib may frame the same pixels differently. Readers get colour."""
    if is_text(example):
        return bool(json.loads(stimulus) == text_of(example))
    pixels = to_levels(Encoding.UINT8.from_bytes(stimulus))
    return np.array_equal(pixels, to_levels(example).repeat(3 // len(example), axis=0))
