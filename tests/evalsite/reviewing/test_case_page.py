import base64
import io
import re

import numpy as np
from django.db.models import QuerySet
from PIL import Image

from evalsite.artifacts import store
from evalsite.campaigns.inputs import library
from evalsite.campaigns.models import Attempt
from evalsite.campaigns.showing import pictures
from solver import measuring
from solver.cost import Meter
from solver.evidence import Case
from solver.streams import Purpose
from solver.system import System
from tests.evalsite.pages.looking import url, words


def test_the_last_stage_shows_what_the_model_got_on_that_draw(noisy, auditor):
    case, model, fed = noisy.cases.get(), library.open_model(noisy.model_file), []

    class Watched:
        def outputs(self, images):
            fed.extend(images)
            return model.outputs(images)

    system, subject = System(Watched(), noisy.protocol.system.stages), Case(0, 0, pictures.original_of(case))
    measuring.answers(system, subject, pictures.image_of(case.chosen), 0, Purpose.CANDIDATE, 60, Meter())
    page = auditor.get(url("case", noisy, 0), {"draw": 3})
    shown = re.search(r'alt="Artifact after stage 2" src="data:image/png;base64,([^"]+)"', page.text)[1]
    assert np.array_equal(Image.open(io.BytesIO(base64.b64decode(shown))), np.round(255 * fed[2][0]))
    assert "This is draw 3" in words(page) and "Rejection score" in words(page) and "Accepted" in words(page)


def test_a_proof_is_downloadable_or_else_solver_attested(finished, auditor):
    proof = finished.cases.get(index=0).attempts.get(outcome="proved")
    path = url("certificate", finished, proof.pk)
    assert auditor.get(path).content == store.read(proof.certificate_id)
    assert [each.source for each in auditor.user.unblindings.all()] == [proof.case.source]
    assert path in auditor.get(url("case", finished, 0)).text
    QuerySet(Attempt).filter(pk=proof.pk).update(certificate=None, solver_attested=True)
    assert "Solver-attested" in words(auditor.get(url("case", finished, 0)))
    assert auditor.get(path).status_code == 404


def test_any_saved_candidate_shows_its_parameters(rotated, auditor):
    for candidate in rotated.cases.get(index=0).candidates.all():
        page = words(auditor.get(url("case", rotated, 0), {"candidate": candidate.pk}))
        assert f"rotate degrees {candidate.parameters[0]['degrees']}" in page
