"""A browser that remembers what went wrong in its pages. Chromium reports each breach of the policy as an error."""

import re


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
        if message.type == "error":
            self.errors.append(f"{message.text} ({message.location['url']})")
