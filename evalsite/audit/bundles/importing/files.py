"""A bundle's files, put into the store. No name in a bundle is ever used as a path here."""

import io
import shutil
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from django.conf import settings

from evalsite.artifacts import store
from evalsite.artifacts.models import Artifact
from evalsite.batching import batched
from evalsite.bundle_format import layout, originals
from evalsite.bundle_format.cells import malformed
from evalsite.bundle_format.reader import Bundle
from evalsite.campaigns.inputs import attachments, library
from evalsite.campaigns.models import Campaign, DataFile, ModelFile
from solver.datasets import Dataset, pack_texts
from solver.encoding import as_texts, text_of
from solver.errors import InputError

ROOM = 2
"""What is needed on disk, as a multiple of the bundle's size."""


@dataclass(frozen=True)
class Stored:
    """On disk, with no rows yet."""

    evidence: list[Artifact]
    pixels: Artifact
    labels: Artifact
    indexes: Artifact


def store_all(bundle: Bundle) -> Stored:
    """Before the transaction, so that the database is not locked while they reach the disk."""
    _require_room(bundle)
    named = {file.path for file in (bundle.campaign.model, *bundle.campaign.attached.values())}
    evidence = [name for name in bundle.manifest.files if name.startswith(("artifacts/", "certificates/"))]
    with ThreadPoolExecutor(store.WRITERS) as pool:
        put = partial(_put, bundle)
        artifacts = [each for batch in batched([*named, *evidence]) for each in pool.map(put, batch)]
    rows: Iterable[Any] = chain(bundle.rows(layout.CASES), bundle.rows(layout.DEVELOPMENT))
    indexes, labels = np.array([(row.case, row.label) for row in rows], np.int64).reshape(-1, 2).T
    _require_in_range(bundle, indexes, labels)
    arrays = (
        store.put_file(io.BytesIO(library.npy(np.ascontiguousarray(each)))) for each in (labels, indexes)
    )
    return Stored(artifacts, _put_originals(bundle, labels), *arrays)


def library_rows(bundle: Bundle, stored: Stored) -> tuple[ModelFile, DataFile]:
    """They belong to nobody, so no draft here is offered them."""
    model, data = bundle.campaign.model, bundle.campaign.data
    artifacts = [*stored.evidence, stored.pixels, stored.labels, stored.indexes]
    store.record(artifacts)
    model_file = ModelFile.objects.create(
        artifact_id=model.sha256,
        **model.model_dump(include={"name", "input_shape", "class_count", "class_names"}),
    )
    arrays = {"pixel_array": stored.pixels, "label_array": stored.labels, "index_array": stored.indexes}
    return model_file, DataFile.objects.create(inputs=stored.pixels, **arrays, **data.model_dump())


def attach(campaign: Campaign, bundle: Bundle) -> None:
    found = bundle.campaign.attached
    attachments.attach(
        campaign, {place: attachments.Stored(each.name, each.sha256) for place, each in found.items()}
    )


def _put(bundle: Bundle, name: str) -> Artifact:
    with bundle.open(name) as file, tempfile.SpooledTemporaryFile(store.PART, dir=str(settings.HOME)) as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        artifact = store.put_file(copy)
    if artifact.sha256 != bundle.manifest.files[name]:
        raise malformed(name, "it changed while it was being imported")
    return artifact


def _put_originals(bundle: Bundle, labels: np.ndarray) -> Artifact:
    examples = chain(bundle.stored_originals(), bundle.stored_originals(development=True))
    if bundle.is_text:
        return store.put_file(io.BytesIO(pack_texts(Dataset(as_texts(list(map(text_of, examples))), labels))))
    first = next(examples)
    with tempfile.TemporaryFile(dir=settings.HOME) as file:
        parts = (each.astype(first.dtype, casting="no") for each in chain([first], examples))
        file.writelines(originals.array_bytes(len(labels), first.shape, first.dtype, parts))
        file.seek(0)
        return store.put_file(file)


def _require_room(bundle: Bundle) -> None:
    needed = ROOM * sum(map(bundle.size, bundle.manifest.files))
    if needed > shutil.disk_usage(settings.HOME).free:
        raise InputError(f"It needs {needed / 2**30:,.1f} GB, and the disk has less. Free some space.")


def _require_in_range(bundle: Bundle, indexes: np.ndarray, labels: np.ndarray) -> None:
    told = bundle.campaign
    if len(told.classes) != told.model.class_count:
        raise malformed(layout.CAMPAIGN, "it does not name one class for each of the model's outputs")
    for column, values, count in [("case", indexes, told.data.count), ("label", labels, len(told.classes))]:
        if not (len(values) and values.min() >= 0 and values.max() < count):
            raise malformed(f"{layout.CASES.path}, column {column}", f"it should lie in 0:{count}")
