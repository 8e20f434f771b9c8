"""Every file of a campaign's bundle, as a stream."""

import json
import platform
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cache, partial
from importlib import metadata, resources
from typing import Any

from adjudication.models import Study
from evalsite.artifacts import store
from evalsite.audit.reporting import gathering, rendering, spreadsheet
from evalsite.bundle_format import cells, layout
from evalsite.bundle_format.documents import Description
from evalsite.bundle_format.listing import Content
from evalsite.campaigns.curves import storing
from evalsite.campaigns.figures.study.loading import frame_of
from evalsite.campaigns.inputs import held_out
from evalsite.campaigns.models import Attempt, Campaign, Candidate, ImportedLabel
from evalsite.campaigns.transcribing import case_rows, describing, history_rows, study_rows

File = tuple[str, Content]
DISTRIBUTION = "counterproof"


def files_of(campaign: Campaign) -> Iterator[File]:
    description = describing.description(campaign, held_out.usage_of(campaign))
    yield _json(layout.CAMPAIGN, description.model_dump(mode="json"))
    yield layout.README, [resources.files("evalsite.audit.bundles").joinpath("readme.txt").read_bytes()]
    yield _json(layout.PROTOCOL, json.loads(campaign.protocol_json))
    yield _json(layout.PARTICULARS, json.loads(campaign.particulars_json))
    yield _json(layout.VERSIONS, versions())
    yield from _report(campaign)
    yield from _cases(campaign)
    yield from _history(campaign)
    yield from _originals(campaign)
    yield from _stored(campaign, description)
    yield from ((name, [content]) for name, content in storing.files_of(campaign))
    if campaign.study:
        yield from _study(campaign, campaign.study)


@cache
def versions() -> dict[str, Any]:
    """Of the installation that writes the bundle."""
    libraries = {}
    for requirement in metadata.requires(DISTRIBUTION) or []:
        name = re.split(r"[^\w.-]", requirement)[0]
        if "extra ==" not in requirement or "hf" in requirement.partition(";")[2]:
            with suppress(metadata.PackageNotFoundError):
                libraries[name] = metadata.version(name)
    return {
        "format": layout.FORMAT,
        DISTRIBUTION: metadata.version(DISTRIBUTION),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "libraries": libraries,
    }


def _report(campaign: Campaign) -> Iterator[File]:
    document = gathering.figures(campaign)
    yield _json(layout.REPORT, document)
    yield layout.REPORT_PAGE, [rendering.html_of(document, campaign.protocol).encode()]
    yield layout.REPORT_TABLE, [spreadsheet.csv_of(document).encode()]


def _cases(campaign: Campaign) -> Iterator[File]:
    """The four tables come from one pass over the database, and wait on disk."""
    tables: list[layout.Table[Any]] = [layout.CASES, layout.ATTEMPTS, layout.CANDIDATES, layout.LABELS]
    with ExitStack() as stack:
        spools = {table: stack.enter_context(tempfile.TemporaryFile()) for table in tables}
        for table, spool in spools.items():
            spool.write(cells.header_bytes(table))
        for files in case_rows.case_files(campaign):
            parts: list[list[Any]] = [
                [file.case for file in files],
                [each for file in files for each in file.attempts],
                [each for file in files for each in file.candidates],
                [each for file in files for each in file.labels],
            ]
            for table, rows in zip(tables, parts, strict=True):
                spools[table].write(cells.row_bytes(table, rows))
        for table, spool in spools.items():
            spool.seek(0)
            yield table.path, iter(partial(spool.read, store.PART), b"")


def _history(campaign: Campaign) -> Iterator[File]:
    yield _table(layout.AMENDMENTS, history_rows.amendments(campaign))
    yield _table(layout.JOBS, history_rows.jobs(campaign))
    yield _table(layout.DIAGNOSES, history_rows.diagnoses(campaign))
    yield _table(layout.LOG, history_rows.entries(campaign))


def _originals(campaign: Campaign) -> Iterator[File]:
    sources = campaign.cases.values_list("index", "source")
    yield (
        layout.originals_path(campaign.is_text),
        describing.original_bytes(campaign, sources.count(), sources.iterator()),
    )
    development = list(describing.development(campaign))
    yield _table(layout.DEVELOPMENT, development)
    content = describing.original_bytes(
        campaign, len(development), ((each.case, each.source_sha256) for each in development)
    )
    yield layout.originals_path(campaign.is_text, development=True), content


def _stored(campaign: Campaign, description: Description) -> Iterator[File]:
    named = {file.path: file.sha256 for file in (description.model, *description.attached.values())}
    yield from ((path, store.parts(sha256)) for path, sha256 in named.items())
    candidates, labels = (
        model.objects.filter(case__campaign=campaign).order_by().values_list("artifact_id", flat=True)
        for model in (Candidate, ImportedLabel)
    )
    suffix = campaign.protocol.threat.encoding.suffix
    for sha256, content in store.ahead(candidates.union(labels).order_by("artifact_id").iterator()):
        yield layout.artifact_path(sha256, suffix), content
    proofs = Attempt.objects.filter(case__campaign=campaign, certificate__isnull=False).order_by(
        "certificate_id"
    )
    for sha256, content in store.ahead(proofs.values_list("certificate_id", flat=True).distinct().iterator()):
        yield layout.certificate_path(sha256), content


def _study(campaign: Campaign, study: Study) -> Iterator[File]:
    yield _json(layout.STUDY, describing.study_description(campaign, study).model_dump(mode="json"))
    if frame := frame_of(campaign):
        yield _json(layout.FRAME, frame.document)
    yield _table(layout.READERS, study_rows.readers(study))
    yield _table(layout.ITEMS, study_rows.item_rows(study))
    yield _table(layout.JUDGMENTS, study_rows.judgments(study))
    yield _table(layout.RESOLUTIONS, study_rows.resolutions(study))
    yield _table(layout.SKIPS, study_rows.skips(study))
    yield _table(layout.LABEL_FILES, study_rows.label_files(study))
    yield from ((name, [content]) for name, content in study_rows.stimuli(study))


def _table(table: layout.Table[layout.Row], rows: Iterable[layout.Row]) -> File:
    return table.path, cells.table_bytes(table, rows)


def _json(name: str, document: dict[str, Any]) -> File:
    return name, [f"{json.dumps(document, indent=2, allow_nan=False)}\n".encode()]
