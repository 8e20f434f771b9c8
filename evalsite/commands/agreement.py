import argparse
import csv
import json
from collections.abc import Hashable, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from adjudication.agreement import (
    Agreement,
    Alpha,
    DawidSkene,
    Figure,
    Ratings,
    agreement,
    dawid_skene,
    majorities,
)
from evalsite.judgment_tables import NO_NUMBER, JudgmentTable, label_key, read_judgments
from solver.errors import InputError
from solver.tables import MOST_LISTED, refuse_rows

FORMAT = 1
ROLES = "item", "rater", "label", "gold"
DIGITS = 12
"""Beyond these, a figure depends on the order of the rows."""

Document = dict[str, object]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a table with the columns item, rater and label"
    )
    ordering = parser.add_mutually_exclusive_group()
    ordering.add_argument(
        "--ordinal", action="store_true", help="add ordinal alpha, for labels that are numbers"
    )
    ordering.add_argument(
        "--order", metavar="LOW,...,HIGH", help="add ordinal alpha, with the labels in this order"
    )
    parser.add_argument(
        "--missing",
        action="append",
        default=[],
        metavar="LABEL",
        help="a label that means no answer (repeatable)",
    )
    for role in ROLES:
        parser.add_argument(
            f"--{role}", metavar="HEADING", help=f"the {role} column, if its heading is unusual"
        )
    parser.add_argument(
        "--details", action="store_true", help="add each item's labels and each rater's confusion"
    )
    parser.add_argument("--seed", type=_seed, default=0, metavar="N", help="for the bootstrap (default: 0)")


def run(arguments: argparse.Namespace) -> int:
    named = {role: heading for role in ROLES if (heading := getattr(arguments, role))}
    try:
        document = _document(read_judgments(arguments.file.read_bytes(), named, arguments.missing), arguments)
    except OSError as error:
        raise InputError(
            f"{arguments.file}: {error.strerror}. Give the path of a table of judgments."
        ) from None
    except InputError as error:
        raise InputError(f"{arguments.file}: {error}") from None
    with suppress(BrokenPipeError):  # a reader may want only the first lines
        print(json.dumps(document, indent=2, allow_nan=False), flush=True)
    return 0


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("expected a whole number, 0 or more")
    return int(text)


def _document(table: JudgmentTable, arguments: argparse.Namespace) -> Document:
    ratings, gold = Ratings.of(table.triples()), _gold(table)
    found = agreement(ratings, _order(ratings, arguments), seed=arguments.seed)
    voted, modelled = majorities(ratings), dawid_skene(ratings)
    return {
        **_figures(found),
        "confidence": found.confidence,
        "seed": arguments.seed,
        "counts": _counts(found, ratings, table),
        "columns": table.columns,
        "notes": _notes(table, ratings),
        "majority": _pooled(voted, found.items, gold),
        "dawid_skene": _pooled(modelled.labels, found.items, gold) | _sensitivity(modelled, voted),
        "coincidences": _nested(found.confusion.cells, is_symmetric=True),
        **(_details(ratings, voted, modelled) if arguments.details else {}),
        "format": FORMAT,
    }


def _order(ratings: Ratings, arguments: argparse.Namespace) -> list[Hashable] | None:
    labels = {label_key(str(label)): label for label in ratings.labels}
    if arguments.ordinal:
        if words := [label for key, label in labels.items() if not isinstance(key, Decimal)]:
            raise InputError(
                f'The label "{words[0]}" is not a number. List the labels with --order LOW,...,HIGH.'
            )
        return [labels[key] for key in sorted(labels)]
    if arguments.order is None:
        return None
    keys = [
        label_key(each)
        for each in next(csv.reader([" ".join(arguments.order.split())], skipinitialspace=True))
    ]
    for key, label in labels.items():
        if keys.count(key) != 1:
            raise InputError(f'--order must list the label "{label}" once. Separate the labels with commas.')
    return [labels[key] for key in keys if key in labels]


