"""Who may be named in what leaves the installation."""

from evalsite.bundle_format.commitments import UNNUMBERED_READER
from evalsite.campaigns.models import Campaign, Role


def pseudonyms(campaign: Campaign) -> dict[str, str]:
    """By username, for everyone who reads or adjudicates, whatever other role they hold."""
    judging = campaign.memberships.filter(role__in=[Role.READER, Role.ADJUDICATOR])
    found = dict.fromkeys(judging.values_list("user__username", flat=True), UNNUMBERED_READER)
    if campaign.study:
        found |= {
            each.reader.username: each.pseudonym
            for each in campaign.study.enrolments.select_related("reader")
        }
    return found
