from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from evalsite import installation
from evalsite.accounts.management import links
from evalsite.accounts.sign_in_links import first_administrator, sign_in_path


class Command(BaseCommand):
    help = "Print a one-time link that signs someone in without a password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="default: the first administrator")
        links.add_url(parser)

    def handle(self, *args: Any, username: str | None, url: str | None, **options: Any) -> None:
        base = links.base_of(url)
        installation.prepare()
        user = first_administrator() if username is None else links.member_named(username)
        self.stdout.write(base + sign_in_path(user))
