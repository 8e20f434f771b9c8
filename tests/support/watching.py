"""A browser that remembers what went wrong in its pages. Chromium reports each breach of the policy as an error."""

import re

# Tests provoke refusals and outages on purpose, so other failed requests are theirs to judge.
NEVER_RIGHT = re.compile(r"Content Security Policy|status of 404.*/static/")


class WatchedBrowser:
    def __init__(self, browser):
        self._browser, self.errors, self._expected = browser, [], []

    def new_context(self, **options):
        return self._watched(self._browser.new_context(**options))

    def new_page(self, **options):
        page = self._browser.new_page(**options)
        self._watched(page.context)
        return page

    def tolerate(self, *patterns):
        """For the rest of this test."""
        self._expected += patterns

    def take_surprises(self):
        surprises = [
            error for error in self.errors if not any(re.search(each, error) for each in self._expected)
        ]
        self.errors, self._expected = [], []
        return surprises

    def _watched(self, context):
        context.on("console", self._note)
        context.on("weberror", lambda event: self.errors.append(str(event.error)))
        return context

    def _note(self, message):
        text = f"{message.text} ({message.location['url']})"
        if message.type == "error" and NEVER_RIGHT.search(text):
            self.errors.append(text)
