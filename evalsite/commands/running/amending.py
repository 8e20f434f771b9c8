"""The options that add amendments once the frozen protocol has finished."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from evalsite.audit.bundles.importing.arrival import import_bundle
from evalsite.campaigns.amending import (
    batch_import,
    candidate_import,
    offers,
    regeneration,
    replay,
    reruns,
)
from evalsite.campaigns.models import Amendment, Campaign
from evalsite.commands import options
from evalsite.commands.running.following import follow
from evalsite.workers.pool import WorkerPool
from solver.candidates import CandidateFile
from solver.errors import InputError


@dataclass(frozen=True)
class Requests:
    """Read before the run, so that nobody waits for it only to hear that a file cannot be used."""

    arguments: argparse.Namespace
    candidates: list[tuple[Path, CandidateFile]]
    replayed: list[Campaign]

    def __bool__(self) -> bool:
        arguments = self.arguments
        return bool(
            self.candidates
            or self.replayed
            or arguments.import_batch
            or arguments.reruns
            or arguments.regenerate
        )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    further = parser.add_argument_group(
        "amendments", "Done in this order, once the frozen protocol has finished."
    )
    further.add_argument(
        "--replay",
        type=Path,
        action="append",
        default=[],
        metavar="BUNDLE",
        help="put an old campaign's artifacts before the referee, and reuse its judgments: a folder or a zip",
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


def import_replayed(arguments: argparse.Namespace) -> dict[Path, Campaign]:
    """Before the campaign is launched, so that a mistyped path leaves no work queued. Raises InputError."""
    if any(path.resolve() == arguments.out.resolve() for path in arguments.replay):
        raise InputError(
            f"{arguments.out} is also --out, and would be replaced. Choose another --out.", "--replay"
        )
    try:
        return {path: import_bundle(path) for path in arguments.replay}
    except InputError as error:
        raise InputError(str(error), "--replay") from None


def read(campaign: Campaign, arguments: argparse.Namespace, replayed: dict[Path, Campaign]) -> Requests:
    """Raises InputError."""
    for path, old in replayed.items():
        if reason := replay.misfit(campaign, old):
            raise InputError(f"{path}: {reason}", "--replay")
    candidates = [(path, _read_candidates(campaign, path)) for path in arguments.import_candidates]
    return Requests(arguments, candidates, list(replayed.values()))


def carry_out(campaign: Campaign, requests: Requests, pool: WorkerPool) -> None:
    for amendment, otherwise in _started(campaign, requests):
        print(amendment.summary if amendment else otherwise)
        if amendment:
            follow(campaign, pool)
            if outcome := offers.outcome_of(amendment):
                print(outcome)


def _started(campaign: Campaign, requests: Requests) -> Iterator[tuple[Amendment | None, str]]:
    """Each with what to say if it was not needed. One must have finished before the next is asked for."""
    arguments = requests.arguments

    def time_limit(rerun: reruns.Rerun) -> float:
        return float(arguments.time_limit or reruns.usual_time_limit(campaign, rerun))

    for old in requests.replayed:
        yield replay.start(campaign, old, by=None), replay.nothing_new(campaign, old)
    for path, file in requests.candidates:
        imported = candidate_import.import_candidates(campaign, file, path.resolve().name, by=None)
        yield imported, f"{path}: {candidate_import.NOTHING_NEW}"
    if folder := arguments.import_batch:
        yield batch_import.import_batch(campaign, folder, time_limit(reruns.RETRY_OPEN), None), ""
    for rerun in (each for each in reruns.RERUNS.values() if each in (arguments.reruns or [])):
        yield reruns.start(campaign, rerun, time_limit(rerun), by=None), f"{rerun.title}: no case needs it."
    if arguments.regenerate:
        yield regeneration.start(campaign, by=None), regeneration.NOT_NEEDED


def _read_candidates(campaign: Campaign, path: Path) -> CandidateFile:
    try:
        return candidate_import.read_for(campaign, path)
    except InputError as error:
        raise InputError(f"{path}: {error.message}", "--import-candidates") from None
