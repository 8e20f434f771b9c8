"""Many readers at once on PostgreSQL, while a campaign runs: `python -m benchmarks.readers`.

Scripted readers each answer once a second, over HTTP, against `counterproof web`. Meanwhile `counterproof worker`
searches the same campaign, and adds to their study. DATABASE_URL may name an empty PostgreSQL database, and
CELERY_BROKER_URL a Redis database of its own; otherwise both servers are started here. It fails if a target is missed.
"""

import argparse
import sys

from benchmarks import team


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readers", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=60, help="timed, after a warm-up")
    parser.add_argument("--web", nargs=argparse.REMAINDER, default=[], help="options for `counterproof web`")
    arguments = parser.parse_args()
    with team.installation():
        from benchmarks.readers_run import measure  # it imports models, which exist only now

        is_met = measure(arguments.readers, arguments.seconds, arguments.web)
    print("The target is met." if is_met else "The target is missed.")
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
