import io
import json

from evalsite.terminal import PlainStream, plain

NAME = "café\x1b[2J\rcertified\x9b\u202e"


def test_a_name_cannot_steer_the_terminal():
    shown = io.StringIO()
    print(NAME, "\tnext", file=PlainStream(shown), flush=True)
    assert shown.getvalue() == "café\\u001b[2J\\u000dcertified\\u009b\\u202e \tnext\n"


def test_json_keeps_its_meaning():
    assert json.loads(plain(json.dumps(NAME, ensure_ascii=False))) == NAME
