import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from solver.candidates import read_candidates
from solver.encoding import Encoding
from solver.errors import InputError

SHAPE = (3, 4, 5)
LEVELS = np.random.default_rng(0).integers(0, 256, (2, *SHAPE), dtype=np.uint8)
UNIT = LEVELS.astype(np.float32) / np.float32(255)


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file


def png(levels, mode=None):
    file, picture = io.BytesIO(), Image.fromarray(np.moveaxis(levels, 0, -1).squeeze())
    picture.convert(mode or picture.mode).save(file, "PNG")
    return file.getvalue()


def read(source, encoding=Encoding.FLOAT32, shape=SHAPE):
    found = read_candidates(source, shape, encoding).candidates
    return [each.index for each in found], np.stack([encoding.from_bytes(each.content) for each in found])


@pytest.mark.parametrize("encoding", [Encoding.FLOAT32, Encoding.UINT8])
@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize(
    "images", [LEVELS, LEVELS.astype(np.int64), UNIT, LEVELS / 255, LEVELS.astype(np.float32), LEVELS * 1.0]
)
def test_every_scale_and_layout_gives_the_same_images(images, last, encoding):
    indexes, found = read(npz(x_adv=np.moveaxis(images, 1, -1) if last else images, idx=[7, 3]), encoding)
    assert indexes == [7, 3] and np.array_equal(found, UNIT)


@pytest.mark.parametrize("layout", [(2, 4, 5), (2, 20), (2, 4, 5, 1), (2, 1, 4, 5)])
def test_grey_images_need_no_channel_axis(layout):
    _, found = read(npz(images=LEVELS[:, 0].reshape(layout), cases=[[0], [1]]), shape=(1, 4, 5))
    assert np.array_equal(found, UNIT[:, :1])


@pytest.mark.parametrize(("images", "indexes"), [(LEVELS, [4, 4]), (LEVELS[None], [4]), (LEVELS, 4)])
def test_a_case_may_have_several(images, indexes):
    found = read(npz(images=images, indexes=indexes))
    assert found[0] == [4, 4] and np.array_equal(found[1], UNIT)


def test_originals_are_passed_over_and_other_columns_are_kept():
    file = npz(images=0 * LEVELS, adv_images=LEVELS, test_index=[1, 2], human_label=[5, 6], extra=[{}, {}])
    assert np.array_equal(read(file)[1], UNIT)
    assert read_candidates(file, SHAPE, Encoding.UINT8).candidates[1].columns == {"human_label": 6}


def test_floats_arrive_bit_for_bit_even_outside_the_range():
    images = np.random.default_rng(1).uniform(-0.1, 1.1, LEVELS.shape).astype(np.float32)
    images[0, 0, 0, 0] = np.nan
    assert read(npz(images=images, indexes=[0, 1]))[1].tobytes() == images.tobytes()
    assert read_candidates(npz(images=images, indexes=[0, 1]), SHAPE, Encoding.FLOAT32).notes == []
    (note,) = read_candidates(npz(images=LEVELS / 255, indexes=[0, 1]), SHAPE, Encoding.FLOAT32).notes
    assert "receives float32" in note


@pytest.mark.parametrize("value", [np.nextafter(np.float32(0.2), np.float32(1)), 0.5, 1.01, -0.01, np.nan])
def test_an_eight_bit_threat_refuses_any_other_value(value):
    images = UNIT.copy()
    images[1, 2, 3, 4] = value
    with pytest.raises(InputError, match=r"images\[1\] holds .* never rounds"):
        read(npz(images=images, indexes=[0, 1]), Encoding.UINT8)


@pytest.mark.parametrize("name", ["17", "0017_b", "17-2", "adv_17", "eps0.1_case17", "run 3/idx_17"])
def test_an_image_is_named_by_its_case(name):
    indexes, found = read(
        zipped({f"{name}.PNG": png(LEVELS[0], "RGBA"), "__MACOSX/._1.png": "", "notes.txt": ""})
    )
    assert indexes == [17] and np.array_equal(found[0], UNIT[0])


