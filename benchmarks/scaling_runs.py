"""The campaigns that `benchmarks.scaling` times."""

import io
import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import psutil
from django.db.models import Count
from onnx import TensorProto, helper, numpy_helper

from benchmarks import reading_campaign, team
from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import depositing, drafts
from evalsite.campaigns.jobs import presence
from evalsite.campaigns.models import Campaign, JobStatus, Status

SIDE, HIDDEN, CLASSES, EPSILON = 16, 24, 10, 0.003
FACTOR, MOST_TIME, MOST_MEMORY = 10, 12, 1.1
WARM_UP_CASES = 400
IDLE_SECONDS = 10


@dataclass(frozen=True)
class Run:
    seconds: float
    """From storing the data to the campaign's end."""
    worker_seconds: float
    database_seconds: float
    resident: int
    private: int
    """Without mapped files, such as the data, which the system takes back when it needs the room."""


def network_campaign(cases: int) -> Campaign:
    document = {"name": f"{cases:,} cases", "threat": {"family": "linf", "epsilon": EPSILON}}
    model = depositing.add_model("network.onnx", _model(), None)
    data = depositing.add_data("noise.npz", _data(cases), "", None, None)
    return lifecycle.launch(drafts.create_draft(document, model, data, None), None)


LAUNCHERS = {"linf": network_campaign, "rotate": reading_campaign.launched}


def compare(threat: str, cases: int, workers: int) -> bool:
    """The workers are warm before either run, or their start would flatter the ratio."""
    with team.running("worker", "--workers", workers) as pool:
        team.wait_for(lambda: presence.workers().count() >= workers, pool)
        _run(threat, WARM_UP_CASES, pool)
        small, large = (_run(threat, size, pool) for size in (cases, FACTOR * cases))
        _report_idle(workers)
    ratios = {name: getattr(large, name) / value for name, value in vars(small).items()}
    print(f"Ratios: {', '.join(f'{name} {ratio:.2f}' for name, ratio in ratios.items())}.", flush=True)
    is_whole = not Campaign.objects.filter(jobs__status=JobStatus.FAILED).exists()
    return is_whole and ratios["seconds"] <= MOST_TIME and ratios["private"] <= MOST_MEMORY


def _run(threat: str, cases: int, pool: psutil.Popen) -> Run:
    processes, sizes = [pool, team.database_server()], []
    started, used = time.monotonic(), [team.processor_seconds(each) for each in processes]
    campaign = LAUNCHERS[threat](cases)

    def has_ended() -> bool:
        sizes.extend(_worker_sizes(pool))
        return not Campaign.objects.filter(pk=campaign.pk, status=Status.RUNNING).exists()

    team.wait_for(has_ended, pool)
    working, serving = (team.processor_seconds(each) - was for each, was in zip(processes, used, strict=True))
    run = Run(time.monotonic() - started, working, serving, *map(max, zip(*sizes, strict=True)))
    _report(campaign, run)
    return run


def _worker_sizes(pool: psutil.Process) -> list[tuple[int, int]]:
    with suppress(psutil.NoSuchProcess):
        return [
            (each.rss, each.rss - each.shared) for each in map(psutil.Process.memory_info, pool.children())
        ]
    return []


def _report(campaign: Campaign, run: Run) -> None:
    states = dict(campaign.cases.order_by().values_list("state").annotate(Count("pk")))
    jobs = dict(campaign.jobs.order_by().values_list("kind").annotate(Count("pk")))
    print(
        f"{sum(states.values()):,} cases: {run.seconds:.1f} s. Processor s: workers {run.worker_seconds:.1f}, "
        f"PostgreSQL {run.database_seconds:.1f}. Largest worker: {run.resident / 2**20:.0f} MB resident, "
        f"{run.private / 2**20:.0f} MB without mapped files. States: {states}. Jobs: {jobs}.",
        flush=True,
    )


def _report_idle(workers: int) -> None:
    server = team.database_server()
    before = team.processor_seconds(server)
    time.sleep(IDLE_SECONDS)
    rate = 1000 * (team.processor_seconds(server) - before) / IDLE_SECONDS
    print(f"Idle, one command with {workers} workers costs PostgreSQL {rate:.1f} processor ms a second.")


def _weights() -> tuple[np.ndarray, np.ndarray]:
    """Each hidden unit's weights add up to nothing, so that it is off for about half of the images."""
    random = np.random.default_rng(1)
    first, second = random.normal(size=(SIDE * SIDE, HIDDEN)) / SIDE, random.normal(size=(HIDDEN, CLASSES))
    return (first - first.mean(0)).astype(np.float32), second.astype(np.float32)


def _model() -> bytes:
    nodes = [
        helper.make_node("Flatten", ["x"], ["flat"]),
        helper.make_node("MatMul", ["flat", "first"], ["sums"]),
        helper.make_node("Relu", ["sums"], ["hidden"]),
        helper.make_node("MatMul", ["hidden", "second"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 1, SIDE, SIDE])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["batch", CLASSES])],
        list(map(numpy_helper.from_array, _weights(), ["first", "second"])),
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return bytes(model.SerializeToString())


def _data(count: int) -> bytes:
    images = np.random.default_rng(count).integers(0, 256, (count, 1, SIDE, SIDE), dtype=np.uint8)
    first, second = _weights()
    labels = (np.maximum(images.reshape(count, -1) / 255 @ first, 0) @ second).argmax(1)
    file = io.BytesIO()
    np.savez(file, images=images, labels=labels)
    return file.getvalue()
