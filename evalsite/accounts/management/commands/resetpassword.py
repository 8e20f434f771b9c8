from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from evalsite import installation
from evalsite.accounts import passwords
from evalsite.accounts.management import links


class Command(BaseCommand):
    help = "Print a one-time link with which someone chooses a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        links.add_url(parser)

    def handle(self, *args: Any, username: str, url: str | None, **options: Any) -> None:
        base = links.base_of(url)
        installation.prepare()
        self.stdout.write(base + passwords.reset_path(links.member_named(username), None))
