import argparse
from pathlib import Path

from django.contrib.auth.models import User

from evalsite import installation
from evalsite.accounts import team
from evalsite.artifacts import reachability
from evalsite.audit.bundles.importing.arrival import import_bundle
from evalsite.campaigns.models import Campaign
from solver.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", type=Path, metavar="BUNDLE", help="its folder or its zip")
    parser.add_argument("--auditor", metavar="USERNAME", help="who may see it, besides the administrators")


def run(arguments: argparse.Namespace) -> int:
    installation.prepare()
    reachability.require_own()
    known = set(Campaign.objects.exclude(bundle_sha256=None).values_list("pk", flat=True))
    campaign = import_bundle(arguments.bundle, _user(arguments.auditor) if arguments.auditor else None)
    print(
        f"{'It was imported before' if campaign.pk in known else 'Imported'}, read-only, as campaign {campaign.pk}.",
        "To browse it, run `counterproof serve` and sign in by the link that it prints.",
        f"It is on the home page, and at {campaign.get_absolute_url()}",
        f"Its files match its log. To recheck its results, run `counterproof audit {arguments.bundle}`.",
        sep="\n",
    )
    return 0


def _user(name: str) -> User:
    if user := team.members().filter(username=name).first():
        return user
    raise InputError(f'nobody here is called "{name}". Check the spelling, or leave this out.', "--auditor")
