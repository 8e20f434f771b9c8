import argparse

from evalsite import installation
from evalsite.commands import finding
from evalsite.keeping import archiving


def add_arguments(parser: argparse.ArgumentParser) -> None:
    finding.add_campaign(parser)
    parser.add_argument("--undo", action="store_true", help="bring it back")


def run(arguments: argparse.Namespace) -> int:
    installation.prepare()
    campaign = finding.find_campaign(arguments.campaign)
    (archiving.bring_back if arguments.undo else archiving.archive)(campaign, None)
    print(f"Campaign {campaign.pk}, “{campaign.name}”, is {'no longer ' * arguments.undo}archived.")
    return 0
