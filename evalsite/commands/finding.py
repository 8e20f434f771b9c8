"""The campaign that a command is given."""

import argparse

from evalsite.campaigns.models import Campaign, Status
from solver.errors import InputError

LISTED = 20


def add_campaign(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("campaign", metavar="CAMPAIGN", help="its name, or the number in its page's address")


def find_campaign(wanted: str) -> Campaign:
    launched = Campaign.objects.exclude(status=Status.DRAFT).filter(trial_of=None).order_by("-pk")
    numbered = list(launched.filter(pk=wanted)) if wanted.isdecimal() and len(wanted) < 19 else []
    found = numbered or list(launched.filter(name=wanted)[:LISTED])
    if len(found) == 1:
        return found[0]
    choices = "; ".join(f"{each.pk} ({each.name}, {each.status})" for each in found or launched[:LISTED])
    if not choices:
        raise InputError("No campaign has been launched here. Check COUNTERPROOF_HOME.")
    problem = "Several campaigns are" if found else "No launched campaign is"
    raise InputError(f'{problem} called "{wanted}". Give one of these numbers: {choices}.')
