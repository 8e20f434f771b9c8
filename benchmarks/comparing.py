"""Time the comparison of two large campaigns: `python -m benchmarks.comparing`."""

import argparse
import os
import tempfile
import time

import django

from evalsite.cli import collect_less_often


def measure(cases: int) -> None:
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client

    from benchmarks.large_campaign import large_campaign
    from evalsite.campaigns.models import Campaign

    call_command("migrate", verbosity=0)
    first, second = [*Campaign.objects.order_by("pk")[:2]] or [large_campaign(cases), large_campaign(cases)]
    client = Client(HTTP_HOST="localhost")
    client.force_login(User.objects.get_or_create(username="benchmark", is_superuser=True)[0])
    client.get("/")
    root = f"/campaigns/{first.pk}"
    for title, path in {
        "the list of campaigns": f"{root}/compare/",
        "the comparison, first": f"{root}/compare/{second.pk}/",
        "the last page of its largest cell": f"{root}/compare/{second.pk}/?show=certified.certified&page=99999",
        "the CSV file": f"{root}/compare/{second.pk}/cases.csv",
    }.items():
        wall, cpu = time.perf_counter(), time.process_time()
        assert client.get(path).status_code == 200, path
        print(f"{time.perf_counter() - wall:6.3f} s {time.process_time() - cpu:6.3f} CPU s  {title}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--home", help="a scratch folder in which to keep the campaigns between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            COUNTERPROOF_HOME=options.home or scratch, DJANGO_SETTINGS_MODULE="evalsite.settings"
        )
        collect_less_often()
        django.setup()
        measure(options.cases)


if __name__ == "__main__":
    main()
