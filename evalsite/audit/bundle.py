"""Writes a campaign's results and the evidence behind them to a folder."""

import csv
import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from adjudication.models import Study
from evalsite.artifacts import store
from evalsite.audit import study_files, study_format, tables
from evalsite.audit.reporting.gathering import figures
from evalsite.campaigns.models import Campaign, Candidate
from evalsite.campaigns.studying.findings.loading import frame_of

FORMAT = 1


def write_bundle(campaign: Campaign, folder: Path) -> None:
    """The manifest is written last, so a bundle that was cut short does not match it."""
    bundle = _Folder(folder)
    artifacts = (
        Candidate.objects.filter(case__campaign=campaign).order_by().values_list("artifact", flat=True)
    )
    for sha256 in artifacts.distinct().iterator():
        bundle.write(tables.artifact_path(campaign, sha256), store.read(sha256))
    bundle.write_table("cases.csv", tables.CASE_COLUMNS, tables.case_rows(campaign))
    bundle.write_table("candidates.csv", tables.CANDIDATE_COLUMNS, tables.candidate_rows(campaign))
    bundle.write_table("attempts.csv", tables.ATTEMPT_COLUMNS, tables.attempt_rows(campaign))
    if campaign.study:
        _write_study(campaign, campaign.study, bundle)
    bundle.write_json("particulars.json", json.loads(campaign.particulars_json))
    bundle.write_json("protocol.json", json.loads(campaign.protocol_json))
    bundle.write_json("report.json", figures(campaign))
    bundle.write_json("manifest.json", {"format": FORMAT, "files": dict(sorted(bundle.hashes.items()))})


def _write_study(campaign: Campaign, study: Study, bundle: "_Folder") -> None:
    folder = study_format.FOLDER
    for table, rows in study_files.tables(campaign, study):
        bundle.write_table(f"{folder}/{table.name}.csv", table.columns, rows)
    bundle.write_json(f"{folder}/study.json", study_files.description(campaign, study))
    if frame := frame_of(campaign):
        bundle.write_json(f"{folder}/frame.json", frame.document)
    for name, content in study_files.stimuli(study):
        bundle.write(f"{folder}/{name}", content)


class _Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.hashes: dict[str, str] = {}

    def write(self, name: str, content: bytes) -> None:
        with self._replacing(name) as draft:
            draft.write_bytes(content)

    def write_json(self, name: str, document: dict[str, Any]) -> None:
        self.write(name, f"{json.dumps(document, indent=2, allow_nan=False)}\n".encode())

    def write_table(self, name: str, columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
        with self._replacing(name) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            table = csv.DictWriter(file, columns)
            table.writeheader()
            table.writerows(rows)

    @contextmanager
    def _replacing(self, name: str) -> Iterator[Path]:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.part")
        yield draft
        with draft.open("rb") as file:
            self.hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
        draft.replace(path)
