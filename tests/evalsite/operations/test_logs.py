import json
import logging

import pytest

from evalsite.operations import logs
from solver.errors import InputError

TOKEN = "Zq3xKp9-Lm2_Vb7Nc4Rt8Yw1Hs6Df5Gj0"
FORMATS = [logs.JsonLines(), logs.PlainLines()]


def record(message, name="evalsite", **fields):
    return logging.makeLogRecord({"name": name, "msg": message, "levelname": "ERROR", **fields})


@pytest.mark.parametrize("formatter", FORMATS)
@pytest.mark.parametrize(
    "path", ["/sign-in/{}/", "/join/{}/", "/reset/{}/", "/panel/{}/", "/join/{}", "/{}/é"]
)
def test_no_link_reaches_the_log(formatter, path, rf, client, db, caplog):
    path = path.format(TOKEN)
    with caplog.at_level(logging.INFO, "evalsite"), caplog.at_level(logging.INFO, "django.request"):
        client.get(path, {"next": path})
    records = [*caplog.records, record(f"Error handling request {path}", "gunicorn.error")]
    assert {"evalsite.requests", "gunicorn.error"} <= {each.name for each in records}
    assert [line for line in map(formatter.format, records) if TOKEN in line] == []


def test_numbers_in_a_path_are_kept():
    assert logs.public_path("/campaigns/12/") == "/campaigns/12/"


def test_an_entry_has_its_fields_but_for_secret_ones():
    entry = json.loads(
        logs.JsonLines().format(record("Claimed", created=0, job=7, token=TOKEN, level="fake"))
    )
    assert entry.pop("pid") > 0
    assert entry == {
        "time": "1970-01-01T00:00:00.000+00:00",
        "level": "error",
        "logger": "evalsite",
        "message": "Claimed",
        "job": 7,
    }


@pytest.mark.parametrize("formatter", FORMATS)
def test_text_cannot_pose_as_another_entry(formatter):
    line = formatter.format(record("a\nb\r\x1b[2J\u2028", name="x", campaign="c\nd"))
    assert line.isprintable()


@pytest.mark.parametrize("name", ["COUNTERPROOF_LOG_FORMAT", "COUNTERPROOF_LOG_LEVEL"])
def test_an_unknown_choice_is_refused(name):
    with pytest.raises(InputError, match=f"{name} is 'loud'"):
        logs.settings_from({name: "loud"})
