import argparse
from pathlib import Path

from evalsite import installation
from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.commands import finding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    finding.add_campaign(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="PATH", help="a folder, or a file that ends in .zip"
    )


def run(arguments: argparse.Namespace) -> int:
    installation.prepare()
    campaign = finding.find_campaign(arguments.campaign)
    head = write_bundle(campaign, arguments.out)
    if campaign.is_working:
        print("The campaign has not finished, so this is how it stands now.")
    print(f"The bundle is in {arguments.out}\nThe head of its log is {head}")
    return 0
