import argparse
from datetime import timedelta

from evalsite import installation
from evalsite.campaigns.jobs import presence
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.words.wording import counted
from evalsite.commands import finding
from evalsite.keeping import deleting, purging
from solver.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    finding.add_campaign(parser)
    parser.add_argument("--confirm", metavar="NAME", help="its name; without this, nothing is deleted")
    parser.add_argument(
        "--with-files", action="store_true", help="also its model and data, if no other campaign uses them"
    )
    parser.add_argument(
        "--now",
        action="store_true",
        help="remove its artifacts at once, not a day later; stop the server first",
    )


def run(arguments: argparse.Namespace) -> int:
    installation.prepare()
    campaign = finding.find_campaign(arguments.campaign)
    if reason := deleting.obstacle(campaign):
        raise InputError(reason)
    if arguments.confirm is None:
        raise InputError(_what_would_go(campaign))
    if arguments.now and presence.live().exists():
        raise InputError("a worker or a server is running. Stop it, or leave this out.", "--now")
    tombstone = deleting.delete(campaign, None, arguments.confirm, with_files=arguments.with_files)
    print(
        f"Deleted campaign {tombstone.number}, “{tombstone.name}”. The head of its log was {tombstone.log_head}"
    )
    if arguments.now:
        print(f"Removed {counted(purging.purge(timedelta()), 'artifact')} that nothing else needs.")
    else:
        print("In a day, the sweeper will remove those of its artifacts that nothing else needs.")
    return 0


def _what_would_go(campaign: Campaign) -> str:
    held = deleting.inventory_of(campaign)
    counts = {
        "case": held.cases,
        "trial": held.trials,
        "judgment": held.judgments,
        "artifact": held.artifacts,
    }
    return (
        f"Nothing was deleted. “{campaign.name}” would go for good, with its log, "
        f"{', '.join(counted(count, noun) for noun, count in counts.items())}. Keep its bundle with "
        f"`counterproof export {campaign.pk} --out PATH`, then repeat this with --confirm and its name."
    )
