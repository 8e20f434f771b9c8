import re
import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest
from django.test import RequestFactory
from django.urls import reverse

from adjudication.outside import panels
from evalsite.accounts import addresses
from evalsite.exposure import Exposure
from solver.errors import InputError
from tests.support import campaigns

PUBLIC = "https://lab.example.org"


@pytest.mark.parametrize(
    ("given", "url", "host", "proxies"),
    [
        ("HTTPS://Lab.Example.org:443/", PUBLIC, "lab.example.org", 1),
        ("https://lab.example.org:8443", f"{PUBLIC}:8443", "lab.example.org", 1),
        ("http://[2001:db8::1]:8000", "http://[2001:db8::1]:8000", "[2001:db8::1]", 0),
    ],
)
def test_an_address_is_read_as_a_browser_writes_it(given, url, host, proxies):
    exposure = Exposure.read({"COUNTERPROOF_URL": given})
    assert (exposure.origins, exposure.hosts[-1], exposure.proxies) == ([url], host, proxies)


@pytest.mark.parametrize(
    "mistake",
    [
        *(
            {"COUNTERPROOF_URL": each}
            for each in ["lab.example.org", f"{PUBLIC}/lab", "https://a@b", "https://*"]
        ),
        *({"COUNTERPROOF_PROXIES": each} for each in ["0", "yes", "-1"]),
    ],
)
def test_a_mistake_names_its_variable(mistake):
    with pytest.raises(InputError, match=next(iter(mistake))):
        Exposure.read({"COUNTERPROOF_URL": PUBLIC} | mistake)


@pytest.mark.parametrize(
    ("proxies", "forwarded", "visitor"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "198.51.100.9, 192.0.2.1", "192.0.2.1"),
        (2, "198.51.100.9, 192.0.2.1, 192.0.2.7", "192.0.2.1"),
        (2, "192.0.2.1", "127.0.0.1"),
        (1, "unknown", "127.0.0.1"),
        (1, "192.0.2.1:5120", "192.0.2.1"),
        (1, "::ffff:192.0.2.1", "192.0.2.1"),
        (1, "[2001:db8::1:2]:5120", "2001:db8::/64"),
    ],
)
def test_only_what_the_declared_proxies_added_is_believed(settings, proxies, forwarded, visitor):
    settings.PROXIES = proxies
    assert addresses.visitor(RequestFactory().get("/", headers={"x-forwarded-for": forwarded})) == visitor


def test_with_no_proxy_a_forwarded_scheme_and_host_are_ignored(admin_client):
    headers = {"x-forwarded-proto": "https", "x-forwarded-host": "example.invalid"}
    response = admin_client.post(reverse("accounts:people"), {"note": ""}, headers=headers)
    assert response.context["link"].startswith("http://testserver/join/")


def test_links_on_pages_have_the_public_address(admin_client, admin_user, member, settings):
    settings.PUBLIC_URL = PUBLIC
    campaign = campaigns.launch(admin_user, campaigns.ROTATION_THREAT, campaigns.ROTATION_CASES)
    panels.set_terms(campaign.study, panels.Terms("CODE"), admin_user)
    pages = [
        admin_client.post(reverse("accounts:people"), {"note": ""}),
        admin_client.post(reverse("accounts:make-reset-link", args=[member.pk])),
        admin_client.post(reverse("campaigns:invite", args=[campaign.pk]), {"invite-role": "reader"}),
        admin_client.get(reverse("campaigns:study-outside", args=[campaign.pk])),
    ]
    links = [re.search(r'id="new-link" value="(.*?)/[\w-]{16,}/', page.text)[1] for page in pages]
    assert links == [f"{PUBLIC}/{kind}" for kind in ("join", "reset", "join", "panel")]


def test_the_deployment_check_is_clean_behind_tls(installation):
    installation.environment["COUNTERPROOF_URL"] = PUBLIC
    checked = installation.call("check", "--deploy", "--fail-level", "DEBUG")
    assert (checked.returncode, checked.stdout) == (0, "System check identified no issues (0 silenced).\n")


def test_the_real_server_behind_a_proxy(installation):
    """The requests are those that a proxy would pass on."""
    installation.environment["COUNTERPROOF_URL"] = PUBLIC
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def send(method, path, body=None, **headers):
        with closing(HTTPConnection("127.0.0.1", port)) as server:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            server.request(method, path, body, {"Host": "lab.example.org", **named})
            response = server.getresponse()
            return response, response.read().decode()

    with installation.start("serve", "--workers", 0, "--port", port) as process:
        link = next(line.strip() for line in process.stdout if "/sign-in/" in line)
        path = link.removeprefix(PUBLIC)
        plain, _ = send("GET", path)
        assert (plain.status, plain.headers["Location"]) == (301, link)
        form, page = send("GET", path, X_Forwarded_Proto="https")
        assert "max-age=31536000" in form.headers["Strict-Transport-Security"]
        sent = {
            "X_Forwarded_Proto": "https",
            "Cookie": form.headers["Set-Cookie"].split(";")[0],
            "X_CSRFToken": re.search(r'csrfmiddlewaretoken" value="(\w+)', page)[1],
        }
        assert send("POST", path, Origin="https://example.invalid", **sent)[0].status == 403
        cookies = send("POST", path, Origin=PUBLIC, **sent)[0].headers.get_all("Set-Cookie")
        assert any(each.startswith("sessionid=") for each in cookies)
        assert all("; Secure" in each and "; HttpOnly" in each for each in cookies)
