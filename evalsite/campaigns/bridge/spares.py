"""Examples of the data that are none of the campaign's cases, so that showing them spoils nothing."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice

from evalsite.batching import batched
from evalsite.campaigns.models import Case
from solver import evidence
from solver.datasets import Dataset
from solver.encoding import content_hash
from solver.errors import InputError
from solver.protocol import Protocol
from solver.selection import development_cases, select_cases
from solver.streams import Purpose, stream_for

FURTHER_EXAMPLES = 30
SET_ASIDE = 'Leave some examples out of data.cases, or set some aside as data.development, such as "0:50"'


class Spares:
    """No example serves as two of an instruction's example, a training item and a control."""

    def __init__(
        self, protocol: Protocol, dataset: Dataset, classes: int, held_out: Collection[str] = ()
    ) -> None:
        """`held_out` has the content hashes of a draft's cases. A launched campaign's are in the database."""
        self.protocol, self.dataset, self.classes, self.held_out = protocol, dataset, classes, held_out

    def examples(self) -> list[evidence.Case]:
        """Raises InputError if one would give a case away."""
        chosen = self.protocol.validity.examples
        return [self._example(each.case, f"validity.examples.{n}.case") for n, each in enumerate(chosen)]

    def training(self) -> list[evidence.Case]:
        """Raises InputError if there are too few."""
        wanted = self.protocol.validity.training
        found = list(islice(self._unused(), wanted))
        if len(found) < wanted:
            facts = (
                f"training needs {wanted} examples that are no study's cases, and the data has {len(found)}"
            )
            raise InputError(f"{facts}. {SET_ASIDE}, or ask for fewer.", "validity.training")
        return found

    def controls(self) -> Iterator[evidence.Case]:
        return islice(self._unused(), self.protocol.validity.training, None)

    def further_examples(self, in_use: Collection[str], for_training: Collection[str]) -> list[evidence.Case]:
        """A choice for later editions, with the classes in turn. It is the same each time, less any now judged.

        It comes from the far end of the order, which training and controls reach last.
        """
        ranks: Counter[int] = Counter()
        ranked = []
        for index in reversed(list(self._indexes())):
            if 0 <= (label := int(self.dataset.labels[index])) < self.classes:
                ranks[label] += 1
                ranked.append((ranks[label], label, index))
        chosen = self.dataset.cases([index for *_, index in heapq.nsmallest(FURTHER_EXAMPLES, ranked)])
        found = {content_hash(example.original): example for example in chosen}
        barred = {*for_training, *_judged_anywhere(found)} - set(in_use)
        return [example for source, example in found.items() if source not in barred]

    def _example(self, index: int, place: str) -> evidence.Case:
        if index >= len(self.dataset):
            raise InputError(f'there is no example {index}: the data\'s are "0:{len(self.dataset)}"', place)
        (example,) = self.dataset.cases([index])
        if content_hash(example.original) in self.held_out:
            facts = (
                f"example {index} is a held-out case, or a copy of one, so it would give readers its answer"
            )
            raise InputError(f"{facts}. {SET_ASIDE}, and choose one of those.", place)
        if not 0 <= example.label < self.classes:
            raise InputError(
                f"example {index} has a label that is none of the classes. Choose another.", place
            )
        return example

    def _unused(self) -> Iterator[evidence.Case]:
        taken = {content_hash(example.original) for example in self.examples()}
        for batch in batched(self._indexes()):
            found = {content_hash(example.original): example for example in self.dataset.cases(batch)}
            taken |= _judged_anywhere(found)
            for source, example in found.items():
                if source not in self.held_out and source not in taken and 0 <= example.label < self.classes:
                    taken.add(source)
                    yield example

    def _indexes(self) -> Iterator[int]:
        """The development cases, which no campaign should report on, and then the rest; each in seeded order."""
        data, count = self.protocol.data, len(self.dataset)
        development = development_cases(data.development, count)
        others = sorted(
            set(range(count)) - {*development, *select_cases(data.cases, data.development, count)}
        )
        stream = stream_for(self.protocol.seed, 0, Purpose.READING, "spares")
        return map(int, chain(stream.permutation(development), stream.permutation(others)))


def _judged_anywhere(sources: Collection[str]) -> set[str]:
    """Those that are cases of a campaign with readers. Whoever saw one here would be lost to it."""
    cases = Case.objects.filter(source__in=sources, campaign__study__isnull=False)
    return set(cases.values_list("source", flat=True))
