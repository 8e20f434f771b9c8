"""The time from submitting an answer to having the next item: `python -m benchmarks.reading [ITEMS ...]`.

Scripted readers use the site's own routes, middleware and all, in this process. The study is a real campaign's,
so an answer that settles an item also gives the verdict and offers the case's original. One case is searched by
a worker, and its rows are copied for the rest. DATABASE_URL may name an empty PostgreSQL database.
"""

import argparse
import os
import tempfile

import django


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=int, nargs="*", default=[1000, 100_000])
    parser.add_argument("--answers", type=int, default=200, help="timed at each stage")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"COUNTERPROOF_HOME": home, "DJANGO_SETTINGS_MODULE": "evalsite.settings"}
        django.setup()
        # These modules import models, which exist only now.
        from django.core.management import call_command

        from benchmarks.reading_stages import measure

        call_command("migrate", verbosity=0)
        print("| Items | Stage | Median ms | 95th percentile ms | 95th, processor ms | Most queries |")
        print("|---|---|---|---|---|---|")
        for items in arguments.items:
            for stage in measure(items, arguments.answers):
                print(f"| {items:,} | {stage.as_cells()} |", flush=True)


if __name__ == "__main__":
    main()
