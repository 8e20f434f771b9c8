"""The options of the release gate."""

import argparse
from collections.abc import Callable

from evalsite.campaigns.figures import gate
from evalsite.campaigns.figures.results import results_of
from evalsite.campaigns.models import Campaign
from solver.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "release gate",
        "Exit 1 if missed, after writing the bundle. X is a share of all cases (0.95 or 95%) or a count (5cases).",
    )
    group.add_argument(
        "--min-certified",
        type=_argument(gate.floor_from),
        metavar="X",
        help="at least this many must be right when clean, and certified",
    )
    group.add_argument(
        "--max-broken",
        type=_argument(gate.ceiling_from),
        metavar="X",
        help="at most this many may be broken, or else contested, in error or pending",
    )


def passes(campaign: Campaign, arguments: argparse.Namespace) -> bool:
    """Prints a line for each condition. True if there is none."""
    if not (arguments.min_certified or arguments.max_broken):
        return True
    found = results_of(campaign)
    rulings = gate.Gate(arguments.min_certified, arguments.max_broken).rulings(found.states, found.correct)
    for ruling in rulings:
        print(ruling.line)
    return all(ruling.passed for ruling in rulings)


def _argument(read: Callable[[str], gate.Threshold]) -> Callable[[str], gate.Threshold]:
    def threshold(text: str) -> gate.Threshold:
        try:
            return read(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(error.message) from None

    return threshold
