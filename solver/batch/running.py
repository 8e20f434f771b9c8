"""The two batch functions, with MIPVerify's arguments. See docs/batches.md."""

import hashlib
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from solver.adversarial.arguments import (
    Classifier,
    indexes_from,
    member_from,
    require_optimizer,
    require_threat,
)
from solver.adversarial.finding import find_adversarial_example
from solver.adversarial.perturbations import PerturbationFamily, UnrestrictedPerturbationFamily
from solver.adversarial.result import AdversarialResult
from solver.batch import arguments
from solver.batch.folder import BatchFolder
from solver.batch.identity import Identity, folder_name
from solver.batch.originals import record_original, require_same_originals
from solver.batch.rows import Arrays, Row
from solver.batch.scheduling import SolveRerunOption, should_run, validate_refinement_objective
from solver.datasets import Dataset
from solver.questions.options import Objective, Tightening
from solver.verify.highs_options import checked_options

_UNRESTRICTED = UnrestrictedPerturbationFamily()
SECONDS_BEFORE_PROGRESS = 2


@dataclass(frozen=True)
class BatchRun:
    """What one call did. `BatchFolder(folder).rows` has the earlier results too."""

    folder: Path
    added: tuple[Row, ...] = field(repr=False)
    skipped: int
    """Questions whose earlier result was left to stand."""


def batch_find_untargeted_attack(
    nn: Classifier,
    dataset: Dataset | tuple[Any, Any],
    target_indices: Iterable[int],
    optimizer: str = "highs",
    main_solve_options: Mapping[str, Any] | None = None,
    *,
    save_path: str | os.PathLike[str] = ".",
    solve_rerun_option: SolveRerunOption | str = "never",
    pp: PerturbationFamily = _UNRESTRICTED,
    norm_order: float = 1,
    tightening_algorithm: Tightening | str = "linear",
    tightening_options: Mapping[str, Any] | None = None,
    solve_if_predicted_in_targeted: bool = True,
    adversarial_example_objective: Objective | str = "closest",
) -> BatchRun:
    """Run `find_adversarial_example` on the samples at `target_indices`, targeting every class but the label.

    Results go to a folder in `save_path` that is named for the network, `pp` and `norm_order`. Each is stored
    as it is found, so an interrupted call can be repeated; `solve_rerun_option` says which earlier results to
    solve again. Bad arguments raise `ValueError` before anything is written.
    """
    batch = _prepare(
        nn,
        dataset,
        target_indices,
        save_path,
        solve_rerun_option,
        optimizer=optimizer,
        main_solve_options=main_solve_options,
        pp=pp,
        norm_order=norm_order,
        tightening_algorithm=tightening_algorithm,
        tightening_options=tightening_options,
        solve_if_predicted_in_targeted=solve_if_predicted_in_targeted,
        adversarial_example_objective=adversarial_example_objective,
    )
    if batch.option == SolveRerunOption.RETARGET_INFEASIBLE_CASES:
        raise ValueError("retarget_infeasible_cases is an option of batch_find_targeted_attack only.")
    return batch.run([Task(sample) for sample in batch.samples])


def batch_find_targeted_attack(
    nn: Classifier,
    dataset: Dataset | tuple[Any, Any],
    target_indices: Iterable[int],
    optimizer: str = "highs",
    main_solve_options: Mapping[str, Any] | None = None,
    *,
    save_path: str | os.PathLike[str] = ".",
    solve_rerun_option: SolveRerunOption | str = "never",
    target_labels: Iterable[int] | None = None,
    pp: PerturbationFamily = _UNRESTRICTED,
    norm_order: float = 1,
    tightening_algorithm: Tightening | str = "linear",
    tightening_options: Mapping[str, Any] | None = None,
    solve_if_predicted_in_targeted: bool = True,
    adversarial_example_objective: Objective | str = "closest",
) -> BatchRun:
    """As `batch_find_untargeted_attack`, with a solve for each of `target_labels` but the sample's own label."""
    batch = _prepare(
        nn,
        dataset,
        target_indices,
        save_path,
        solve_rerun_option,
        optimizer=optimizer,
        main_solve_options=main_solve_options,
        pp=pp,
        norm_order=norm_order,
        tightening_algorithm=tightening_algorithm,
        tightening_options=tightening_options,
        solve_if_predicted_in_targeted=solve_if_predicted_in_targeted,
        adversarial_example_objective=adversarial_example_objective,
    )
    targets = indexes_from(target_labels, batch.class_count, "target_labels")
    tasks = [Task(sample, target) for sample in batch.samples for target in targets]
    return batch.run([task for task in tasks if task.target != batch.data.labels[task.sample]])


