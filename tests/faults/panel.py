"""Scripted readers who make the reading page's requests over HTTP, and repeat them as its script does."""

import http.client
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.cookies import SimpleCookie
from urllib.parse import urlencode

from tests.faults.campaign import answer_to
from tests.support.servers import HOST

PAUSE = 0.1


class Dismissed(Exception):
    pass


class Panel:
    """They read while inside `with`, and give as many answers as `allow` has allowed."""

    def __init__(self, port, study, cookies):
        self.port, self.path = port, f"/read/{study}/"
        self.allowance, self.dismissed = threading.Semaphore(0), threading.Event()
        self.allowed = 0
        self.acknowledged = []
        """The lease's token and the answer."""
        self.failures = []
        """Each one's status, or None if no reply came."""
        self.readers = [Reader(self, each) for each in cookies]

    def __enter__(self):
        self.threads = ThreadPoolExecutor(len(self.readers))
        self.reading = [self.threads.submit(reader.read) for reader in self.readers]
        return self

    def __exit__(self, *exception):
        self.dismissed.set()
        self.threads.shutdown()

    def allow(self, answers):
        self.allowed += answers
        self.allowance.release(answers)

    def have_finished(self):
        """Raises whatever has stopped one of them."""
        return len([each.result() for each in self.reading if each.done()]) == len(self.reading)

    def pause(self):
        if self.dismissed.wait(PAUSE):
            raise Dismissed


class Reader:
    def __init__(self, panel, cookies):
        self.panel, self.cookies, self.csrf_token = panel, dict(cookies), ""
        self.has_answer_ready = False

    def read(self):
        path = self.panel.path
        self.csrf_token = json.loads(self.persist(f"{path}session/"))["csrfToken"]
        self.persist(f"{path}confirm/", {"edition": 1})
        while (turn := json.loads(self.persist(f"{path}next/", {})))["status"] != "finished":
            if "item" in turn:
                self.answer(turn["item"])
            else:
                self.panel.pause()

    def answer(self, item):
        choice = answer_to(self.persist(item["stimulusUrl"]), self.persist(item["referenceUrl"]))
        self.has_answer_ready = True
        while not self.panel.allowance.acquire(blocking=False):
            self.panel.pause()
        self.has_answer_ready = False
        reply = json.loads(self.persist(item["answerUrl"], {"answer": choice, "edition": 1, "seconds": 1}))
        assert not reply["late"]
        self.panel.acknowledged.append((item["token"], choice))

    def persist(self, path, fields=None):
        while True:
            try:
                status, body = self.send(path, fields)
            except (OSError, http.client.HTTPException):
                status = None
            if status and status < 500:
                assert status < 400, (path, status, body)
                return body
            self.panel.failures.append(status)
            self.panel.pause()

    def send(self, path, fields):
        headers = {
            "Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items()),
            "X-CSRFToken": self.csrf_token,
            "Content-Type": "application/x-www-form-urlencoded",
        }
        method, body = ("GET", None) if fields is None else ("POST", urlencode(fields))
        with closing(http.client.HTTPConnection(HOST, self.panel.port, timeout=20)) as connection:
            connection.request(method, path, body, headers)
            reply = connection.getresponse()
            for header in reply.headers.get_all("Set-Cookie", []):
                self.cookies |= {name: cookie.value for name, cookie in SimpleCookie(header).items()}
            return reply.status, reply.read()
