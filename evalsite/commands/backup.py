import argparse
from pathlib import Path

from django.db import OperationalError
from django.utils import timezone

from evalsite.artifacts import outages
from evalsite.campaigns.words.wording import counted
from evalsite.keeping.backing_up import back_up
from solver.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", help="a new file, or a folder in which it is named by the time"
    )


def run(arguments: argparse.Namespace) -> int:
    path = Path(arguments.path)
    try:
        if path.is_dir() or arguments.path.endswith("/"):
            path /= f"counterproof-{timezone.now():%Y%m%d-%H%M%S}.tar"
        manifest = back_up(path)
    except OSError as error:
        advice = "Free some space there" if error.errno in outages.NO_ROOM else "Choose another place"
        raise InputError(
            f"Cannot write {path} ({error.strerror}), so no backup was made. {advice}."
        ) from None
    except OperationalError as error:
        raise InputError(f"Cannot use the database ({str(error).strip()}). Check DATABASE_URL.") from None
    print(f"The backup is in {path}, with the database and {counted(manifest.artifacts, 'artifact')}.")
    if manifest.missing:
        print(f"It lacks {counted(len(manifest.missing), 'artifact')} that this installation has lost.")
        print("Keep your older backups, and run `counterproof verify-artifacts`.")
    return 1 if manifest.missing else 0
