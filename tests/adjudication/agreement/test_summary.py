from collections import Counter, defaultdict
from itertools import permutations, product
from statistics import mean

import numpy as np
import pytest

from adjudication.agreement import Undefined, agreement
from adjudication.choices import UNUSABLE


def random_reads(seed, items=15, raters=5, labels=4, present=0.6):
    random = np.random.default_rng(seed)
    truth = random.integers(labels, size=items)
    return [
        (item, rater, int(truth[item] if random.random() < 0.6 else random.integers(labels)))
        for item, rater in product(range(items), range(raters))
        if random.random() < present
    ]


def units_of(reads):
    units = defaultdict(list)
    for item, _, label in reads:
        units[item].append(label)
    return list(units.values())


def alpha_by_pairs(units, distance):
    shared = [unit for unit in units if len(unit) > 1]
    pooled = [label for unit in shared for label in unit]
    within = sum(distance(*pair) / (len(unit) - 1) for unit in shared for pair in permutations(unit, 2))
    return 1 - within / len(pooled) / mean(distance(*pair) for pair in permutations(pooled, 2))


@pytest.mark.parametrize("seed", range(6))
def test_every_figure_matches_its_definition(seed):
    reads, order = random_reads(seed), [2, 0, 9, 3, 1]
    units, found = units_of(reads), agreement(reads, order)
    shared = [unit for unit in units if len(unit) > 1]
    totals = Counter(label for unit in shared for label in unit)

    def ordinal(one, other):
        low, high = sorted([order.index(one), order.index(other)])
        return (sum(totals[each] for each in order[low : high + 1]) - (totals[one] + totals[other]) / 2) ** 2

    raw = mean(mean(one == other for one, other in permutations(unit, 2)) for unit in shared)
    shares = [mean(unit.count(label) / len(unit) for unit in units) for label in {read[2] for read in reads}]
    fleiss, gwet = sum(p * p for p in shares), sum(p * (1 - p) for p in shares) / (len(shares) - 1)
    assert found.raw.value == pytest.approx(raw)
    assert found.alpha.value == pytest.approx(alpha_by_pairs(units, lambda one, other: one != other))
    assert found.ordinal_alpha.value == pytest.approx(alpha_by_pairs(units, ordinal))
    assert found.kappa.value == pytest.approx((raw - fleiss) / (1 - fleiss))
    assert found.ac1.value == pytest.approx((raw - gwet) / (1 - gwet))
    for cell in product(range(4), repeat=2):
        pairs = sum(list(permutations(unit, 2)).count(cell) / (len(unit) - 1) for unit in shared)
        assert found.confusion.between(*cell) == pytest.approx(pairs)


@pytest.mark.parametrize(
    ("reads", "reason", "raw"),
    [
        ([], Undefined.NO_READS, None),
        ([("a", 1, "cat"), ("b", 2, "dog")], Undefined.NO_SHARED_ITEMS, None),
        (
            [("a", 1, "cat"), ("a", 1, "cat"), ("b", 1, "dog"), ("b", 1, "dog")],
            Undefined.NO_SHARED_ITEMS,
            None,
        ),
        ([("a", 1, "cat"), ("a", 2, "cat"), ("b", 1, "dog")], Undefined.ONE_LABEL, 1),
    ],
    ids=["no reads", "no shared items", "a rater shares nothing with themselves", "one label"],
)
def test_alpha_is_undefined_and_not_one(reads, reason, raw):
    found = agreement(reads, order=["cat", "dog"])
    for figure in found.alpha, found.ordinal_alpha, found.kappa, found.ac1:
        assert (figure.value, figure.reason, str(figure)) == (None, reason, f"undefined: {reason}")
    assert (found.raw.value, found.alpha.interval) == (raw, None)


def test_perfect_agreement_gets_no_interval_that_claims_certainty():
    alpha = agreement([(item, rater, item % 2) for item in range(4) for rater in "ab"]).alpha
    assert (alpha.value, alpha.interval, alpha.interval_reason) == (1, None, Undefined.NO_VARIATION)


def test_one_shared_item_gets_no_interval():
    alpha = agreement([("a", 1, "cat"), ("a", 2, "dog")]).alpha
    assert (alpha.value, alpha.interval, alpha.interval_reason) == (0, None, Undefined.ONE_ITEM)


def test_the_interval_matches_the_spread_of_alpha_over_fresh_studies():
    """With two readers and two even classes, alpha is close to twice the share that agree, less one."""
    items, agreeing = 400, 320
    reads = [(item, "a", item % 2) for item in range(items)]
    reads += [(item, "b", (item + (item >= agreeing)) % 2) for item in range(items)]
    error = 2 * (0.8 * 0.2 / items) ** 0.5
    assert agreement(reads).alpha.interval == pytest.approx(
        (0.6 - 1.96 * error, 0.6 + 1.96 * error), abs=0.01
    )


def test_the_interval_depends_on_the_seed_but_not_on_names_or_order():
    reads = random_reads(0)
    renamed = [(f"item {-item}", rater, label) for item, rater, label in reversed(reads)]
    interval = agreement(reads).alpha.interval
    assert agreement(renamed).alpha.interval == pytest.approx(interval)
    assert agreement(reads, seed=1).alpha.interval != pytest.approx(interval)


def test_cannot_tell_and_unusable_are_labels_and_a_first_reading_counts():
    answers = {"a": [0, 0], "b": [None, None], "c": [None, UNUSABLE], "d": [0, None], "e": [None, 0]}
    reads = [(item, rater, label) for item, labels in answers.items() for rater, label in enumerate(labels)]
    found = agreement([*reads, ("a", 0, 7)])
    assert (found.raw.value, found.reads, found.repeats) == (0.4, 10, 1)
    assert found.confusion.totals == {0: 4, None: 5, UNUSABLE: 1}
    assert found.confusion.commonest(2) == [0, None]
    assert found.confusion.mix_ups(5) == [(0, None, 2), (None, UNUSABLE, 1)]


def test_an_order_must_hold_every_label():
    with pytest.raises(ValueError, match="lacks the label 3"):
        agreement(random_reads(0), order=[0, 1, 2])
