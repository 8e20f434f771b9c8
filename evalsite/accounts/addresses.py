"""The site's address, and a visitor's."""

import ipaddress
import re

from django.conf import settings
from django.http import HttpRequest


def public_link(path: str, fallback_base: str) -> str:
    return f"{settings.PUBLIC_URL or fallback_base}{path}"


def link_for(request: HttpRequest, path: str) -> str:
    """Without a public address, the one at which the site was opened is the best there is."""
    return public_link(path, f"{request.scheme}://{request.get_host()}")


def visitor(request: HttpRequest) -> str:
    """Each proxy appends the address that it heard from. Whatever comes before those, the visitor wrote."""
    peer = request.META.get("REMOTE_ADDR", "")
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), peer]
    heard = hops[-1 - settings.PROXIES] if len(hops) > settings.PROXIES else peer
    return _subscriber(heard.strip()) or _subscriber(peer)


def _subscriber(heard: str) -> str:
    """One IPv6 subscriber has a whole /64 to choose from. Some proxies add the port."""
    with_port = re.fullmatch(r"\[(.*)\](?::\d+)?|([\d.]+):\d+", heard)
    try:
        address = ipaddress.ip_address(with_port[1] or with_port[2] or "" if with_port else heard)
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
