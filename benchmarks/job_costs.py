"""What one job costs the database, from its claim to its commit. The jobs run here, on one connection."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction

from benchmarks import team
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Campaign
from evalsite.workers import identity, runner


@dataclass
class Costs:
    cases: int = 0
    seconds: float = 0
    database_seconds: float = 0
    locked_seconds: float = 0
    statements: int = 0

    def watch(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.statements += 1
        result = execute(sql, *rest)
        if "campaigns_campaign" in sql and sql.endswith("FOR NO KEY UPDATE"):
            locked = time.perf_counter()
            transaction.on_commit(lambda: self._unlock(locked))
        return result

    def _unlock(self, locked: float) -> None:
        self.locked_seconds = max(self.locked_seconds, time.perf_counter() - locked)


def report(campaign: Campaign) -> None:
    by_kind: dict[str, list[Costs]] = defaultdict(list)
    while measured := _next_job(campaign):
        by_kind[measured[0]].append(measured[1])
    print(
        "| Job | Jobs | Cases in each | Worker ms | PostgreSQL processor ms | Campaign locked ms | Statements |"
    )
    print("|---|---|---|---|---|---|---|")
    for kind, costs in by_kind.items():
        print(f"| {kind} | {len(costs)} | {_means(costs[1:] or costs)} |")  # the first also loads the model


def _next_job(campaign: Campaign) -> tuple[str, Costs] | None:
    backend, costs = team.database_backend(), Costs()
    started, used = time.perf_counter(), team.processor_seconds(backend)
    with connection.execute_wrapper(costs.watch):
        if not (job := leases.claim(identity.worker_name(), campaign.pk)):
            return None
        runner.run(job)
    costs.cases, costs.seconds = job.size, time.perf_counter() - started
    costs.database_seconds = team.processor_seconds(backend) - used
    return job.kind, costs


def _means(costs: list[Costs]) -> str:
    units = {"cases": 1, "seconds": 1000, "database_seconds": 1000, "locked_seconds": 1000, "statements": 1}
    means = (unit * sum(getattr(each, name) for each in costs) / len(costs) for name, unit in units.items())
    return " | ".join(f"{mean:.0f}" for mean in means)
