"""Time every figure of a large study, from scripted judgments: `python -m benchmarks.study_figures`."""

import argparse
import random
import time

from adjudication.choices import Choice
from adjudication.design import Design
from adjudication.settling import settle
from evalsite.campaigns.deriving.study import evidence as rows
from evalsite.campaigns.deriving.study.figures import figures_from

CLASSES = 10
SLIPS = 0.1


def scripted(items: int, readers: int) -> rows.Evidence:
    """Each case has a witness and an original. One witness in five has changed its class."""
    stream, names = random.Random(0), [f"R{number + 1}" for number in range(readers)]
    team = [rows.ReaderRow(name, "team", False, None, False) for name in names]
    found = rows.Evidence(list(map(str, range(CLASSES))), Design(), "invalid", None, team, [], [], [], [], [])
    for case in range(items // 2):
        label, original, people = case % CLASSES, f"original-{case}", stream.sample(names, 6)
        found.cases.append(
            rows.CaseRow(case, label, "correct", label, original, False, False, False, 1, 0, True)
        )
        found.candidates.append(
            rows.CandidateRow(case, str(case), "", True, True, False, 0, False, False, None)
        )
        _read(found, str(case), (label + (stream.random() < 0.2)) % CLASSES, people[:3], stream)
        _read(found, original, label, people[3:], stream)
    return found


def _read(found: rows.Evidence, item: str, truth: int, people: list[str], stream: random.Random) -> None:
    design = found.design
    answers: list[Choice] = []
    while (settlement := settle(answers, design.reads, design.rule)) is None:
        reader, round_ = people[len(answers)], rows.FIRST if len(answers) < design.reads else rows.EXTRA
        answers.append(stream.randrange(CLASSES) if stream.random() < SLIPS else truth)
        found.judgments.append(rows.JudgmentRow(item, reader, round_, answers[-1], True, False))
    found.items.append(rows.ItemRow(item, rows.QUESTION, None))
    found.resolutions.append(rows.ResolutionRow(item, settlement.choice, settlement.basis, ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--readers", type=int, default=50)
    options = parser.parse_args()
    found, start = scripted(options.items, options.readers), time.process_time()
    variants = len(figures_from(found).sensitivity)
    print(
        f"{len(found.judgments):,} judgments, {variants} variants: {time.process_time() - start:.1f} CPU seconds"
    )


if __name__ == "__main__":
    main()
