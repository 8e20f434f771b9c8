"""Bringing a batch folder into a campaign. A row is only a lead: it counts once this campaign has rechecked it."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from evalsite.artifacts import store
from evalsite.campaigns.amending import amendments
from evalsite.campaigns.amending.batch_export import identity_of
from evalsite.campaigns.inputs import library
from evalsite.campaigns.jobs.chunks import new_job
from evalsite.campaigns.models import Amendment, Campaign, Case, Job, JobKind
from evalsite.campaigns.words.wording import counted
from solver.batch.folder import SUMMARY, BatchFolder
from solver.batch.rows import Row
from solver.batch.scheduling import has_legacy_objective_value, has_verified_witness
from solver.errors import InputError
from solver.files import read_file
from solver.states import State
from solver.threats.blur import Blur

OPEN_STATES = (State.UNBROKEN, State.ERROR)


def import_batch(campaign: Campaign, path: Path, time_limit: float, by: User | None) -> Amendment:
    """Queue the rechecks. Raises InputError, and changes nothing, if the folder cannot be used."""
    sha256 = hashlib.sha256(read_file(path / SUMMARY)).hexdigest()
    folder = BatchFolder(path)
    _require_same_question(campaign, folder)
    matched = _match(campaign, folder.rows)
    jobs = [job for case, row in matched for job in _rechecks(campaign, case, row, folder)]
    summary = _summary(matched, jobs, adopted=folder.identity is None)
    search = campaign.protocol.search.model_copy(update={"time_limit": time_limit})
    with transaction.atomic():
        return amendments.amend(
            amendments.lock_finished(campaign), summary, search, jobs, by, summary_sha256=sha256
        )


def _require_same_question(campaign: Campaign, folder: BatchFolder) -> None:
    """The norm of distances may differ, since the referee measures each point again."""
    wanted, recorded = identity_of(campaign), folder.identity
    if recorded:
        folder.require(replace(wanted, norm_order=recorded.norm_order))


def _match(campaign: Campaign, rows: list[Row]) -> list[tuple[Case, Row]]:
    """For each case, its latest row that has a candidate, or else its latest row."""
    chosen = {row.sample_number: row for row in sorted(rows, key=_has_candidate)}
    cases = campaign.cases.exclude(clean_outcome="").defer("outputs")
    matched = [(case, chosen[case.index]) for case in cases if case.index in chosen]
    if not matched:
        raise InputError(
            "None of its rows is about a case of this campaign. Sample 1 in a batch is case 0 here."
        )
    return matched


def _has_candidate(row: Row) -> bool:
    return bool(row.result_relative_path) and (bool(row.witness_available) or has_legacy_objective_value(row))


def _rechecks(campaign: Campaign, case: Case, row: Row, folder: BatchFolder) -> list[Job]:
    """A candidate goes to the referee, even on a certified case. A claim with no candidate is solved again."""
    solvable = campaign.provable and case.state in OPEN_STATES
    image = folder.witness(row) if _has_candidate(row) and not case.clean_fails else None
    if image is None:
        claims = row.is_infeasible or has_verified_witness(row)
        return [new_job(campaign, JobKind.SETTLE, [case.index])] if solvable and claims else []
    kernel = folder.blur_kernel(row)
    _require_fit(campaign, row, image, kernel)
    point = {"image": store.put(library.npy(image)).pk, "kernel": None if kernel is None else kernel.tolist()}
    return [new_job(campaign, JobKind.RECHECK, [case.index], None, open=solvable, **point)]


def _require_fit(campaign: Campaign, row: Row, image: np.ndarray, kernel: np.ndarray | None) -> None:
    assert campaign.data_file, "a launched campaign has data"
    threat, shape, name = campaign.protocol.threat, tuple(campaign.data_file.shape), row.result_relative_path
    if image.shape != shape:
        raise InputError(f"{name} holds an image of shape {image.shape}, but this campaign's are {shape}.")
    if not all(np.isfinite(array).all() for array in (image, kernel) if array is not None):
        raise InputError(f"{name} holds NaN or infinity where an image should be.")
    if isinstance(threat, Blur) and (kernel is None or kernel.shape != threat.size):
        raise InputError(f"{name} has no blur kernel of this campaign's size, {threat.size}.")


def _summary(matched: list[tuple[Case, Row]], jobs: list[Job], adopted: bool) -> str:
    refuted = sum(row.is_infeasible and case.witness_id is not None for case, row in matched)
    sentences = [
        f"Import a batch: rows for {counted(len(matched), 'case')}, of which {len(jobs):,} to recheck."
    ]
    if refuted:
        sentences.append(f"It calls {counted(refuted, 'case')} infeasible where this campaign has a witness.")
    if adopted:
        sentences.append("The folder does not record its network or threat, and was taken to be about these.")
    return " ".join(sentences)
