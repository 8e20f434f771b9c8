"""Filling in a page's form as a browser would, so that tests send only what the page really holds."""

import io
import struct
from html.parser import HTMLParser

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests.support import campaigns


class Page(HTMLParser):
    """`values` is what the set-up form would send, and `errors` holds the messages by their field's id."""

    def __init__(self, response):
        super().__init__()
        self.values, self.errors = {}, {}
        self._in_form = False
        self._select = self._textarea = self._notes = self._error = None
        self.feed(response.text)

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        if tag == "form":
            self._in_form = "setup" in attributes.get("class", "").split()
        elif self._in_form:
            self._start(tag, attributes, attributes.get("name"))

    def _start(self, tag, attributes, name):
        if tag == "input" and (attributes["type"] in ("text", "hidden") or "checked" in attributes):
            self.values.setdefault(name, []).append(attributes.get("value", "on"))
        elif tag == "select":
            self._select = name
        elif tag == "option" and ("selected" in attributes or self._select not in self.values):
            self.values[self._select] = [attributes["value"]]
        elif tag == "textarea":
            self._textarea = name
        elif attributes.get("class") == "notes":
            self._notes = attributes["id"].removeprefix("id-").removesuffix("-notes").replace("-", ".")
        elif tag == "li":
            self._error = self._notes

    def handle_data(self, text):
        if self._textarea:
            self.values[self._textarea] = [text.replace("\n", "\r\n")]
        if self._error:
            self.errors[self._error] = text

    def handle_endtag(self, tag):
        self._textarea = self._error = None


def url(name, campaign=None):
    return reverse(f"campaigns:{name}", args=[campaign.pk] if campaign else [])


def resubmit(client, response, changes=None, htmx=False):
    """A change to None unticks a box."""
    values = {**Page(response).values, **(changes or {})}
    sent = {name: value for name, value in values.items() if value is not None}
    return client.post(response.request["PATH_INFO"], sent, headers={"HX-Request": "true"} if htmx else {})


def submit(client, address, changes=None, htmx=False):
    return resubmit(client, client.get(address), changes, htmx)


def upload(name, content):
    return SimpleUploadedFile(name, content)


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def idx(array):
    array = np.asarray(array, np.uint8)
    return bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape) + array.tobytes()


def good_files():
    return {
        "system.model": upload("bars.onnx", campaigns.model_bytes()),
        "data.inputs": upload("bars.npz", campaigns.data_bytes(campaigns.LINF_CASES)),
    }
