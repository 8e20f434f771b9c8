from evalsite.campaigns.deriving.marks import Awaits, ReadAs
from evalsite.campaigns.models.amendment import Amendment
from evalsite.campaigns.models.attachment import Attachment
from evalsite.campaigns.models.campaign import Campaign, InvitedRole, Membership, Role, Status
from evalsite.campaigns.models.curves import StrengthTotals, Sweep, SweepResult, SweptCase
from evalsite.campaigns.models.diagnosis import Diagnosis
from evalsite.campaigns.models.evidence import Attempt, Candidate, Case
from evalsite.campaigns.models.frame import Frame
from evalsite.campaigns.models.job_workers import Lane, Presence
from evalsite.campaigns.models.jobs import UNFINISHED, Job, JobKind, JobStatus
from evalsite.campaigns.models.library import DataFile, ModelFile, System, ThreatSpec
from evalsite.campaigns.models.log import LogEntry
from evalsite.campaigns.models.replay import Replay
from evalsite.campaigns.models.review import CaseNote, NoteKind, SampledCase
from evalsite.campaigns.models.tombstone import Tombstone
from evalsite.campaigns.models.upload import Upload
from evalsite.campaigns.models.uses import Use, UsedExample
from evalsite.campaigns.models.validity import Assessment, CaseFunnel, ImportedLabel

__all__ = [
    "UNFINISHED",
    "Amendment",
    "Assessment",
    "Attachment",
    "Attempt",
    "Awaits",
    "Campaign",
    "Candidate",
    "Case",
    "CaseFunnel",
    "CaseNote",
    "DataFile",
    "Diagnosis",
    "Frame",
    "ImportedLabel",
    "InvitedRole",
    "Job",
    "JobKind",
    "JobStatus",
    "Lane",
    "LogEntry",
    "Membership",
    "ModelFile",
    "NoteKind",
    "Presence",
    "ReadAs",
    "Replay",
    "Role",
    "SampledCase",
    "Status",
    "StrengthTotals",
    "Sweep",
    "SweepResult",
    "SweptCase",
    "System",
    "ThreatSpec",
    "Tombstone",
    "Upload",
    "Use",
    "UsedExample",
]
