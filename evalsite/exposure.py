"""Where the site is reached from outside. The settings are derived from this, so it cannot use them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from solver.errors import InputError

AN_ORIGIN = re.compile(r"https?://([a-z0-9]([a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(:[0-9]{1,5})?")
DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class Exposure:
    url: str
    """The public address, or empty if there is none."""
    other_hosts: list[str]
    proxies: int
    """How many of the operator's own proxies a request passes through."""

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> "Exposure":
        given = environment.get("COUNTERPROOF_URL", "").strip()
        url = origin_of(given, "COUNTERPROOF_URL") if given else ""
        hosts = environment.get("COUNTERPROOF_HOSTS", "").replace(",", " ").split()
        return cls(url, hosts, _proxies(environment.get("COUNTERPROOF_PROXIES", "").strip(), url))

    @property
    def is_tls(self) -> bool:
        return self.url.startswith("https:")

    @property
    def authority(self) -> str:
        return self.url.partition("://")[2]

    @property
    def hosts(self) -> list[str]:
        public = [re.sub(r":[0-9]+$", "", self.authority)] if self.url else []
        return ["localhost", "127.0.0.1", "[::1]", *public, *self.other_hosts]

    @property
    def origins(self) -> list[str]:
        """A proxy may rewrite the host or the scheme, while a form still says where the browser was."""
        others = [f"https://{host}" for host in self.other_hosts if host != "*" and host[0] != "."]
        return [self.url, *others] if self.url else others


def origin_of(url: str, place: str) -> str:
    """The address as a browser writes it in `Origin`."""
    origin = url.lower().removesuffix("/")
    if not AN_ORIGIN.fullmatch(origin):
        raise InputError(
            f"{place} is {url!r}, which is not a site's address. "
            "Give one like https://lab.example.org, with no path."
        )
    return origin.removesuffix(DEFAULT_PORTS[origin.partition(":")[0]])


def _proxies(given: str, url: str) -> int:
    """The server speaks only HTTP, so an HTTPS address means that there is a proxy."""
    fewest = int(url.startswith("https:"))
    if given and not re.fullmatch(f"[{fewest}-9]", given):
        raise InputError(
            f"COUNTERPROOF_PROXIES is {given!r}. Give the number of proxies in front of the site, "
            f"from {fewest} to 9."
        )
    return int(given or fewest)
