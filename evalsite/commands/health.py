import argparse
import socket

from django.db import Error

from evalsite.campaigns.jobs import presence
from evalsite.operations import health

ROLES = {"worker": presence.workers, "sweeper": presence.sweepers}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("role", nargs="?", choices=ROLES, help="also require a live one on this machine")


def run(arguments: argparse.Namespace) -> int:
    parts = health.check()
    if role := arguments.role:
        parts.append(
            health.Part(role, "" if _is_here(role) else "none is known to be running on this machine")
        )
    for part in parts:
        print(f"{part.name}: {part.trouble or 'ok'}")
    return int(any(part.trouble for part in parts))


def _is_here(role: str) -> bool:
    try:
        return ROLES[role]().filter(machine=socket.gethostname()).exists()
    except Error:
        return False
