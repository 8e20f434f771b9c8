from urllib.parse import urlsplit

import pytest
from django.contrib.auth import get_user
from django.core.management import CommandError, call_command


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
def test_bad_input_is_named_and_exits_2(db, arguments):
    with pytest.raises(CommandError, match=arguments[-1]) as error:
        call_command("signin", *arguments)
    assert error.value.returncode == 2