@dataclass(frozen=True)
class Task:
    sample: int
    target: int | None = None
    """None targets every class but the label."""


@dataclass(frozen=True)
class Batch:
    folder: BatchFolder
    identity: Identity
    data: Dataset
    samples: list[int]
    class_count: int
    option: SolveRerunOption
    find: Callable[[np.ndarray, list[int]], AdversarialResult]

    def run(self, tasks: list[Task]) -> BatchRun:
        self.folder.require(self.identity)
        require_same_originals(self.folder, self.data)
        self._warn_of_other_questions(tasks)
        due = [task for task in tasks if self._is_due(task)]
        if due:
            arguments.require_writable(self.folder.path)
        with _progress(due, self.folder.path.name) as shown:
            added = tuple(row for task in shown if (row := self._solve(task)))
        return BatchRun(self.folder.path, added, len(tasks) - len(added))

    def _is_due(self, task: Task) -> bool:
        return should_run(self.folder.last(task.sample, task.target), self.option)

    def _targets(self, task: Task) -> list[int]:
        if task.target is not None:
            return [task.target]
        return [index for index in range(self.class_count) if index != self.data.labels[task.sample]]

    def _solve(self, task: Task) -> Row | None:
        """None if another process settles the task first, before or during the solve."""
        if not self._is_due(task):
            return None
        result = self.find(self.data.images([task.sample])[0], self._targets(task))
        with self.folder.locked():
            if not self._is_due(task):
                return None
            record_original(self.folder, self.data, task.sample)
            return self.folder.append(_row(task.sample, result), _arrays(result, self.identity.norm_order))

    def _warn_of_other_questions(self, tasks: list[Task]) -> None:
        """An untargeted batch matches rows by sample alone, so a targeted row can stand in for its answer."""
        misled = [task.sample for task in tasks if not self._is_due(task) and self._asked_otherwise(task)]
        if misled:
            warnings.warn(
                f"Skipping samples whose last row has other targets than this batch ({len(misled):,}, the "
                f"first at index {misled[0]}). Those rows come from a targeted batch or from other labels. "
                "To solve them, use another save_path or the rerun option always.",
                stacklevel=4,
            )

    def _asked_otherwise(self, task: Task) -> bool:
        last = self.folder.last(task.sample, task.target)
        return last is not None and sorted(last.target_indexes or ()) != self._targets(task)


def _prepare(
    nn: object, dataset: object, indexes: object, save_path: object, rerun: object, **passed_on: Any
) -> Batch:
    option = member_from(SolveRerunOption, rerun, "solve_rerun_option")
    _require_solve_options(option, passed_on)
    model, data = arguments.model_and_data(nn, dataset)
    samples = indexes_from(indexes, len(data), "target_indices")
    arguments.require_known_labels(data, samples, model)
    pp, norm_order = passed_on["pp"], passed_on["norm_order"]
    require_threat(pp, norm_order)
    arguments.require_images(pp, data)
    identity = Identity(hashlib.sha256(model.content).hexdigest(), model.name, str(pp), float(norm_order))
    folder = BatchFolder(arguments.folder_from(save_path, folder_name(model.name, str(pp), norm_order)))
    find = partial(find_adversarial_example, model, **passed_on)
    return Batch(folder, identity, data, samples, model.class_count, option, find)


def _require_solve_options(option: SolveRerunOption, given: Mapping[str, Any]) -> None:
    objective = given["adversarial_example_objective"]
    validate_refinement_objective(option, member_from(Objective, objective, "adversarial_example_objective"))
    member_from(Tightening, given["tightening_algorithm"], "tightening_algorithm")
    require_optimizer(given["optimizer"])
    checked_options(given["main_solve_options"])
    checked_options(given["tightening_options"])


def _progress(tasks: list[Task], title: str) -> "tqdm[Task]":
    """Drawn in a terminal or a notebook, and kept out of logs."""
    disable = False if "ipykernel" in sys.modules else None
    return tqdm(tasks, title, unit="solve", leave=False, delay=SECONDS_BEFORE_PROGRESS, disable=disable)


def _row(sample: int, result: AdversarialResult) -> Row:
    cells = {cell.name: result[cell.name] for cell in fields(Row) if cell.name in result}
    row = Row(sample, **cells)
    return row if result.solved else replace(row, tightening_approach="NA")


def _arrays(result: AdversarialResult, norm_order: float) -> Arrays | None:
    """None for the original input, which needs no file. A candidate that failed its checks is kept."""
    if not result.solved:
        return None
    change = result.perturbation
    distance = None if change is None else float(np.linalg.norm(change.ravel(), norm_order))
    return Arrays(result.perturbed_input, change, result.output, result.blur_kernel, distance, result.method)
