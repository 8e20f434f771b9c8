import argparse
import os
import sys
import time
from pathlib import Path

from tqdm import tqdm

from evalsite import installation
from evalsite.audit.bundle import write_bundle
from evalsite.campaigns import from_file, results, wording
from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.work.pool import WorkerPool
from evalsite.commands import options
from solver.errors import InputError

POLL_SECONDS = 0.5
LOG_SECONDS = 10
"""How often the progress bar is redrawn when it goes to a file."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.toml", help="the campaign file")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the bundle")
    options.add_workers(parser)


def run(arguments: argparse.Namespace) -> int:
    _require_writable(arguments.out)
    with WorkerPool(arguments.workers) as pool:
        installation.prepare()
        campaign = from_file.start_or_resume(arguments.file)
        for notice in campaign.notices:
            print(notice, file=sys.stderr)
        pool.begin(campaign.pk)
        _follow(campaign, pool)
    write_bundle(campaign, arguments.out)
    _summarise(campaign, arguments.out)
    return 0 if campaign.status == Status.FINISHED else 1


def _require_writable(folder: Path) -> None:
    nearest = next(path for path in [folder.absolute(), *folder.absolute().parents] if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest} is not a folder that you can write to. Choose another.", "--out")


def _follow(campaign: Campaign, pool: WorkerPool) -> None:
    finished = campaign.cases.filter(finished=True)
    interval = POLL_SECONDS if sys.stderr.isatty() else LOG_SECONDS
    with tqdm(
        total=campaign.cases.count(), initial=finished.count(), unit="case", mininterval=interval
    ) as bar:
        while campaign.status in (Status.RUNNING, Status.PAUSED):
            pool.tend()
            time.sleep(POLL_SECONDS)
            campaign.refresh_from_db(fields=["status", "ended"])
            bar.set_postfix_str("paused in the browser" * (campaign.status == Status.PAUSED), refresh=False)
            bar.update(finished.count() - bar.n)


def _summarise(campaign: Campaign, folder: Path) -> None:
    found = results.results_of(campaign)
    print(wording.headline(campaign, found))
    for state, count in found.states.items():
        if count:
            print(f"  {state:<14}{count:>8,}")
    for limit in wording.limits(campaign, found):
        print(limit)
    if found.study and found.study.settled < found.study.items:
        print("To have them judged, start `counterproof serve` and add readers. Then run this command again.")
    print(f"The bundle is in {folder}")
