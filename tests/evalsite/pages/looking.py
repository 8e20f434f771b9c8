"""Reading pages as a person would."""

import html
import re

from django.urls import reverse

from adjudication.models import Unblinding


def url(name, campaign, *arguments):
    return reverse(f"campaigns:{name}", args=[campaign.pk, *arguments])


def words(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())


def tiles(response, group="tile"):
    return [int(index) for index in re.findall(rf'id="{group}-(\d+)"', response.text)]


def polled_url(response):
    found = re.search(r'hx-get="([^"]*)" hx-trigger="every', response.text)
    return found and html.unescape(found[1])


def unblinded(client, campaign):
    sources = Unblinding.objects.filter(user=client.user).values("source")
    return list(campaign.cases.filter(source__in=sources).values_list("index", flat=True))
