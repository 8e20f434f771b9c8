import numpy as np
import pytest

from adjudication import studies
from adjudication.choices import UNUSABLE
from adjudication.design import Design
from adjudication.models import Medium
from tests.adjudication.reading import CLASSES, join, read, study_with
from tests.adjudication.test_routes import signed_in, take_turn


def text_study(readers, *texts, reads=1):
    study = studies.create_study(CLASSES, Design(reads=reads), medium=Medium.TEXT)
    for reader in readers:
        join(study, reader)
    for key, text in enumerate(texts):
        studies.add_item(
            study, key=str(key), source=text[:9].encode().hex(), stimulus=text, artifact_sha256=""
        )
    return study


def test_a_look_alike_changes_no_header(readers):
    seen = []
    for reader, text in zip(readers, ["a good film", "a g\u043e\U0001d428d film"], strict=False):
        client = signed_in(reader)
        response = client.get(take_turn(client, text_study([reader], text))["item"]["stimulusUrl"])
        assert response.json() == text
        seen.append({**response.headers, "Expires": ""})
    assert seen[0] == seen[1] and "no-store" in seen[0]["Cache-Control"]


def test_a_study_keeps_to_its_medium(db):
    for study, stimulus in [(text_study([]), np.zeros((1, 2, 2), np.uint8)), (study_with([], ""), "text")]:
        with pytest.raises(ValueError, match="medium"):
            studies.add_item(study, key="a", source="a", stimulus=stimulus, artifact_sha256="")


@pytest.mark.parametrize(
    ("answers", "resolution"),
    [
        ([UNUSABLE, UNUSABLE], UNUSABLE),
        ([UNUSABLE, None, UNUSABLE], UNUSABLE),
        ([UNUSABLE, None, 0], None),
        ([UNUSABLE, 0, 0], 0),
    ],
)
def test_unusable_is_an_answer_of_its_own(readers, answers, resolution):
    study = study_with(readers)
    assert [
        read(study, reader, answer).choice for reader, answer in zip(readers, answers, strict=False)
    ] == answers
    assert studies.resolutions(study, ["a"]) == {"a": resolution}
