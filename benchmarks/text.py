"""A text classifier's clean accuracy, and how often the default search makes it fail.

python -m benchmarks.text hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english DATA/sst2/dev.tsv
"""

import argparse
import time
import tomllib
from dataclasses import dataclass
from statistics import mean

from solver.aligning import aligned
from solver.datasets import load_dataset
from solver.encoding import text_of
from solver.evaluation import Evaluation
from solver.evidence import Candidate, Case
from solver.fit import require_fit
from solver.models import load_model
from solver.protocol import LONGEST_TIME_LIMIT, parse_protocol
from solver.system import System


@dataclass(frozen=True)
class Result:
    original: str
    queries: int
    witnesses: list[Candidate]

    @property
    def changed(self) -> list[int]:
        """For each witness, counted from its stored bytes and not from its recorded edits."""
        texts = [witness.content.decode().split() for witness in self.witnesses]
        return [sum(map(str.__ne__, self.original.split(), words)) for words in texts]

    @property
    def allowed(self) -> int:
        return max(1, sum(any(map(str.isalnum, word)) for word in self.original.split()) // 4)


def main() -> None:
    arguments = _arguments()
    threat = {"family": "text", **tomllib.loads(arguments.threat)}
    data = {"inputs": arguments.table, "cases": arguments.cases}
    search = {"time_limit": LONGEST_TIME_LIMIT}  # so that the figures do not depend on the machine
    protocol = parse_protocol(
        {"system": {"model": arguments.model}, "data": data, "threat": threat, "search": search}
    )
    system = System(load_model(arguments.model))
    dataset = aligned(load_dataset(arguments.table), system.model)
    cases = dataset.cases(require_fit(protocol, system, dataset))
    evaluation, start = Evaluation(protocol, system, dataset.shape), time.process_time()
    results = [result for case in cases if (result := _search(evaluation, case))]
    _report(results)
    print(f"CPU time of the search: {time.process_time() - start:.0f} s", flush=True)
    if not arguments.search_only:
        right = system.respond(dataset.pixels).predictions == dataset.labels
        print(f"Clean: {right.sum()} of {len(right)}")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("table")
    parser.add_argument("--cases", default="0:100")
    parser.add_argument("--threat", default="", help="keys of [threat], in TOML")
    parser.add_argument("--search-only", action="store_true", help="do not score the whole table")
    return parser.parse_args()


def _search(evaluation: Evaluation, case: Case) -> Result | None:
    """None if the case is wrong as it is."""
    (findings,) = evaluation.screen([case])
    if not findings.attempts:
        return None
    (attempt,) = findings.attempts
    result = Result(
        text_of(case.original), attempt.cost.forward, [c for c in attempt.candidates if c.is_witness]
    )
    mildest = (
        evaluation.referee.threat.caption(result.witnesses[0].parameters) if result.witnesses else "none"
    )
    print(f"Case {case.index}, {result.queries} queries: {mildest} {attempt.reason}", flush=True)
    return result


def _report(results: list[Result]) -> None:
    found = [result for result in results if result.witnesses]
    print(f"A failing candidate for {len(found)} of the {len(results)} cases that it gets right")
    if not found:
        return
    stored = [witness for result in found for witness in result.witnesses]
    print(f"Mean queries: {mean(result.queries for result in results):.1f}")
    print(f"Mean queries where one was found: {mean(result.queries for result in found):.1f}")
    print(f"Mean words changed in the mildest: {mean(min(result.changed) for result in found):.2f}")
    print(f"Stored failures: {len(stored)}, of which flagged: {sum(bool(each.flags) for each in stored)}")
    print(f"Cases with too many words changed: {sum(max(each.changed) > each.allowed for each in found)}")


if __name__ == "__main__":
    main()
