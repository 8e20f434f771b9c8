from evalsite.campaigns.models.amendment import Amendment
from evalsite.campaigns.models.attachment import Attachment
from evalsite.campaigns.models.campaign import Campaign, InvitedRole, Membership, Role, Status
from evalsite.campaigns.models.diagnosis import Diagnosis
from evalsite.campaigns.models.evidence import Attempt, Candidate, Case
from evalsite.campaigns.models.jobs import Job, JobKind, JobStatus
from evalsite.campaigns.models.library import DataFile, ModelFile, System, ThreatSpec
from evalsite.campaigns.models.uses import Use, UsedExample

__all__ = [
    "Amendment",
    "Attachment",
    "Attempt",
    "Campaign",
    "Candidate",
    "Case",
    "DataFile",
    "Diagnosis",
    "InvitedRole",
    "Job",
    "JobKind",
    "JobStatus",
    "Membership",
    "ModelFile",
    "Role",
    "Status",
    "System",
    "ThreatSpec",
    "Use",
    "UsedExample",
]
