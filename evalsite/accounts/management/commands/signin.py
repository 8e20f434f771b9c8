import re
from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError

from evalsite import installation
from evalsite.accounts import team
from evalsite.accounts.sign_in_links import first_administrator, sign_in_path

DEFAULT_URL = "http://127.0.0.1:8000"


class Command(BaseCommand):
    help = "Print a one-time link that signs someone in without a password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="default: the first administrator")
        parser.add_argument(
            "--url",
            default=DEFAULT_URL,
            metavar="BASE",
            help="where the site is served (default: %(default)s)",
        )

    def handle(self, *args: Any, username: str | None, url: str, **options: Any) -> None:
        base = _checked_base(url)
        installation.prepare()
        user = first_administrator() if username is None else _active_user(username)
        self.stdout.write(base + sign_in_path(user))


def _checked_base(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+/?", url):
        raise CommandError(
            f"--url {url!r} is not a site's address. Give one like {DEFAULT_URL}.", returncode=2
        )
    return url.rstrip("/")


def _active_user(username: str) -> User:
    user = team.members().filter(username=username).first()
    if user is None:
        advice = "Check the name on the People page, or leave it out to sign in as the first administrator."
        raise CommandError(f"There is no active account named {username!r}. {advice}", returncode=2)
    return user
