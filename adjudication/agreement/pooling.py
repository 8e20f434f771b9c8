"""One label for each item: by counting votes, or by Dawid and Skene's (1979) model of each rater's errors."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from adjudication.agreement.ratings import Codes, Floats, Ratings, Triple

MOST_TERMS = 500_000
"""Reads times labels. Above it, or if reads are few, an item's true label is sought among those that it was given."""
MOST_CANDIDATES = 10
ENOUGH_READS = 5
"""For each rater and label, on average. With fewer, free confusions overfit and overturn sound majorities."""
MOST_ROUNDS = 200
TOLERANCE = 1e-6
"""On the gain in log-likelihood for each read."""
FLOOR = 1e-10
"""On a rate, so that one surprising read cannot rule a label out for good."""
TIE = 1e-9
LEAST_RATE = 5e-4

Rates = Mapping[tuple[Hashable, Hashable], float]


@dataclass(frozen=True)
class DawidSkene:
    """A sensitivity check only: it assumes that raters err independently, and that all items are equally hard."""

    labels: Mapping[Hashable, Hashable]
    """Each item's most likely label. An item with a tie is left out."""
    probabilities: Mapping[Hashable, float]
    """The model's belief in that label, or in each of the tied ones."""
    confusions: Mapping[Hashable, Rates]
    """For each rater, the chance of a label given the true one, by (true, given). Negligible ones are left out."""
    accuracies: Mapping[Hashable, float]
    """For each rater, the share of their reads that the model takes to be right."""
    converged: bool
    smoothed: bool = False
    """Reads were few, so each rater's confusion was drawn towards their accuracy over all labels."""


@dataclass(frozen=True, eq=False)
class _Model:
    """A candidate is an item with a label that may be its true one. A cell is a rater, a true label and a given one."""

    starts: Codes
    """Each item's first candidate."""
    item: Codes
    label: Codes
    evidence: csr_array
    """(candidates, cells): 1 where a read would fall in the cell, were the candidate true."""
    cells: Codes
    """(3, cells)"""
    row: Codes
    """For each cell, a code for its rater and true label."""
    labels: int
    smoothed: bool


def majorities(reads: Iterable[Triple] | Ratings) -> dict[Hashable, Hashable]:
    """Each item's commonest label. An item with a tie is left out."""
    ratings = reads if isinstance(reads, Ratings) else Ratings.of(reads)
    return _leaders(ratings, ratings.counts) if ratings.items else {}


def dawid_skene(reads: Iterable[Triple] | Ratings) -> DawidSkene:
    """Maximum likelihood by EM, starting from the shares of the votes."""
    ratings = reads if isinstance(reads, Ratings) else Ratings.of(reads)
    if not ratings.items:
        return DawidSkene({}, {}, {}, {}, converged=True)
    model = _model(ratings)
    belief, converged = _fit(model, ratings.counts[model.item, model.label], len(ratings.item))
    beliefs = csr_array((belief, (model.item, model.label)), shape=ratings.counts.shape)
    return DawidSkene(
        labels=_leaders(ratings, beliefs),
        probabilities=dict(
            zip(ratings.items, np.maximum.reduceat(belief, model.starts).tolist(), strict=True)
        ),
        confusions=_confusions(ratings, model, belief),
        accuracies=_accuracies(ratings, beliefs),
        converged=converged,
        smoothed=model.smoothed,
    )


def _leaders(ratings: Ratings, scores: csr_array) -> dict[Hashable, Hashable]:
    starts, cells = scores.indptr[:-1], scores.tocoo()
    leads = cells.data >= np.maximum.reduceat(cells.data, starts)[cells.row] - TIE
    alone = leads & (np.bincount(cells.row, leads) == 1)[cells.row]
    found = zip(cells.row[alone].tolist(), cells.col[alone].tolist(), strict=True)
    return {ratings.items[item]: ratings.labels[label] for item, label in found}


def _are_few(ratings: Ratings) -> bool:
    labels = len(ratings.labels)
    return labels > 1 and len(ratings.item) < ENOUGH_READS * len(ratings.raters) * labels


