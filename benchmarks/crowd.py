"""Scripted readers who make the reader page's requests over HTTP, each on a timetable that never waits."""

import asyncio
import base64
import json
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import urlencode

HOST = "127.0.0.1"
TIMEOUT = 20
"""Seconds, as on the page."""
HELD = 3
"""The answer that may still be undone, the item on screen, and the one fetched ahead."""
SLIPS = 0.1
"""The share of answers that are not the first class, which is every image's label."""
PNG = b"\x89PNG"


@dataclass
class Tally:
    """Latencies are of steps that were due from `start` on. Errors and answers are of all."""

    start: float
    end: float
    seconds: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)
    acknowledged: dict[str, int] = field(default_factory=dict)
    """The answer, by its lease's token."""
    last_reply: float = 0.0


class Refused(Exception):
    pass


class Browser:
    """One connection that is kept alive, and its cookies."""

    def __init__(self, port: int, cookies: dict[str, str]) -> None:
        self.port, self.cookies, self.csrf_token = port, cookies, ""
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def ask(self, path: str, fields: dict[str, Any] | None = None) -> bytes:
        try:
            async with asyncio.timeout(TIMEOUT):
                self.streams = self.streams or await asyncio.open_connection(HOST, self.port)
                self.streams[1].write(self._request(path, fields))
                return await self._reply(self.streams[0])
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self.streams:
            self.streams[1].close()
        self.streams = None

    def _request(self, path: str, fields: dict[str, Any] | None) -> bytes:
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        common = f"{path} HTTP/1.1\r\nHost: {HOST}:{self.port}\r\nCookie: {cookies}\r\n"
        if fields is None:
            return f"GET {common}\r\n".encode()
        body = urlencode(fields, doseq=True)
        form = f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(body)}\r\n"
        proof = f"Origin: http://{HOST}:{self.port}\r\nX-CSRFToken: {self.csrf_token}\r\n"
        return f"POST {common}{form}{proof}\r\n{body}".encode()

    async def _reply(self, stream: asyncio.StreamReader) -> bytes:
        status, *lines = (await stream.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        if status.split()[1] != "200":
            raise Refused(status)
        headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        if "set-cookie" in headers:
            self.cookies |= {name: each.value for name, each in SimpleCookie(headers["set-cookie"]).items()}
        return await stream.readexactly(int(headers["content-length"]))


class Reader:
    def __init__(self, browser: Browser, page: str, seed: int) -> None:
        self.browser, self.page, self.chance = browser, page, random.Random(seed)
        self.held: list[dict[str, str]] = []

    async def arrive(self) -> None:
        await self.browser.ask(self.page)
        self.browser.csrf_token = json.loads(await self.browser.ask(f"{self.page}session/"))["csrfToken"]
        while len(self.held) < HELD:
            await self._next()

    async def read(self, first: float, tally: Tally) -> None:
        """A step that is late still counts from when it was due, so overload cannot hide."""
        due = first + self.chance.random()
        while due < tally.end:
            await asyncio.sleep(due - time.monotonic())
            try:
                await self._step(due, tally)
            except (Refused, OSError, EOFError) as error:
                tally.errors[repr(error)] += 1
            due += 1
        self.browser.close()

    async def _step(self, due: float, tally: Tally) -> None:
        """A key press sends the answer before it, which asks for one more item."""
        await (self._answer(tally) if len(self.held) == HELD else self._next())
        tally.last_reply = time.monotonic()
        if due >= tally.start:
            tally.seconds.append(tally.last_reply - due)

    async def _answer(self, tally: Tally) -> None:
        item, answer = self.held[0], int(self.chance.random() < SLIPS)
        fields = {"answer": answer, "comment": "", "edition": 1, "seconds": "1.000", **self._holding()}
        reply = json.loads(await self.browser.ask(item["answerUrl"], fields))
        self.held.pop(0)
        if reply["late"]:
            raise Refused("the answer was not stored")
        tally.acknowledged[item["token"]] = answer
        await self._take(reply["turn"])

    async def _next(self) -> None:
        await self._take(json.loads(await self.browser.ask(f"{self.page}next/", self._holding())))

    def _holding(self) -> dict[str, Any]:
        return {"holding": [item["token"] for item in self.held], "ahead": 1} if self.held else {}

    async def _take(self, turn: dict[str, Any]) -> None:
        if (item := turn.get("item")) is None:
            raise Refused(f"no item: {turn['status']}")
        self.held.append(item)
        enclosed = base64.b64decode(item.get("stimulus", ""))
        if not (enclosed or await self.browser.ask(item["stimulusUrl"])).startswith(PNG):
            raise Refused("no picture")