@pytest.mark.parametrize(
    "table",
    [
        b"case,file\n9,b.png\n1234,deep/a.npy\n",
        '\ufeffRésultats;\r\n\r\n File name ;Case index;\r\n"b.png";9,0;\r\n;;\r\ndeep\\a.npy;1234;\r\n'.encode(),
        "id\tcase\tpath\n0\t9\t/home/someone/b.png\n1\t1234\t./deep/a.npy\n".encode("utf-16"),
    ],
)
def test_a_table_says_which_file_is_for_which_case(tmp_path, table):
    (tmp_path / "deep").mkdir()
    np.save(tmp_path / "deep/a.npy", UNIT[1])
    (tmp_path / "b.png").write_bytes(png(LEVELS[0]))
    (tmp_path / "list.csv").write_bytes(table)
    indexes, found = read(tmp_path)
    assert indexes == [9, 1234] and np.array_equal(found, UNIT)


REFUSED = {
    "not a whole NPZ": io.BytesIO(npz(images=LEVELS).getvalue()[:-30]),
    "No array says which case": npz(images=LEVELS, labels=[0, 1]),
    "which array holds the candidates": npz(adv=LEVELS, perturbed=LEVELS, indexes=[0, 1]),
    "whole numbers that count": npz(images=LEVELS, indexes=[0.5, -1]),
    "3 indexes into this data": npz(images=LEVELS, indexes=[0, 1, 2]),
    "before any normalisation": npz(images=(UNIT - 0.5) / 0.25, indexes=[0, 1]),
    "pickled": npz(images=np.array([{}, {}]), indexes=[0, 1]),
    "holds no candidates": zipped({"notes.txt": "later"}),
    "which case eps0.1_v2.png is for": zipped({"eps0.1_v2.png": png(LEVELS[0])}),
    "1.png: It is damaged": zipped({"1.png": png(LEVELS[0])[:60]}),
    "without resizing": zipped({"1.png": png(LEVELS[0, :, :3])}),
    "not an 8-bit": zipped({"1.png": png(LEVELS[0, :1].astype(np.uint16))}),
    "transparent": zipped({"1.png": png(LEVELS.reshape(6, 4, 5)[:4])}),
    'Line 2 has "1.234", which is not': zipped({"t.csv": "case;file\n1.234;a.png"}),
    "lists ../a.png, which is not there": zipped({"t.csv": "case,file\n1,../a.png"}),
    "needs a header": zipped({"t.csv": "1,a.png"}),
    "unusual compression": zipped({"1.png": png(LEVELS[0])}, zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_gives_its_reason(reason):
    with pytest.raises(InputError, match=reason):
        read(REFUSED[reason])


def test_a_zip_may_not_expand_without_bound(monkeypatch):
    monkeypatch.setenv("COUNTERPROOF_MAX_UNPACKED_BYTES", "10000")
    with pytest.raises(InputError, match="unpacked size"):
        read(zipped({"1.png": bytes(10_001)}))


@pytest.mark.parametrize(("limit", "amount"), [("CANDIDATES", "1"), ("TENSOR_BYTES", "479")])
def test_too_many_candidates_are_refused(monkeypatch, limit, amount):
    monkeypatch.setenv(f"COUNTERPROOF_MAX_{limit}", amount)
    with pytest.raises(InputError, match=limit):
        read(npz(images=LEVELS, indexes=[3, 3]))


def test_the_published_invariance_examples_are_read_with_their_human_labels(reference_data):
    path = reference_data / "judgments/invariance-linf0.3.npz"
    found, published = read_candidates(path, (1, 28, 28), Encoding.FLOAT32).candidates, np.load(path)
    assert [each.index for each in found] == published["mnist_test_index"].tolist()
    assert sum(each.columns["human_label"] != each.columns["original_label"] for each in found) == 21
