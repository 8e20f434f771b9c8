"""Where each thing lies in a bundle."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Generic, TypeVar

from evalsite.bundle_format import records

FORMAT = 1
"""Whoever raises it must keep the reader able to read every earlier one."""
RENDERER = 1
"""Raise it with any change to the report's sentences, templates or stylesheet: an audit compares them byte for
byte. The bundles kept with the audit's tests fail until it has risen."""

MANIFEST = "manifest.json"
README = "README.txt"
CAMPAIGN = "campaign.json"
PROTOCOL = "protocol.json"
PARTICULARS = "particulars.json"
VERSIONS = "versions.json"
REPORT = "report.json"
REPORT_PAGE = "report.html"
REPORT_TABLE = "report.csv"
STUDY = "study/study.json"
FRAME = "study/frame.json"

Row = TypeVar("Row", bound=tuple[object, ...])


@dataclass(frozen=True)
class Table(Generic[Row]):
    path: str
    record: type[Row]


# These four are in the order of their cases, and within a case in the order stored.
CASES = Table("cases.csv", records.CaseRecord)
ATTEMPTS = Table("attempts.csv", records.AttemptRecord)
CANDIDATES = Table("candidates.csv", records.CandidateRecord)
LABELS = Table("imported_labels.csv", records.LabelRecord)

DEVELOPMENT = Table("originals/development.csv", records.DevelopmentRecord)
AMENDMENTS = Table("amendments.csv", records.AmendmentRecord)
JOBS = Table("jobs.csv", records.JobRecord)
DIAGNOSES = Table("diagnoses.csv", records.DiagnosisRecord)
LOG = Table("log.csv", records.EntryRecord)

READERS = Table("study/readers.csv", records.ReaderRecord)
ITEMS = Table("study/items.csv", records.ItemRecord)
JUDGMENTS = Table("study/judgments.csv", records.JudgmentRecord)
RESOLUTIONS = Table("study/resolutions.csv", records.ResolutionRecord)
SKIPS = Table("study/skips.csv", records.SkipRecord)
LABEL_FILES = Table("study/label_files.csv", records.LabelFileRecord)


def artifact_path(sha256: str, suffix: str) -> str:
    return f"artifacts/{sha256}{suffix}"


def certificate_path(sha256: str) -> str:
    return f"certificates/{sha256}.cert"


def stimulus_path(sha256: str, is_text: bool) -> str:
    return f"study/stimuli/{sha256}{'.json' if is_text else '.png'}"


def originals_path(is_text: bool, *, development: bool = False) -> str:
    """One array, or one JSON string to a line, in the order of `CASES` or `DEVELOPMENT`."""
    return f"originals/{'development' if development else 'cases'}{'.jsonl' if is_text else '.npy'}"


def hash_in(path: str) -> str:
    """Artifacts, certificates and stimuli are named by their SHA-256."""
    return path.rpartition("/")[2].partition(".")[0]


def is_inside(path: str) -> bool:
    """Whether it names a place inside the bundle, in one way only, on every system."""
    odd = "\\" in path or ":" in path or not path.isprintable()
    return not odd and not PurePosixPath(path).is_absolute() and not {"", ".", ".."} & set(path.split("/"))
