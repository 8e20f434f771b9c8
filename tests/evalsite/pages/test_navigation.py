"""No page lies outside the navigation, and each marks where it is."""

import re

from django.urls import reverse

from tests.evalsite.pages.route_table import RULES
from tests.evalsite.pages.route_world import World
from tests.evalsite.pages.test_routes import ROUTES, Visitor


def marked(html, bar):
    """The titles marked as current in a bar, or None if the page has no such bar."""
    found = re.search(rf'<nav class="{bar}".*?</nav>', html, re.S)
    return found and re.findall(r'aria-current="\w+">(?:<span.*?</span>)?([^<]+)', found[0])


def pages_of(world, who):
    visitor = Visitor(world.cookies)
    for name, parameters in ROUTES:
        rule = RULES[name]
        if who in rule.get and "anonymous" not in rule.get:
            values = {each: world.values[rule.using.get(each, each)] for each in parameters}
            response, _ = visitor.visit(who, "get", reverse(name, kwargs=values))
            if "text/html" in response["Content-Type"] and 'class="site-header"' in response.text:
                yield name, "pk" in parameters, response.text


def test_each_page_marks_one_place_in_each_of_its_bars(db, tmp_path):
    places, faults = {}, []
    for name, is_of_a_campaign, html in pages_of(World(tmp_path), "administrator"):
        site, tabs, pages = (marked(html, bar) for bar in ("site-nav", "tabs", "subtabs"))
        places[name] = [*(site or []), *(tabs or []), *(pages or [])]
        bars = 1 + is_of_a_campaign + (pages is not None)
        if len(places[name]) != bars or len(re.findall(r"<h1\b", html)) != 1:
            faults.append((name, places[name]))
    assert faults == []
    assert places["accounts:person"] == ["People"]
    assert places["campaigns:case"] == ["Campaigns", "Cases"]
    assert places["campaigns:study-results"] == ["Campaigns", "Study", "Results"]
