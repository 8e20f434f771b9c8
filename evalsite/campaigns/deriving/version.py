"""What a report's version is made of."""

from evalsite.campaigns.deriving.counts import Document
from solver.protocol import document_hash

VERSION_LENGTH = 12
EVIDENCE_EVENTS = (
    "freeze",
    "results",
    "verdict",
    "amend",
    "frame",
    "diagnosis",
    "sweep",
    "swept",
    "study-exclude",
    "study-reinstate",
    "study-revise",
    "study-import",
)


def version_from(protocol_sha256: str, evidence: Document) -> str:
    """What a sign-off refers to. It changes when evidence arrives, and at no other time."""
    return document_hash([protocol_sha256, evidence])[:VERSION_LENGTH]
