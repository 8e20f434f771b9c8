"""Every route, by both methods, as everyone. Someone gets through at each address, so a 404 is a refusal."""

import re

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from evalsite.operations.middleware import HEALTH_PATHS
from tests.evalsite.pages.route_table import ANYONE, RULES, SIGNED_OUT, UNROUTED
from tests.evalsite.pages.route_world import CONSTANTS, World

A_WRITE = re.compile(r"\s*(INSERT|UPDATE|DELETE)\b", re.IGNORECASE)
OF_THE_INSTALLATION = {"user_id", "invitation_id", "token", "secret"}


def routes(resolver, namespace="", parameters=()):
    """The full name and the parameter names of every route under a resolver."""
    for entry in resolver.url_patterns:
        names = (*parameters, *entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            yield from routes(
                entry, f"{namespace}{entry.namespace}:" if entry.namespace else namespace, names
            )
        else:
            yield f"{namespace}{entry.name}", names


ROUTES = list(routes(get_resolver()))


@pytest.fixture
def world(db, tmp_path):
    return World(tmp_path)


class Visitor:
    """Each visit is undone, so that all of them meet the same world."""

    def __init__(self, cookies):
        self.client, self.cookies = Client(raise_request_exception=False), cookies

    def visit(self, who, method, path):
        """The response, and the statements by which it wrote to the database."""
        writes = []

        def note(execute, statement, *arguments):
            writes.extend([statement] if A_WRITE.match(statement) else [])
            return execute(statement, *arguments)

        self.client.cookies.clear()
        self.client.cookies.load(self.cookies[who])
        with transaction.atomic(), connection.execute_wrapper(note):
            response = getattr(self.client, method)(path)
            transaction.set_rollback(True)
        return response, writes


def outcome_of(response, path):
    if response.get("Location") == f"{reverse('accounts:sign-in')}?next={path}":
        return "sign in"
    return "let in" if response.status_code <= 400 else response.status_code


def expected_of(rule, who, method):
    allowed = getattr(rule, method)
    if who in allowed:
        return {"let in"}
    refusal = "sign in" if who in SIGNED_OUT else 403 if who in rule.forbidden else 404
    return {refusal} if allowed else {refusal, 405}


def faults_of(visitor, who, method, path, expected):
    response, writes = visitor.visit(who, method, path)
    outcome, place = outcome_of(response, path), f"{method.upper()} {path} as {who}"
    if outcome not in expected:
        yield f"{place}: {outcome}, and not {expected}"
    if outcome != "let in" and writes:
        yield f"{place}: refused, but ran {writes[0]}"
    if "default-src 'none'" not in response.get("Content-Security-Policy", ""):
        yield f"{place}: no content security policy"
    if "private" not in response.get("Cache-Control", ""):
        yield f"{place}: a shared cache may keep it"
    is_download = response.get("Content-Disposition", "").startswith("attachment")
    if is_download != ("sandbox" in response.get("Content-Security-Policy", "")):
        yield f"{place}: the wrong content security policy"


def faults_for_anyone(visitor, rule, path):
    for method in ("get", "post"):
        for who in sorted(ANYONE):
            yield from faults_of(visitor, who, method, path, expected_of(rule, who, method))


def faults_at(visitor, world, name, parameters):
    rule = RULES[name]
    keys = {parameter: rule.using.get(parameter, parameter) for parameter in parameters}
    own = {parameter: world.values[key] for parameter, key in keys.items()}
    inner = [each for each in parameters[1:] if keys[each] not in {*CONSTANTS, *OF_THE_INSTALLATION}]
    yield from faults_for_anyone(visitor, rule, reverse(name, kwargs=own))
    for method in ("get", "post"):
        for parameter in inner:
            mixed = reverse(name, kwargs=own | {parameter: world.foreign[keys[parameter]]})
            # An administrator may see both campaigns, and so may compare them.
            for who in getattr(rule, method) - ({"administrator"} if parameter == "other_id" else set()):
                yield from faults_of(visitor, who, method, mixed, {404})


def test_every_route_has_one_rule_that_lets_someone_in():
    assert sorted(name for name, _ in ROUTES) == sorted(RULES), "bring route_table.py up to date"
    assert set(UNROUTED) == set(HEALTH_PATHS)
    assert all(rule.get or rule.post for rule in RULES.values())


def test_each_route_lets_in_only_those_that_its_rule_names(world):
    visitor = Visitor(world.cookies)
    assert set(world.cookies) == ANYONE
    faults = [fault for route in ROUTES for fault in faults_at(visitor, world, *route)]
    faults += [fault for path, rule in UNROUTED.items() for fault in faults_for_anyone(visitor, rule, path)]
    assert not faults, "\n".join(faults)
