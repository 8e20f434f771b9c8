import argparse
import time
from contextlib import suppress

from django.conf import settings
from django.contrib.auth.models import User

from evalsite import installation
from evalsite.accounts import sign_in_links
from evalsite.artifacts import reachability
from evalsite.commands import options, web
from evalsite.demo.campaigns import load_demo
from evalsite.workers.pool import WorkerPool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    web.add_arguments(parser, processes=1, threads=8)
    parser.add_argument("--demo", action="store_true", help="load the demo campaigns, the first time")
    options.add_workers(parser, fewest=0)


def run(arguments: argparse.Namespace) -> int:
    with web.server(arguments) as server:
        installation.prepare()
        reachability.require_own()
        administrator = sign_in_links.first_administrator()
        with WorkerPool(arguments.workers) as pool:
            if arguments.demo:
                load_demo(administrator)
            server.begin()
            pool.begin()
            with suppress(KeyboardInterrupt):
                _greet(administrator, server.address)
                while True:
                    pool.tend()
                    server.tend()
                    time.sleep(1)
    return 0


def _greet(administrator: User, address: str) -> None:
    print(
        f"Counterproof is running at {address}/ and keeps its data in {settings.HOME}",
        f"Sign in as {administrator.username} with this link, which works once:",
        f"\n    {settings.PUBLIC_URL or address}{sign_in_links.sign_in_path(administrator)}\n",
        "Press Ctrl-C to stop.",
        sep="\n",
        flush=True,
    )
