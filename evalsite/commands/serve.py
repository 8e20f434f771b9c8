import argparse
import socket
import threading

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from evalsite import installation
from evalsite.accounts import sign_in_links
from evalsite.artifacts import scratch, upload_limit
from evalsite.campaigns.work.pool import WorkerPool
from evalsite.commands import options
from evalsite.commands.worker import work_until_interrupted
from evalsite.demo.campaigns import load_demo
from solver.errors import InputError

WEB_THREADS = 8
RECEIVED_AT_ONCE = 2**18
LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: %(default)s")
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: loopback only)"
    )
    parser.add_argument("--demo", action="store_true", help="load the demo campaigns, the first time")
    options.add_workers(parser, fewest=0)


def run(arguments: argparse.Namespace) -> int:
    installation.prepare()
    listener = _listen(arguments.host, arguments.port)
    administrator = sign_in_links.first_administrator()
    with WorkerPool(arguments.workers) as pool:
        if arguments.demo:
            load_demo(administrator)
        address = _start_web_server(listener)
        print(
            f"Counterproof is running at {address}/ and keeps its data in {settings.HOME}",
            f"Sign in as {administrator.username} with this link, which works once:",
            f"\n    {address}{sign_in_links.sign_in_path(administrator)}\n",
            "Press Ctrl-C to stop.",
            sep="\n",
            flush=True,
        )
        work_until_interrupted(pool)
    return 0


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port or --host."
        ) from None


def _start_web_server(listener: socket.socket) -> str:
    """Return the address at which a browser on this machine finds it."""
    bound, port = listener.getsockname()[:2]
    host = LOOPBACK.get(bound, bound)
    host = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(host)
    scratch.take_temporary_files()  # waitress holds a request's body in one
    server = waitress.create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=WEB_THREADS,
        max_request_body_size=upload_limit.largest_request() + 1,
        recv_bytes=RECEIVED_AT_ONCE,
    )
    threading.Thread(target=server.run, daemon=True).start()
    return f"http://{host}:{port}"
