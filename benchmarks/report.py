"""Time the report of a large campaign: `python -m benchmarks.report [CASES] [--study]`.

The campaign's findings are made up. With `--study` every case is contested, and its item has two scripted judgments.
DATABASE_URL may name an empty PostgreSQL database.
"""

import argparse
import os
import tempfile

import django


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=int, nargs="?", default=100_000)
    parser.add_argument("--study", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"COUNTERPROOF_HOME": home, "DJANGO_SETTINGS_MODULE": "evalsite.settings"}
        django.setup()
        # These modules import models, which exist only now.
        from django.core.management import call_command

        from benchmarks.large_campaign import large_campaign
        from benchmarks.report_requests import judged_campaign, measure

        call_command("migrate", verbosity=0)
        measure((judged_campaign if arguments.study else large_campaign)(arguments.cases))


if __name__ == "__main__":
    main()
