import hashlib
import io

import numpy as np
from PIL import Image

from evalsite.campaigns.showing import pictures
from tests.evalsite.pages.looking import url
from tests.support import campaigns


def pixels(response):
    assert "private" in response["Cache-Control"]
    return np.asarray(Image.open(io.BytesIO(response.content)))


def test_the_pictures_are_the_exact_pixels(rotated, auditor):
    quarter_turn = rotated.cases.get(index=0).candidates.order_by("distance").last()
    across, down = (campaigns.bar(direction, 1)[0] for direction in (campaigns.ACROSS, campaigns.DOWN))
    assert np.array_equal(pixels(auditor.get(url("original", rotated, 0))), across)
    assert np.array_equal(pixels(auditor.get(url("picture", rotated, quarter_turn.pk))), down)
    difference = pixels(auditor.get(url("difference", rotated, quarter_turn.pk)))
    assert np.array_equal(difference.any(axis=2), across != down)


def test_the_download_is_the_stored_bytes(finished, auditor):
    witness = finished.cases.get(index=2).witness
    response = auditor.get(url("artifact", finished, witness.pk))
    assert hashlib.sha256(response.content).hexdigest() == witness.artifact_id
    assert response["Content-Disposition"] == f'attachment; filename="case-2-{witness.artifact_id[:12]}.npy"'


def test_ones_own_campaign_does_not_open_anothers_candidates(finished, outsider):
    own = campaigns.launch(outsider.user)
    for name in ("picture", "difference", "artifact"):
        assert outsider.get(url(name, own, finished.cases.get(index=2).witness_id)).status_code == 404


def test_the_stated_factor_is_the_one_applied():
    change = np.zeros((3, 2, 2))
    assert pictures.amplify(change).factor == 1
    change[:2, 0, 0] = -8 / 255, 4 / 255
    difference = pictures.amplify(change)
    assert (difference.factor, difference.changed_pixels) == (31, 1)
    assert np.allclose(difference.image[:, 0, 0], [248 / 255, 124 / 255, 0])
