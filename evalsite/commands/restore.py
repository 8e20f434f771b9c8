import argparse
from pathlib import Path

from django.db import OperationalError

from evalsite import installation
from evalsite.artifacts import outages
from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.words.wording import counted
from evalsite.keeping import restoring
from evalsite.keeping.reading import Backup, open_backup
from solver.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a file that `counterproof backup` wrote")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--check", action="store_true", help="only check the file against its hashes")
    instead.add_argument(
        "--repair", action="store_true", help="only put back this installation's damaged or missing artifacts"
    )


def run(arguments: argparse.Namespace) -> int:
    act = _check if arguments.check else _repair if arguments.repair else _restore
    try:
        with open_backup(arguments.path) as backup, outages.recognised():
            act(backup)
    except OperationalError as error:
        raise InputError(
            f"Cannot use the database ({str(error).strip()}), so nothing was restored. "
            "Check DATABASE_URL, and stop whatever else uses it."
        ) from None
    return 0


def _check(backup: Backup) -> None:
    manifest = backup.verify()
    print(
        f"The backup of {_when(backup)} matches its hashes. It has {counted(manifest.artifacts, 'artifact')}."
    )
    _tell_of_missing(manifest.missing)


def _repair(backup: Backup) -> None:
    installation.prepare()
    print(f"Put back {counted(restoring.repair(backup), 'artifact')}.")
    print("`counterproof verify-artifacts` tells whether any damage is left.")


def _restore(backup: Backup) -> None:
    restored = restoring.restore(backup)
    campaigns = Campaign.objects.filter(trial_of=None)
    held = f"{counted(campaigns.count(), 'campaign')} and {counted(restored.manifest.artifacts, 'artifact')}"
    print(f"Restored {held}, as they were on {_when(backup)}.")
    if restored.was_upgraded:
        print(f"The backup came from release {backup.description.release}, and its rows have been upgraded.")
    if restored.replaced:
        print(f"The backup's accounts take the place of “{restored.replaced}”, which had made nothing here.")
    if running := campaigns.filter(status=Status.RUNNING, bundle_sha256=None).count():
        print(f"Work on {counted(running, 'campaign')} goes on as soon as a worker runs.")
    _tell_of_missing(restored.manifest.missing)
    print("Everyone must sign in again. Passwords are as they were, and `counterproof signin` prints a link.")


def _when(backup: Backup) -> str:
    return f"{backup.description.taken:%Y-%m-%d at %H:%M:%S} UTC"


def _tell_of_missing(missing: list[str]) -> None:
    if missing:
        print(f"It lacks {counted(len(missing), 'artifact')}, lost before it was taken.")
        print("An older backup may put that right: `counterproof restore OLDER --repair`.")
