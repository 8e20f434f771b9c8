"""A visitor to a real server, for tests that need no browser."""

import re
import urllib.error
import urllib.parse
import urllib.request
from dataclasses import dataclass
from email.message import Message

from tests.support.processes import PATIENCE


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Message
    text: str


class Visitor:
    def __init__(self, address):
        self.address = address
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )

    def ask(self, path, form=None):
        body = form and urllib.parse.urlencode(form).encode()
        try:
            reply = self.opener.open(urllib.parse.urljoin(self.address, path), body, PATIENCE)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return Reply(reply.status, reply.headers, reply.read().decode(errors="replace"))

    def sign_in(self, link):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.ask(link).text)[1]
        return self.ask(link, {"csrfmiddlewaretoken": token})

    def is_styled(self, page):
        """Whether it links a stylesheet, and every static file that it names is served."""
        files = [self.ask(path) for path in re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)]
        kinds = {file.headers.get_content_type() for file in files}
        return "text/css" in kinds and {file.status for file in files} == {200}
