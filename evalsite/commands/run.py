import argparse
import os
import sys
import time
from pathlib import Path

from tqdm import tqdm

from evalsite import installation
from evalsite.audit.bundle import write_bundle
from evalsite.campaigns import claims, from_file, funnels, results, validity, wording
from evalsite.campaigns.amending import batch_export, batch_import, candidate_import, regeneration, reruns
from evalsite.campaigns.limits import limits_of
from evalsite.campaigns.models import Awaits, Campaign, Status
from evalsite.campaigns.work.pool import WorkerPool
from evalsite.commands import options
from solver.candidates import CandidateFile
from solver.errors import InputError

POLL_SECONDS = 0.5
LOG_SECONDS = 10
"""How often the progress bar is redrawn when it goes to a file."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.toml", help="the campaign file")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the bundle")
    options.add_workers(parser)
    further = parser.add_argument_group(
        "amendments", "Done in this order, once the frozen protocol has finished."
    )
    further.add_argument(
        "--import-candidates",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="put another tool's candidates before the referee: an NPZ file, or a folder or zip of images",
    )
    further.add_argument("--import-batch", type=Path, metavar="FOLDER", help="recheck a batch folder's rows")
    for rerun in reruns.RERUNS.values():
        further.add_argument(
            f"--{rerun.name}", dest="reruns", action="append_const", const=rerun, help=rerun.title.lower()
        )
    further.add_argument(
        "--regenerate",
        action="store_true",
        help="save the next mildest failures of contested cases whose saved ones have all been judged",
    )
    further.add_argument(
        "--time-limit", type=options.seconds, metavar="S", help="their seconds for each case"
    )
    parser.add_argument("--export-batch", type=Path, metavar="DIR", help="also write a batch folder in here")


def run(arguments: argparse.Namespace) -> int:
    _require_writable(arguments.out, "--out")
    _require_writable(arguments.export_batch or arguments.out, "--export-batch")
    with WorkerPool(arguments.workers) as pool:
        installation.prepare()
        campaign = from_file.start_or_resume(arguments.file)
        for notice in [*_preflight_warnings(campaign), *campaign.notices]:
            print(notice, file=sys.stderr)
        offered = [(path, _read_candidates(campaign, path)) for path in arguments.import_candidates]
        pool.begin(campaign.pk)
        _follow(campaign, pool)
        write_bundle(campaign, arguments.out)
        amends = offered or arguments.import_batch or arguments.reruns or arguments.regenerate
        if campaign.status == Status.FINISHED and amends:
            for path, file in offered:
                _import_candidates(campaign, path, file, pool)
            _amend(campaign, arguments, pool)
            write_bundle(campaign, arguments.out)
    _summarise(campaign, arguments.out)
    if arguments.export_batch:
        print(f"The batch folder is {batch_export.export_batch(campaign, arguments.export_batch)}")
    return 0 if campaign.status == Status.FINISHED else 1


def _read_candidates(campaign: Campaign, path: Path) -> CandidateFile:
    """Before the run, so that nobody waits for it only to hear that the file cannot be used."""
    try:
        return candidate_import.read_for(campaign, path)
    except InputError as error:
        raise InputError(f"{path}: {error.message}", "--import-candidates") from None


def _import_candidates(campaign: Campaign, path: Path, file: CandidateFile, pool: WorkerPool) -> None:
    amendment = candidate_import.import_candidates(campaign, file, path.resolve().name, by=None)
    print(amendment.summary if amendment else f"{path}: {candidate_import.NOTHING_NEW}")
    if amendment:
        _follow(campaign, pool)
        print(candidate_import.outcome_of(amendment))


def _amend(campaign: Campaign, arguments: argparse.Namespace, pool: WorkerPool) -> None:
    def time_limit(rerun: reruns.Rerun) -> float:
        return float(arguments.time_limit or reruns.usual_time_limit(campaign, rerun))

    if arguments.import_batch:
        print(
            batch_import.import_batch(
                campaign, arguments.import_batch, time_limit(reruns.RETRY_OPEN), None
            ).summary
        )
        _follow(campaign, pool)
    for rerun in (each for each in reruns.RERUNS.values() if each in (arguments.reruns or [])):
        amendment = reruns.start(campaign, rerun, time_limit(rerun), by=None)
        print(amendment.summary if amendment else f"{rerun.title}: no case needs it.")
        _follow(campaign, pool)
    if arguments.regenerate:
        amendment = regeneration.start(campaign, by=None)
        print(amendment.summary if amendment else regeneration.NOT_NEEDED)
        _follow(campaign, pool)


def _preflight_warnings(campaign: Campaign) -> list[str]:
    warnings = [found for found in campaign.preflight if found["level"] == "warning"]
    return [f"Warning ({found['place']}): {found['message']}" for found in warnings]


def _require_writable(folder: Path, option: str) -> None:
    nearest = next(path for path in [folder.absolute(), *folder.absolute().parents] if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest} is not a folder that you can write to. Choose another.", option)


def _follow(campaign: Campaign, pool: WorkerPool) -> None:
    campaign.refresh_from_db(fields=["status"])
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
    if frozen := results.frozen_results_of(campaign):
        print(f"That is as amended. Under the frozen protocol alone it is {wording.accuracy_range(frozen)}.")
    if found.expected:
        print(wording.expected_sentence(found))
    if claim := claims.answer_of(campaign, found):
        print(f"The claim is {claim.ruling}.", claim.reason, *claim.cautions)
    if validity.is_in_question(campaign):
        print(validity.headline(funnels.funnel_of(campaign)))
    for limit in limits_of(campaign, found):
        print(limit)
    if found.study and found.study.settled < found.study.items:
        print("To have them judged, start `counterproof serve` and add readers. Then run this command again.")
    if found.awaiting[Awaits.REGENERATION]:
        print("To save more failures for readers, run this command again with --regenerate.")
    print(f"The bundle is in {folder}")
