"""A web server and a worker with nothing in common but PostgreSQL, Redis and a bucket."""

import base64
import io
import re
import shutil
import urllib.request
import zipfile
from copy import copy
from math import inf
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import reverse
from PIL import Image

from evalsite.campaigns.models import Campaign
from tests.evalsite.setup.pages import Page, good_files, submit, upload, url
from tests.support import campaigns
from tests.support.processes import PATIENCE, wait_until

CAMPAIGN = SimpleNamespace(pk=1)
CASES = sorted(campaigns.LINF_CASES, key=lambda case: case[2])
"""In the order of their folders."""


class Visitor:
    """As much of Django's test client as the helpers for forms need, over real HTTP."""

    def __init__(self, link):
        self.cookies = urllib.request.HTTPCookieProcessor()
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), self.cookies)
        self.site = "http://" + urlsplit(link).netloc
        self.post(self.get(urlsplit(link).path).url, {})

    def get(self, path, body=None, headers=None):
        with self.opener.open(
            urllib.request.Request(self.site + path, body, headers or {}), None, PATIENCE
        ) as reply:
            content, path = reply.read(), urlsplit(reply.url).path
        return SimpleNamespace(
            content=content, text=content.decode(errors="replace"), url=path, request={"PATH_INFO": path}
        )

    def post(self, path, fields, headers=None):
        (token,) = (cookie.value for cookie in self.cookies.cookiejar if cookie.name == "csrftoken")
        body = encode_multipart(BOUNDARY, fields)
        return self.get(path, body, {"Content-Type": MULTIPART_CONTENT, "X-CSRFToken": token})


def zipped_pictures():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for at, (direction, brightness, label) in enumerate(CASES):
            with archive.open(f"{campaigns.CLASSES[label]}/{at}.png", "w") as file:
                Image.fromarray(campaigns.bar(direction, brightness)[0]).save(file, "PNG")
    return buffer.getvalue()


def set_up(visitor, query):
    files = good_files() | {"data.inputs": upload("bars.zip", zipped_pictures())}
    waiting = submit(visitor, url("new"), files | {"data.classes": "\n".join(campaigns.CLASSES)}).url
    wait_until(lambda: query("SELECT 1 FROM campaigns_upload WHERE status = 'done'"))
    visitor.post(url("new"), Page(visitor.get(waiting)).values)
    submit(visitor, url("setup-threat", CAMPAIGN), {"threat.epsilon": "0.1"})
    return Page(visitor.get(url("setup-review", CAMPAIGN))).values


def preview(visitor):
    """An example, and what the threat does to it."""
    values = Page(visitor.get(url("setup-threat", CAMPAIGN))).values
    page = visitor.post(url("setup-preview", CAMPAIGN), values).text
    return [levels(base64.b64decode(text)) for text in re.findall(r'base64,([^"]+)"', page)[:2]]


def recheck(visitor, query, index):
    visitor.post(reverse("campaigns:recheck", args=[CAMPAIGN.pk, index]), {})
    log = Campaign.log.field.model._meta.db_table
    return wait_until(lambda: query(f"SELECT facts::json->>'outcome' FROM {log} WHERE event = 'recheck'"))


def test_a_campaign_goes_from_upload_to_audit_through_an_outage(
    team_installation, s3, seaweed, network, tmp_path
):
    web, worker = team_installation, copy(team_installation)
    worker.environment = web.environment | s3 | {"COUNTERPROOF_HOME": str(tmp_path / "worker")}
    web.environment |= s3 | {"COUNTERPROOF_S3_ENDPOINT": seaweed.url}
    with web.serve("--workers", 0) as (_, link), worker.start("worker", "--workers", 1):
        visitor = Visitor(link)
        reviewed = set_up(visitor, web.query)
        example, threatened = preview(visitor)
        network.puts = 1  # so the worker is cut off among the artifacts of one job
        visitor.post(url("launch", CAMPAIGN), reviewed)
        wait_until(lambda: network.refused > 4)
        network.puts = inf
        wait_until(lambda: web.query("SELECT 1 FROM campaigns_campaign WHERE status = 'finished'"))
        shutil.rmtree(web.home / "cache", ignore_errors=True)
        original = visitor.get(reverse("campaigns:original", args=[1, 0])).content
        ((witness,),) = web.query("SELECT witness_id FROM campaigns_case WHERE index = 1")
        changed = visitor.get(reverse("campaigns:picture", args=[1, witness])).content
        assert recheck(visitor, web.query, 1) == [("agreed",)]
        (tmp_path / "b.zip").write_bytes(
            visitor.post(url("download-bundle", CAMPAIGN), {"reveal": 1}).content
        )
    states = [state for (state,) in web.query("SELECT state FROM campaigns_case ORDER BY index")]
    assert states == [campaigns.LINF_STATES[campaigns.LINF_CASES.index(case)] for case in CASES]
    assert web.query("SELECT 1 FROM campaigns_job WHERE losses > 0 OR status != 'done'") == []
    assert (levels(original) == campaigns.bar(*CASES[0][:2])).all()
    assert 0 < np.abs(levels(changed) - campaigns.bar(*CASES[1][:2])).max() <= 26
    assert 0 < np.abs(threatened - example).max() <= 26
    assert not list(tmp_path.glob("*/artifacts")) and not list(tmp_path.glob("*/incoming/upload-*"))
    audit = web.call("audit", tmp_path / "b.zip")
    assert audit.returncode == 0, audit.stdout


def levels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("L")).astype(int)
