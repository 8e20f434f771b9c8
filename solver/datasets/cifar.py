"""CIFAR's binary batches: for each image one label, or a coarse and a fine one, then 3 x 32 x 32 bytes."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from solver.archives import open_archive
from solver.datasets.containers import is_made_of
from solver.datasets.naming import split_of, split_to_read
from solver.datasets.readers import Chunk, Examples, Request, chunk_length, require_room
from solver.datasets.sources import HEAD_BYTES, Member, Source
from solver.errors import Ambiguous, InputError
from solver.names import some_of

SHAPE, IMAGE_BYTES = (3, 32, 32), 3072
FORMS = ((10,), (20, 100))
"""For each byte that precedes an image, how many classes it counts."""
BATCH_FILE = re.compile(r"(.*/)?(data_batch_\d+|test_batch|test|train)\.bin")
TELLING_RECORDS = 8
DAMAGED = "The CIFAR batch is damaged or cut short. Copy or download it again."

Form = tuple[int, ...]


def recognises(source: Source) -> bool:
    return bool(_form(source)) or is_made_of(source, BATCH_FILE)


def read(source: Source, request: Request) -> Examples:
    batches = [source] if _form(source) else _batches(source, request)
    for batch in batches:
        batch.require_modest()
    size = sum(batch.stored_size for batch in batches)
    require_room(size // (IMAGE_BYTES + 2), SHAPE)
    return Examples(chain.from_iterable(_chunks(batch, request) for batch in batches), is_scaled=True)


def _form(source: Source) -> Form | None:
    """There is no header. The file's size and the bytes that would be labels are all there is to go by."""
    head = source.head
    if len(head) <= IMAGE_BYTES or not re.search(rb"[\x00-\x08\x0b\x0e-\x1f]", head):
        return None
    size = len(head) if len(head) < HEAD_BYTES else None if source.is_gzipped else source.stored_size
    possible = [
        form
        for form in FORMS
        if all(max(head[at :: len(form) + IMAGE_BYTES]) < classes for at, classes in enumerate(form))
    ]
    whole = [form for form in possible if size and size % (len(form) + IMAGE_BYTES) == 0]
    return next(iter(whole or [form for form in possible if _is_telling(head, form)]), None)


def _is_telling(head: bytes, form: Form) -> bool:
    labels = head[len(form) - 1 :: len(form) + IMAGE_BYTES]
    return len(labels) >= TELLING_RECORDS and len(set(labels)) > 2


def _batches(source: Source, request: Request) -> list[Source]:
    archive = request.open_files.enter_context(open_archive(source.given))
    splits = {name: split_of(name) or "train" for name in archive.names if BATCH_FILE.fullmatch(name)}
    split = split_to_read(splits.values(), request)
    names = [name for name in splits if splits[name] == split]
    request.note(f"The images are those of {some_of(names)}.")
    return [Member(source.given, archive, name) for name in names]


def _chunks(batch: Source, request: Request) -> Iterator[Chunk]:
    if not (form := _form(batch)):
        raise InputError(DAMAGED)
    record, label_at = len(form) + IMAGE_BYTES, _label_byte(form, request)
    with batch.open() as file:
        while content := file.read(chunk_length(SHAPE) * record):
            if len(content) % record:
                raise InputError(DAMAGED)
            records = np.frombuffer(content, np.uint8).reshape(-1, record)
            if (records[:, : len(form)] >= form).any():
                raise InputError(DAMAGED)
            labels = None if request.labels else records[:, label_at].copy()
            yield Chunk(records[:, len(form) :].reshape(-1, *SHAPE), labels)


def _label_byte(form: Form, request: Request) -> int:
    if len(form) == 1:
        request.note("This is a binary batch in the format of CIFAR-10.")
        return 0
    choices = {"fine": "The 100 classes", "coarse": "The 20 superclasses"}
    if (asked := request.reading.label_array or "fine") not in choices:
        raise Ambiguous('A CIFAR-100 batch has "fine" and "coarse" labels.', "data.label_array", choices)
    request.note(
        f"This is a binary batch in the format of CIFAR-100. Its {asked} labels were read: data.label_array "
        'chooses "fine" or "coarse".'
    )
    return int(asked == "fine")
