from django.urls import URLResolver, get_resolver, reverse

from evalsite.campaigns.views import urls
from tests.evalsite.pages.looking import url

OPEN_TO_ANYONE = {"accounts:sign-in", "accounts:sign-in-link", "accounts:join", "accounts:sign-out", "panel"}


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


def test_every_route_sends_the_anonymous_to_sign_in(db, client):
    let_in = set()
    for name, parameters in routes(get_resolver()):
        path = reverse(name, kwargs=dict.fromkeys(parameters, 1))
        for response in (client.get(path), client.post(path)):
            if response.get("Location") != f"{reverse('accounts:sign-in')}?next={path}":
                let_in.add(name)
    assert let_in == OPEN_TO_ANYONE


def test_to_readers_and_outsiders_a_campaign_does_not_exist(rotated, reader, outsider):
    real = {
        "pk": rotated.pk,
        "index": 0,
        "name": "adaptive",
        "candidate_id": rotated.cases.get(index=0).witness_id,
        "attempt_id": rotated.cases.get(index=0).attempts.first().pk,
        "membership_id": rotated.memberships.last().pk,
    }
    for route in urls.urlpatterns:
        path = url(route.name, rotated, *(real[name] for name in list(route.pattern.converters)[1:]))
        for client in (reader, outsider):
            statuses = {client.get(path).status_code, client.post(path).status_code}
            assert statuses - {405} == {404}, path
