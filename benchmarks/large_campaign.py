"""A finished L-infinity campaign of any size, for timing pages and bundles. Call it once Django is set up.

It is launched and recorded as any campaign is, so its log and its states hold together. But its findings are made up
and no search ran, so it measures nothing about the model, and it fails an audit.
"""

import hashlib
import io
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.linear import linear_model
from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import depositing, drafts, library
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Campaign, JobKind, JobStatus
from evalsite.workers import identity, recording
from solver.cost import Cost
from solver.encoding import Encoding
from solver.evidence import (
    Attempt,
    Candidate,
    Case,
    Check,
    Clean,
    CleanOutcome,
    Findings,
    Outcome,
    attempt_with,
)

SIDE, CLASSES, EPSILON = 28, 10, 0.1
SHARES = {"wrong": 0.02, "broken": 0.2, "certified": 0.73, "open": 0.05}


def large_campaign(cases: int) -> Campaign:
    model = depositing.add_model("linear.onnx", linear_model(_weights()), None)
    data = depositing.add_data("noise.npz", _data(cases), "", None, None)
    document = {"name": f"{cases:,} made-up cases", "threat": {"family": "linf", "epsilon": EPSILON}}
    campaign = lifecycle.launch(drafts.create_draft(document, model, data, None), None)
    campaign.jobs.exclude(kind=JobKind.SCREEN).update(status=JobStatus.CANCELLED)
    dataset, random = library.open_data(data), np.random.default_rng(0)
    with mock.patch("os.fsync"):
        while job := leases.claim(identity.worker_name(), campaign.pk):
            recording.record(job, [_findings(case, random) for case in dataset.cases(job.indexes)], 1.0)
    campaign.refresh_from_db()
    return campaign


def _weights() -> np.ndarray:
    return np.random.default_rng(1).normal(size=(SIDE * SIDE, CLASSES)).astype(np.float32)


def _data(count: int) -> bytes:
    random = np.random.default_rng(count)
    images = random.integers(0, 256, (count, 1, SIDE, SIDE), dtype=np.uint8)
    images *= random.integers(0, 8, images.shape, dtype=np.uint8) == 0
    labels = np.concatenate(
        [(part.reshape(len(part), -1) @ _weights()).argmax(1) for part in np.array_split(images, 10)]
    )
    file = io.BytesIO()
    np.savez(file, images=images, labels=labels)
    return file.getvalue()


def _findings(case: Case, random: np.random.Generator) -> Findings:
    fate, rival = random.choice(list(SHARES), p=list(SHARES.values())), (case.label + 1) % CLASSES
    outputs, once = random.normal(size=CLASSES).tolist(), Cost(forward=1)
    if fate == "wrong":
        return Findings(case.index, [], Clean(CleanOutcome.WRONG, True, rival, outputs, cost=once))
    clean = Clean(CleanOutcome.CORRECT, False, case.label, outputs, cost=once)
    if fate == "certified":
        # Most proofs share one certificate, and the hard ones have their own.
        certificate = hashlib.sha256(str(case.index * (case.index % 20 == 0)).encode()).digest() * 20
        proof = Attempt(
            "linear bounds", Outcome.PROVED, 0.002, bound=random.random(), certificate=certificate
        )
        return Findings(case.index, [proof], clean)
    found = [_witness(case, rival, outputs, random)] if fate == "broken" else []
    cost = Cost(forward=100, backward=100)
    attempts = [
        Attempt("linear bounds", Outcome.INCONCLUSIVE, 0.002, bound=-random.random()),
        attempt_with("pgd", found, Outcome.INCONCLUSIVE, seconds=0.01, cost=cost, baseline=True),
    ]
    return Findings(case.index, attempts, clean)


def _witness(case: Case, rival: int, outputs: list[float], random: np.random.Generator) -> Candidate:
    size = EPSILON * random.uniform(0.3, 1)
    changed = np.clip(case.original + size * random.choice([-1, 1], case.original.shape), 0, 1)
    facts: dict[str, Any] = {
        "distance": size,
        "margin": random.random(),
        "prediction": rival,
        "outputs": outputs,
    }
    checks = [Check("inside the threat", True), Check("fails", True)]
    return Candidate(
        Encoding.FLOAT32.to_bytes(changed), [], checks, True, True, cost=Cost(forward=1), **facts
    )
