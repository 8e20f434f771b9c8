import argparse
import time
from contextlib import suppress

from evalsite import installation
from evalsite.accounts import sign_in_links
from evalsite.artifacts import reachability
from evalsite.commands import options
from evalsite.operations.web_server import WebServer

PROCESSES, THREADS = 4, 4
"""A browser stays with the process that accepted it, so with fewer, one interpreter may get most of the readers."""


def add_arguments(
    parser: argparse.ArgumentParser, processes: int = PROCESSES, threads: int = THREADS
) -> None:
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: %(default)s")
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: loopback only)"
    )
    parser.add_argument(
        "--web-processes",
        type=options.whole_number(1),
        default=processes,
        metavar="N",
        help="how many processes serve pages; each uses up to one core (default: %(default)s)",
    )
    parser.add_argument(
        "--web-threads",
        type=options.whole_number(1),
        default=threads,
        metavar="N",
        help="requests at once in each process, each with a database connection (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    with suppress(KeyboardInterrupt), server(arguments) as web:
        installation.prepare()
        reachability.require_own()
        sign_in_links.first_administrator()
        web.begin()
        # No link: a server's output goes to logs that more people can read than may administer it.
        print(f"Counterproof is running at {web.address}/ (`counterproof signin` prints a link).", flush=True)
        while True:
            time.sleep(1)
            web.tend()
            installation.stop_if_outdated()
    return 0


def server(arguments: argparse.Namespace) -> WebServer:
    return WebServer(arguments.host, arguments.port, arguments.web_processes, arguments.web_threads)
