"""Ten times the cases, and what a job costs the database: `python -m benchmarks.scaling`.

One campaign runs at two sizes on PostgreSQL, through `counterproof worker`. DATABASE_URL may name an empty PostgreSQL
database, and CELERY_BROKER_URL a Redis database of its own; otherwise both servers are started here. It fails if a
target is missed.
"""

import argparse
import sys

from benchmarks import team


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=4000, help="of the smaller campaign")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument(
        "--threat",
        choices=["linf", "rotate"],
        default="linf",
        help="proofs and attacks on a small network, or rotations that all go to a study",
    )
    arguments = parser.parse_args()
    with team.installation():
        from benchmarks import job_costs, scaling_runs  # they import models, which exist only now

        is_met = scaling_runs.compare(arguments.threat, arguments.cases, arguments.workers)
        job_costs.report(scaling_runs.LAUNCHERS[arguments.threat](arguments.cases))
    print("The target is met." if is_met else "The target is missed.")
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