def _candidates(ratings: Ratings) -> csr_array:
    """(items, labels), with an entry for each candidate."""
    if len(ratings.item) * len(ratings.labels) <= MOST_TERMS and not _are_few(ratings):
        return csr_array(np.ones(ratings.counts.shape))
    votes = ratings.counts.tocoo()
    by_votes = np.lexsort((-votes.data, votes.row))
    kept = by_votes[np.arange(votes.nnz) - ratings.counts.indptr[votes.row] < MOST_CANDIDATES]
    return csr_array((votes.data[kept], (votes.row[kept], votes.col[kept])), shape=votes.shape)


def _model(ratings: Ratings) -> _Model:
    candidates, labels = _candidates(ratings), len(ratings.labels)
    numbered = csr_array((np.arange(candidates.nnz), candidates.indices, candidates.indptr), candidates.shape)
    terms, shape = numbered[ratings.item].tocoo(), (len(ratings.raters), labels, labels)
    places = np.ravel_multi_index((ratings.rater[terms.row], terms.col, ratings.label[terms.row]), shape)
    used, cell = np.unique(places, return_inverse=True)
    return _Model(
        starts=candidates.indptr[:-1],
        item=candidates.tocoo().row.astype(np.int64),
        label=candidates.indices.astype(np.int64),
        evidence=csr_array((np.ones(terms.nnz), (terms.data, cell)), shape=(candidates.nnz, len(used))),
        cells=np.array(np.unravel_index(used, shape)),
        row=np.unique(used // labels, return_inverse=True)[1],
        labels=labels,
        smoothed=_are_few(ratings),
    )


def _fit(model: _Model, votes: Floats, reads: int) -> tuple[Floats, bool]:
    belief, before = votes / np.bincount(model.item, votes)[model.item], -np.inf
    for _ in range(MOST_ROUNDS):
        belief, likelihood = _step(model, belief)
        if abs(likelihood - before) < TOLERANCE * reads:
            return belief, True
        before = likelihood
    return belief, False


def _step(model: _Model, belief: Floats) -> tuple[Floats, float]:
    """The new belief in each candidate, and the log-likelihood."""
    prior = np.maximum(np.bincount(model.label, belief) / len(model.starts), FLOOR)
    logs = np.log(prior)[model.label] + model.evidence @ np.log(_rates(model, belief))
    peaks = np.maximum.reduceat(logs, model.starts)
    joint = np.exp(logs - peaks[model.item])
    totals = np.bincount(model.item, joint)
    return joint / totals[model.item], float(np.sum(peaks + np.log(totals)))


def _rates(model: _Model, belief: Floats) -> Floats:
    expected = np.maximum(belief @ model.evidence, FLOOR)
    totals = np.bincount(model.row, expected)[model.row]
    if not model.smoothed:
        return expected / totals
    return (expected + ENOUGH_READS * _even_errors(model, expected)) / (totals + ENOUGH_READS)


def _even_errors(model: _Model, expected: Floats) -> Floats:
    """Each cell's rate if a rater had one accuracy (by Laplace's rule), and their errors fell on all labels alike."""
    rater, true, given = model.cells
    accuracy = ((np.bincount(rater, expected * (true == given)) + 1) / (np.bincount(rater, expected) + 2))[
        rater
    ]
    return np.where(true == given, accuracy, (1 - accuracy) / (model.labels - 1))


def _confusions(ratings: Ratings, model: _Model, belief: Floats) -> dict[Hashable, Rates]:
    rates, labels = _rates(model, belief), ratings.labels
    kept = (rates >= LEAST_RATE) & (belief @ model.evidence >= LEAST_RATE)
    found: dict[int, dict[tuple[Hashable, Hashable], float]] = defaultdict(dict)
    for rater, true, given, rate in zip(*model.cells[:, kept].tolist(), rates[kept].tolist(), strict=True):
        found[rater][labels[true], labels[given]] = rate
    return {rater: found[code] for code, rater in enumerate(ratings.raters)}


def _accuracies(ratings: Ratings, beliefs: csr_array) -> dict[Hashable, float]:
    right = np.bincount(ratings.rater, beliefs[ratings.item, ratings.label])
    return dict(zip(ratings.raters, (right / np.bincount(ratings.rater)).tolist(), strict=True))
