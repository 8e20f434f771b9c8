"""One small data set, and savers for it that follow each format's description or use its own library."""

import gzip
import io
import json
import struct
from collections.abc import Callable
from dataclasses import dataclass, field

import h5py
import numpy as np
from scipy.io import savemat

from solver.datasets import load_dataset
from tests.support.pictures import SAVERS, zipped

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 3, 6, 5), dtype=np.uint8)
GREY = PIXELS[:, :1].copy()
LABELS = np.arange(24) * 7 % 11
NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "zwölf")


@dataclass(frozen=True)
class Saved:
    inputs: bytes
    labels: bytes | None = None
    keys: dict = field(default_factory=dict)
    """The answers to the questions that this form must raise."""

    def load(self, **more):
        return load_dataset(self.inputs, self.labels, **(self.keys | more))


@dataclass(frozen=True)
class Form:
    save: Callable[[np.ndarray, np.ndarray], Saved]
    """From uint8 [N, C, H, W] and class indexes. A form with named labels uses NAMES."""
    is_grey: bool = False


def idx(array):
    code = {"u1": 8, "i4": 12, "f4": 13}[array.dtype.str[1:]]
    header = struct.pack(f">BBBB{array.ndim}I", 0, 0, code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def _written(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def npy(array):
    return _written(np.save, array)


def npz(*arrays, **named):
    return _written(np.savez_compressed, *arrays, **named)


def mat(compressed=True, **variables):
    return _written(savemat, variables, do_compression=compressed)


def hdf5(**arrays):
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.update(arrays)
    return buffer.getvalue()


def mat73(**variables):
    """HDF5 behind MATLAB's header, with the axes reversed. A list of strings becomes a cell array."""
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if isinstance(value, list):
                cells = [_characters(file, f"#refs#/{at}", text).ref for at, text in enumerate(value)]
                file.create_dataset(name, data=[cells], dtype=h5py.ref_dtype).attrs["MATLAB_class"] = b"cell"
            else:
                file.create_dataset(name, data=value.T, compression="gzip")
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" + buffer.getvalue()[128:]


def _characters(file, name, text):
    dataset = file.create_dataset(name, data=np.array([[ord(each)] for each in text], np.uint16))
    dataset.attrs["MATLAB_class"] = b"char"
    return dataset


def cifar(pixels, *labels):
    return np.column_stack([*labels, pixels.reshape(len(pixels), -1)]).astype(np.uint8).tobytes()


def table(rows, header=None, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in [*([header] if header else []), *rows])


def flat(pixels):
    return pixels.reshape(len(pixels), -1)


def last(pixels):
    return pixels.transpose(0, 2, 3, 1)


def named(labels):
    return np.array(NAMES)[labels]


def _shape(pixels, **keys):
    return {"image_shape": "x".join(map(str, pixels.shape[1:]))} | keys


def _headings(pixels):
    return [f"pixel{at}" for at in range(pixels[0].size)]


def _with_labels(write):
    return Form(lambda x, y: Saved(npy(x), write(y)))


def _as(convert):
    return Form(lambda x, y: Saved(npz(images=convert(x), labels=y)))


def _rows(write, **keys):
    return Form(lambda x, y: Saved(write(x, y), keys=_shape(x, **keys)), is_grey=True)


def _kaggle(x, y, **style):
    return table(np.column_stack([y, flat(x)]), ["label", *_headings(x)], **style)


def _sorted_as_text(x, y):
    header = ["label", *_headings(x), "id"]
    order = np.argsort(header)[::-1]
    return table(
        np.column_stack([y, flat(x), np.arange(len(y))])[:, order], [header[at] for at in order]
    ).encode()


def _decimal_commas(x, y):
    rows = [
        [*(f"{value:.6f}" for value in row), label]
        for row, label in zip(flat(x) / 255, named(y), strict=True)
    ]
    return table(rows, [*_headings(x), "Class"], ";", "\r\n").replace(".", ",").encode("cp1252")


def _from_pandas(x, y):
    return table(np.column_stack([np.arange(len(y)), flat(x), y]), ["", *range(x[0].size), "target"]).encode()


def _shuffled_table(y):
    order = np.random.default_rng(0).permutation(len(y))
    return table(zip(order, y[order], strict=True), ["id", "label"]).encode()


def _mnist_folder(x, y):
    files = {
        "t10k-images-idx3": x[:, 0],
        "t10k-labels-idx1": y,
        "train-images-idx3": x[::-1, 0],
        "train-labels-idx1": y[::-1],
    }
    return zipped(
        {f"raw/{name}-ubyte.gz": gzip.compress(idx(each.astype("u1"))) for name, each in files.items()}
    )


FROM_1 = {"numbering": "from_1"}
FORMS = {
    "idx": Form(lambda x, y: Saved(idx(x[:, 0]), idx(y.astype("u1"))), is_grey=True),
    "idx gzipped": Form(lambda x, y: Saved(gzip.compress(idx(x)), gzip.compress(idx(y.astype("i4"))))),
    "idx of floats": Form(lambda x, y: Saved(idx(x.astype("f4") / 255), npy(y))),
    "idx files in a zip": Form(lambda x, y: Saved(_mnist_folder(x, y)), is_grey=True),
    "npz": _as(lambda x: x),
    "npz unnamed": Form(lambda x, y: Saved(npz(last(x), y[:, None].astype(float)))),
    "npz from keras": Form(lambda x, y: Saved(npz(x_train=x[::-1], y_train=y[::-1], x_test=x, y_test=y))),
    "npz with odd names": Form(lambda x, y: Saved(npz(a=x, b=y[::-1], c=y), keys={"label_array": "c"})),
    "npz with class names": Form(lambda x, y: Saved(npz(X=x, y=10 - y, classes=NAMES[::-1]))),
    "npz with bytes": Form(lambda x, y: Saved(npz(data=x, target=np.char.encode(named(y))))),
    "float64": _as(lambda x: x / 255),
    "float32 by product": _as(lambda x: last(x) * np.float32(1 / 255)),
    "float16": _as(lambda x: (x / 255).astype("f2")),
    "floats to 255": _as(lambda x: x.astype(">f4")),
    "int64": _as(lambda x: x.astype(int)),
    "16 bits": _as(lambda x: (x.astype(int) * 257).astype(">u2")),
    "fortran order": _as(np.asfortranarray),
    "opaque alpha": _as(lambda x: last(np.concatenate([x, np.full_like(x[:, :1], 255)], axis=1))),
    "no channel": Form(lambda x, y: Saved(npz(x=x[:, 0], y=y)), is_grey=True),
    "one channel last": Form(lambda x, y: Saved(npz(x=last(x), y=y)), is_grey=True),
    "planar rows": Form(lambda x, y: Saved(npz(x=flat(x), y=y), keys=_shape(x, channels="first"))),
    "interleaved rows": Form(lambda x, y: Saved(npz(x=flat(last(x)), y=y), keys=_shape(x, channels="last"))),
    "hdf5": Form(lambda x, y: Saved(hdf5(**{"test/images": last(x), "test/labels": named(y).tolist()}))),
    "one-hot": _with_labels(lambda y: npy(np.eye(11, dtype="f4")[y])),
    "named": _with_labels(lambda y: npy(named(y))),
    "list": _with_labels(lambda y: _written(np.savetxt, y)),
    "list of names": _with_labels(lambda y: "\r\n".join(named(y)).encode("utf-16")),
    "list on one line": _with_labels(lambda y: table([y], separator=" ").encode()),
    "list with decimal commas": _with_labels(lambda y: "".join(f"{each},0\n" for each in y).encode()),
    "json list": _with_labels(lambda y: json.dumps(y.tolist()).encode()),
    "table of labels": _with_labels(lambda y: table(enumerate(y * 1.0), ["Id", " Label "], ";").encode()),
    "numbered list": _with_labels(lambda y: table(enumerate(named(y), 1), separator="\t").encode()),
    "one-hot table": _with_labels(lambda y: table(np.eye(11, dtype=int)[y], NAMES).encode()),
    "one-hot list": _with_labels(lambda y: table(np.eye(11, dtype=int)[y]).encode()),
    "shuffled table": Form(lambda x, y: Saved(npy(x), _shuffled_table(y), {"label_order": "ids"})),
    "mat": Form(lambda x, y: Saved(mat(X=x.transpose(2, 3, 1, 0), y=y[:, None] + 1.0), keys=FROM_1)),
    "mat uncompressed": Form(lambda x, y: Saved(mat(False, images=last(x) / 255, labels=np.eye(11)[y].T))),
    "mat with cells": Form(
        lambda x, y: Saved(mat(XTest=x.transpose(2, 3, 1, 0), YTest=named(y).astype(object)))
    ),
    "mat structure": Form(
        lambda x, y: Saved(mat(set={"test": {"images": x[:, 0].transpose(1, 2, 0), "labels": named(y)}})),
        is_grey=True,
    ),
    "mat columns": _rows(lambda x, y: mat(data=flat(x.swapaxes(2, 3)).T, label=y), pixel_order="columns"),
    "mat 7.3": Form(lambda x, y: Saved(mat73(X=x.transpose(2, 3, 1, 0), y=y[None] + 1.0), keys=FROM_1)),
    "mat 7.3 with cells": Form(lambda x, y: Saved(mat73(images=last(x), labels=named(y).tolist()))),
    "csv": _rows(lambda x, y: _kaggle(x, y).encode()),
    "csv gzipped": _rows(lambda x, y: gzip.compress(_kaggle(x, y, end="\r").encode("utf-8-sig"))),
    "csv with a title": _rows(lambda x, y: f"Digits\n\n{_kaggle(x, y, separator=chr(9))}\n".encode("utf-16")),
    "csv from pandas": _rows(_from_pandas),
    "csv sorted as text": _rows(_sorted_as_text),
    "csv with decimal commas": _rows(_decimal_commas),
    "csv, label first": _rows(lambda x, y: table(np.column_stack([y, flat(x)])).encode()),
    "csv, label last": _rows(lambda x, y: table(np.column_stack([flat(x), y])).encode()),
    "csv, name first": _rows(lambda x, y: table(np.column_stack([named(y), flat(x)])).encode()),
    "savetxt": _rows(lambda x, y: _written(np.savetxt, np.column_stack([flat(x) / 255, y]))),
    "csv and labels": Form(lambda x, y: Saved(table(flat(x)).encode(), npy(y), _shape(x, channels="first"))),
}
FORMS |= {name: Form(lambda x, y, save=save: Saved(*save(x, y))) for name, save in SAVERS.items()}
