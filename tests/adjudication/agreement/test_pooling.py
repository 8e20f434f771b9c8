import numpy as np
import pytest

from adjudication.agreement import dawid_skene, majorities, pooling


def scripted(items, labels, accuracies, reads):
    """The true labels, and reads by raters who otherwise guess."""
    random = np.random.default_rng(0)
    truth = random.integers(labels, size=items).tolist()
    return truth, [
        (item, rater, truth[item] if random.random() < accuracies[rater] else int(random.integers(labels)))
        for item in range(items)
        for rater in random.permutation(len(accuracies))[:reads].tolist()
    ]


def right(labels, truth):
    return sum(truth[item] == label for item, label in labels.items())


def test_it_matches_the_dense_algorithm(monkeypatch):
    monkeypatch.setattr(pooling, "MOST_ROUNDS", 8)
    _, reads = scripted(80, 3, [0.8, 0.6, 0.5, 0.3], reads=3)
    counts = np.zeros((80, 4, 3))
    counts[tuple(np.transpose(reads))] = 1
    belief = counts.sum(axis=1) / 3
    for _ in range(8):
        rates = np.einsum("it,irg->rtg", belief, counts)
        rates /= rates.sum(axis=2, keepdims=True)
        belief = belief.mean(axis=0) * np.prod(rates ** counts[:, :, None, :], axis=(1, 3))
        belief /= belief.sum(axis=1, keepdims=True)
    found, final = dawid_skene(reads), np.einsum("it,irg->rtg", belief, counts)
    assert (found.converged, found.smoothed) == (False, False)
    assert found.labels == dict(enumerate(belief.argmax(axis=1)))
    assert found.probabilities == pytest.approx(dict(enumerate(belief.max(axis=1))), abs=1e-6)
    assert found.confusions[3][0, 1] == pytest.approx(final[3, 0, 1] / final[3, 0].sum())


def test_it_finds_the_raters_who_guess():
    truth, reads = scripted(400, 3, [0.9, 0.9, 0, 0, 0], reads=5)
    found = dawid_skene(reads)
    assert found.converged
    assert right(found.labels, truth) > 350 > right(majorities(reads), truth)
    assert [found.accuracies[rater] for rater in (0, 4)] == pytest.approx([0.93, 0.33], abs=0.06)


def test_many_classes_do_not_overturn_sound_majorities():
    truth, reads = scripted(3000, 1000, [0.85] * 100, reads=3)
    found = dawid_skene(reads)
    assert found.smoothed
    assert right(found.labels, truth) >= right(majorities(reads), truth) > 2700


def test_a_tie_is_not_a_label():
    reads = [("a", 1, None), ("a", 2, None), ("b", 1, 5), ("b", 2, 6)]
    assert majorities(reads) == dawid_skene(reads).labels == {"a": None}
    assert majorities([]) == dawid_skene([]).labels == {}
