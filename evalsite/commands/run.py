import argparse
import os
from pathlib import Path

from evalsite import installation
from evalsite.artifacts import reachability
from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.bundle_format import saving
from evalsite.campaigns import from_file
from evalsite.campaigns.amending import batch_export
from evalsite.campaigns.models import Campaign, Status
from evalsite.commands import options
from evalsite.commands.running import amending, gating, summary, sweeping
from evalsite.commands.running.following import follow
from evalsite.workers.pool import WorkerPool
from solver.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.toml", help="the campaign file")
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="the folder for the bundle, or a name that ends in .zip",
    )
    options.add_workers(parser)
    parser.add_argument("--export-batch", type=Path, metavar="DIR", help="also write a batch folder in here")
    amending.add_arguments(parser)
    sweeping.add_arguments(parser)
    gating.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    _require_room_for_bundle(arguments.out)
    if arguments.export_batch:
        _require_writable(arguments.export_batch, "--export-batch")
    with WorkerPool(arguments.workers) as pool:
        installation.prepare()
        reachability.require_own()
        campaign = _work(arguments, pool)
    summary.summarise(campaign, arguments.out)
    if arguments.export_batch:
        print(f"The batch folder is {batch_export.export_batch(campaign, arguments.export_batch)}")
    passes = gating.passes(campaign, arguments)
    return 0 if passes and campaign.status == Status.FINISHED else 1


def _work(arguments: argparse.Namespace, pool: WorkerPool) -> Campaign:
    replayed = amending.import_replayed(arguments)
    campaign = from_file.start_or_resume(arguments.file)
    summary.warn(campaign)
    requests = amending.read(campaign, arguments, replayed)
    wish = sweeping.read(campaign, arguments)
    pool.begin(campaign.pk)
    follow(campaign, pool)
    write_bundle(campaign, arguments.out)
    if campaign.status == Status.FINISHED and requests:
        amending.carry_out(campaign, requests, pool)
        write_bundle(campaign, arguments.out)
    if campaign.status == Status.FINISHED and wish:
        sweeping.carry_out(campaign, wish, pool)
        write_bundle(campaign, arguments.out)
    return campaign


def _require_room_for_bundle(path: Path) -> None:
    _require_writable(path.parent if saving.is_zip(path) else path, "--out")
    try:
        saving.require_usable(path)
    except InputError as error:
        raise InputError(error.message, "--out") from None


def _require_writable(folder: Path, option: str) -> None:
    nearest = next(path for path in [folder.absolute(), *folder.absolute().parents] if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest} is not a folder that you can write to. Choose another.", option)
