"""Looking for signs that a campaign's attacks are failing, and offering each one's remedy."""

from evalsite.campaigns.diagnosing.findings import Finding, cost_of, document_of, findings_of, unanswered

__all__ = ["Finding", "cost_of", "document_of", "findings_of", "unanswered"]
