"""The options that sweep epsilon once the protocol and its amendments have finished."""

import argparse
from typing import Any

from evalsite.campaigns.curves import requesting
from evalsite.campaigns.curves.requesting import Wish
from evalsite.campaigns.figures.curves import curves_of
from evalsite.campaigns.models import Campaign
from evalsite.commands import options
from evalsite.commands.running.following import follow
from evalsite.workers.pool import WorkerPool
from solver.errors import InputError
from solver.records import write_amount


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("epsilon sweep", "Done after any amendments. It changes no state.")
    group.add_argument(
        "--sweep",
        nargs="?",
        const="",
        metavar="E1,E2,...",
        help="run the campaign's methods at these radii (default: six, from a quarter of epsilon to twice it)",
    )
    group.add_argument(
        "--sweep-time-limit",
        type=options.seconds,
        metavar="S",
        help=f"seconds for each case at each radius (default: the campaign's, up to {requesting.USUAL_SECONDS:g})",
    )
    group.add_argument("--sweep-sample", type=int, metavar="N", help="sweep only N cases, drawn by the seed")


def read(campaign: Campaign, arguments: argparse.Namespace) -> Wish | None:
    """Before the run, so that nobody waits for it only to hear that it cannot be swept. Raises InputError."""
    given = arguments.sweep, arguments.sweep_time_limit, arguments.sweep_sample
    if given == (None, None, None):
        return None
    try:
        return Wish.read(campaign, arguments.sweep or "", *given[1:])
    except InputError as error:
        raise InputError(error.message, "--sweep") from None


def carry_out(campaign: Campaign, wish: Wish, pool: WorkerPool) -> None:
    sweep = requesting.start(campaign, wish, by=None)
    print(requesting.describe(sweep.request) if sweep else requesting.NOTHING_TO_DO)
    if sweep:
        follow(campaign, pool, len(sweep.request.cases), lambda: requesting.progress_of(campaign)[-1].done)
        if errors := requesting.progress_of(campaign)[-1].errors:
            print(f"Work failed on {errors:,} of them. The reasons are in the bundle's sweeps/results.")
    print(*_table(curves_of(campaign)["accuracy"], wish.radii), sep="\n")


def _table(curve: dict[str, Any], radii: tuple[float, ...]) -> list[str]:
    rows = [
        f"  {write_amount(point['radius'])!s:<14}{point['floor']:>8,}{point['ceiling']:>9,}"
        for point in curve["points"]
        if point["radius"] in (*radii, curve["declared"])
    ]
    heading = f"  {'radius':<14}{'floor':>8}{'ceiling':>9}   of {curve['cases']:,} cases"
    return [heading, *rows, *curve["notes"]]
