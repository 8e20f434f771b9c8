import json

from evalsite.campaigns.models import ThreatSpec

AWKWARD = {
    "zebra": [1e20, 1.0, -0.0, 5e-324, 2**70],
    "a": {"nul": "\x00", "spelt": "\\u0000", "far": "\U0001f9ea"},
    "role": "reader",
}


def test_json_comes_back_as_written_and_its_keys_can_be_searched(db):
    ThreatSpec.objects.create(sha256="one", parameters=AWKWARD)
    ThreatSpec.objects.create(sha256="two", parameters={"role": "auditor", "a": {"count": 3}})
    assert json.dumps(ThreatSpec.objects.get(parameters__role="reader").parameters) == json.dumps(AWKWARD)
    assert ThreatSpec.objects.get(parameters__a__count=3).sha256 == "two"
    assert ThreatSpec.objects.get(parameters__role__in=["auditor", "other"]).sha256 == "two"
