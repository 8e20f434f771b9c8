"""What a bundle says of its campaign, its study, its files and its originals."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import PurePosixPath

import numpy as np

from adjudication.models import Study
from evalsite.artifacts import store
from evalsite.batching import batched
from evalsite.bundle_format import commitments, documents, layout, originals
from evalsite.bundle_format.records import DevelopmentRecord
from evalsite.campaigns.figures.study.loading import frame_of
from evalsite.campaigns.inputs import library
from evalsite.campaigns.models import Campaign, ModelFile
from evalsite.campaigns.transcribing import study_rows
from evalsite.campaigns.words.usage import Usage
from solver.datasets import Dataset
from solver.encoding import content_hash
from solver.models import plugin_model
from solver.models.huggingface import archive
from solver.records import attached_files
from solver.selection import development_cases

BYTES_AT_ONCE = 2**22


def description(campaign: Campaign, usage: Usage | None) -> documents.Description:
    assert campaign.model_file and campaign.data_file, "a launched campaign has both"
    data, fields = campaign.data_file, ("name", "status", "launched", "ended", "protocol_sha256", "provable")
    return documents.Description(
        **{name: getattr(campaign, name) for name in fields},
        format=layout.FORMAT,
        trial=campaign.trial_of_id is not None,
        classes=campaign.class_names,
        notices=campaign.notices,
        preflight=campaign.preflight,
        model=_model(campaign.model_file),
        data=documents.DataFacts(name=data.name, count=data.count, shape=data.shape),
        attached=_attached(campaign),
        has_study=campaign.study_id is not None,
        held_out=asdict(usage) if usage else {},
    )


def study_description(campaign: Campaign, study: Study) -> documents.StudyDescription:
    frame = frame_of(campaign)
    edition = "number", "instructions", "expertise", "examples", "sha256"
    return documents.StudyDescription.model_validate(
        {
            name: getattr(study, name)
            for name in ("title", "medium", "classes", "classes_sha256", "design", "locked")
        }
        | {
            "format": layout.FORMAT,
            "unusable": campaign.protocol.validity.unusable,
            "frame_sha256": frame.sha256 if frame else None,
            "judgments_sha256": commitments.of_judgments(study_rows.judgments(study)),
            "editions": [_dated(each, edition) for each in study.editions.all()],
            "events": [_dated(each, ("kind", "reason", "facts", "amendment")) for each in study.events.all()],
        }
    )


def development(campaign: Campaign) -> Iterator[DevelopmentRecord]:
    """Calibration, trials and diagnostics ran on these."""
    assert campaign.model_file and campaign.data_file, "a launched campaign has both"
    data = campaign.protocol.data
    if indexes := development_cases(data.development, campaign.data_file.count):
        dataset = library.open_labelled(campaign.data_file, campaign.model_file, data.classes)
        for index in indexes:
            yield DevelopmentRecord(
                index, int(dataset.labels[index]), content_hash(dataset.images([index])[0])
            )


def original_bytes(campaign: Campaign, count: int, sources: Iterable[tuple[int, str]]) -> Iterator[bytes]:
    """Of the examples with these indexes. Raises DamagedArtifact if one no longer has its content hash."""
    assert campaign.data_file, "a launched campaign has data"
    sample = library.open_data(campaign.data_file).pixels[:1]
    parts = (
        _rows(campaign, batch)
        for batch in batched(sources, min(max(BYTES_AT_ONCE // sample.nbytes, 1), 2000))
    )
    if campaign.is_text:
        return originals.text_bytes(parts)
    return originals.array_bytes(count, sample.shape[1:], sample.dtype.newbyteorder("<"), parts)


def _rows(campaign: Campaign, sources: list[tuple[int, str]]) -> np.ndarray:
    """The file is mapped anew for each batch, or all that was read of it would stay in memory."""
    assert campaign.data_file, "a launched campaign has data"
    dataset: Dataset = library.open_data(campaign.data_file)
    indexes = [index for index, _ in sources]
    if list(map(content_hash, dataset.images(indexes))) != [source for _, source in sources]:
        raise store.DamagedArtifact(campaign.data_file.pixel_array_id)
    return dataset.stored(indexes)


def _model(file: ModelFile) -> documents.ModelFacts:
    start = store.beginning(file.artifact_id, len(plugin_model.MAGIC))
    kinds = {plugin_model.MAGIC: "plugin.json", archive.MAGIC: "model.zip", b"": "model.onnx"}
    return documents.ModelFacts(
        path="model/" + next(name for magic, name in kinds.items() if start.startswith(magic)),
        sha256=file.artifact_id,
        **{name: getattr(file, name) for name in ("name", "input_shape", "class_count", "class_names")},
    )


def _attached(campaign: Campaign) -> dict[str, documents.StoredFile]:
    names, hashes = attached_files(campaign.protocol), campaign.protocol.file_hashes or {}
    return {
        place: documents.StoredFile(
            path=f"attached/{sha256}{_suffix(names[place])}", name=names[place], sha256=sha256
        )
        for place, sha256 in sorted(hashes.items())
    }


def _suffix(name: str) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    return suffix if re.fullmatch(r"\.[a-z0-9]{1,8}", suffix) else ""


def _dated(row: object, fields: tuple[str, ...]) -> dict[str, object]:
    return {name: getattr(row, name) for name in fields} | {"at": vars(row)["created"]}
