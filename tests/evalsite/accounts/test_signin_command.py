from urllib.parse import urlsplit

import pytest
from django.contrib.auth import get_user
from django.core.management import call_command

from solver.errors import InputError


@pytest.mark.parametrize(
    ("arguments", "start", "username"),
    [
        ([], "http://127.0.0.1:8000/sign-in/", "admin"),
        (["reader1", "--url", "https://example.invalid/"], "https://example.invalid/sign-in/", "reader1"),
    ],
)
def test_the_printed_link_signs_in(client, member, capsys, arguments, start, username):
    call_command("signin", *arguments)
    link = capsys.readouterr().out.strip()
    assert link.startswith(start)
    client.post(urlsplit(link).path)
    assert get_user(client).username == username


@pytest.mark.parametrize(
    "arguments", [["nobody"], ["--url", "localhost:8000"], ["--url", "http://host/path"]]
)
def test_bad_input_is_named(db, arguments):
    with pytest.raises(InputError, match=arguments[-1]):
        call_command("signin", *arguments)