def _gold(table: JudgmentTable) -> dict[Hashable, str]:
    known = [row for row in table.rows if row.gold]
    first = {row.item: row for row in reversed(known)}
    refuse_rows(
        [
            (
                row.line,
                f'has the gold label "{row.gold}", but line {other.line} gives its item "{other.gold}"',
            )
            for row in known
            if (other := first[row.item]).gold != row.gold
        ],
        "Give each item one gold label.",
    )
    return {item: row.gold for item, row in first.items()}


def _figures(found: Agreement) -> Document:
    figures: dict[str, Figure] = {
        "alpha": found.alpha,
        "ordinal_alpha": found.ordinal_alpha,
        "raw_agreement": found.raw,
        "fleiss_kappa": found.kappa,
        "gwet_ac1": found.ac1,
    }
    values: Document = {}
    reasons = {name: figure.reason for name, figure in figures.items() if figure.reason}
    for name, figure in figures.items():
        values[name] = None if figure.value is None else _rounded(figure.value)
        if isinstance(figure, Alpha):
            values[f"{name}_interval"] = figure.interval and list(map(_rounded, figure.interval))
            reasons |= {f"{name}_interval": figure.interval_reason} if figure.interval_reason else {}
    return values | {"undefined": reasons}


def _counts(found: Agreement, ratings: Ratings, table: JudgmentTable) -> Document:
    return {
        "items": found.items,
        "shared_items": found.shared_items,
        "raters": found.raters,
        "labels": len(ratings.labels),
        "reads": found.reads,
        "repeats": found.repeats,
        "blank": table.blank,
    }


def _notes(table: JudgmentTable, ratings: Ratings) -> list[str]:
    notes = [f'"{typed}" was read as the label "{label}".' for typed, label in table.respelt.items()][
        :MOST_LISTED
    ]
    if ratings.repeats:
        notes.append(
            f"Only a rater's first reading of an item counts. Later ones left out: {ratings.repeats:,}."
        )
    if table.blank:
        notes.append(f"Rows with no label left out: {table.blank:,}.")
    doubtful = [label for label in ratings.labels if label_key(str(label)) in NO_NUMBER]
    return notes + [
        f'"{each}" counts as a label. If it means no answer, add --missing "{each}".' for each in doubtful
    ]


def _pooled(labels: Mapping[Hashable, Hashable], items: int, gold: Mapping[Hashable, str]) -> Document:
    right = sum(labels.get(item) == label for item, label in gold.items())
    return {
        "decided": len(labels),
        "ties": items - len(labels),
        "with_gold": len(gold),
        "right": right if gold else None,
    }


def _sensitivity(modelled: DawidSkene, voted: Mapping[Hashable, Hashable]) -> Document:
    return {
        "differs_from_majority": sum(modelled.labels.get(item) != label for item, label in voted.items()),
        "converged": modelled.converged,
        "smoothed": modelled.smoothed,
        "rater_accuracy": {
            rater: round(modelled.accuracies[rater], 4) for rater in sorted(modelled.accuracies, key=str)
        },
    }


def _details(ratings: Ratings, voted: Mapping[Hashable, Hashable], modelled: DawidSkene) -> Document:
    items = {
        item: {
            "majority": voted.get(item),
            "dawid_skene": modelled.labels.get(item),
            "probability": _rounded(modelled.probabilities[item]),
        }
        for item in ratings.items
    }
    return {
        "items": items,
        "rater_confusion": {rater: _nested(rates) for rater, rates in modelled.confusions.items()},
    }


def _nested(
    cells: Mapping[tuple[Hashable, Hashable], float], is_symmetric: bool = False
) -> Mapping[Hashable, object]:
    rows: dict[Hashable, dict[Hashable, float]] = {}
    for (row, column), value in cells.items():
        rows.setdefault(row, {})[column] = _rounded(value)
        if is_symmetric:
            rows.setdefault(column, {})[row] = _rounded(value)
    return {row: rows[row] for row in sorted(rows, key=str)}


def _rounded(value: float) -> float:
    return round(value, DIGITS) + 0.0  # never -0.0
