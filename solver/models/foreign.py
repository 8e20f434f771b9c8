"""Models in other frameworks' formats. They are recognised and never loaded, since loading one can run code."""

from collections.abc import Collection
from pathlib import PurePosixPath

from solver.errors import InputError
from solver.models.errors import PLACE

_EXPORT = (
    "    example = torch.zeros(1, 3, 224, 224)  # the shape of one input\n"
    '    torch.onnx.export({}, (example,), "model.onnx", external_data=False{})'
)
_TORCH = (
    "    model = MyNetwork()  # your own class\n"
    '    model.load_state_dict(torch.load("model.pt", weights_only=True))\n'
    + _EXPORT.format("model.eval()", "")
)
_SKLEARN = (
    '    model = joblib.load("model.pkl")\n'
    '    exported = skl2onnx.to_onnx(model, X[:1].astype("float32"))  # X is the training data\n'
    '    onnx.save(exported, "model.onnx")'
)
_ADVICE = {
    "a PyTorch checkpoint": _TORCH,
    "a TorchScript file": '    model = torch.jit.load("model.pt")\n'
    + _EXPORT.format("model.eval()", ", dynamo=False"),
    "a program saved by torch.export": '    program = torch.export.load("model.pt2")\n'
    '    torch.onnx.export(program, (), "model.onnx", external_data=False)',
    "a safetensors file, which holds weights but no network": "    model = MyNetwork()  # your own class\n"
    '    model.load_state_dict(safetensors.torch.load_file("model.safetensors"))\n'
    + _EXPORT.format("model.eval()", "")
    + "\nFor a Hugging Face model, give the whole folder instead, or a zip of it.",
    "a pickled scikit-learn model": _SKLEARN,
    "a pickle": f"    # from PyTorch\n{_TORCH}\n    # from scikit-learn\n{_SKLEARN}",
    "a Keras model": '    keras.models.load_model("model.keras").export("saved_model")  # or "model.h5"\n'
    "and then, in a shell:\n"
    "    python -m tf2onnx.convert --saved-model saved_model --output model.onnx",
    "a TensorFlow SavedModel": "    python -m tf2onnx.convert --saved-model saved_model --output model.onnx",
    "a TensorFlow Lite model": "    python -m tf2onnx.convert --tflite model.tflite --output model.onnx",
}
TORCH, SCRIPT, PROGRAM, SAFETENSORS, SKLEARN, PICKLE, KERAS, SAVED_MODEL, LITE = _ADVICE

_BY_SUFFIX = {
    **dict.fromkeys((".pt", ".pth", ".ckpt"), TORCH),
    **dict.fromkeys((".pkl", ".pickle"), PICKLE),
    **dict.fromkeys((".h5", ".hdf5", ".keras"), KERAS),
    ".joblib": SKLEARN,
    ".pb": SAVED_MODEL,
    ".pt2": PROGRAM,
    ".safetensors": SAFETENSORS,
    ".tflite": LITE,
}
# The first that is present decides: a TorchScript file has a data.pkl too.
_BY_MEMBER = {
    "archive_format": PROGRAM,
    "serialized_exported_program.json": PROGRAM,
    "constants.pkl": SCRIPT,
    "data.pkl": TORCH,
    "model.weights.h5": KERAS,
    "saved_model.pb": SAVED_MODEL,
}
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
START_LENGTH = 4096


def refuse_by_start(start: bytes, name: str) -> None:
    if start.startswith(_PICKLES):
        raise _refusal(name, SKLEARN if b"sklearn" in start else TORCH if b"torch" in start else PICKLE)
    if start.startswith(b"\x89HDF"):
        raise _refusal(name, KERAS)
    if start[4:8] == b"TFL3":
        raise _refusal(name, LITE)
    if start[4:10] == b'\0\0\0\0{"':
        raise _refusal(name, SAFETENSORS)
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{name} is only a Git LFS pointer. Fetch the model with git lfs pull.", PLACE)


def refuse_by_members(members: Collection[str], name: str) -> None:
    """For a zip or a folder."""
    present = {PurePosixPath(member).name for member in members}
    for member, kind in _BY_MEMBER.items():
        if member in present:
            raise _refusal(name, kind)


def refuse_by_suffix(name: str) -> None:
    """For a file whose content has told nothing."""
    for suffix in PurePosixPath(name.lower()).suffixes[::-1][:2]:  # joblib also writes model.pkl.gz
        if suffix in _BY_SUFFIX:
            raise _refusal(name, _BY_SUFFIX[suffix])


def _refusal(name: str, kind: str) -> InputError:
    return InputError(f"{name} is {kind}, and is not loaded. Export it to ONNX:\n{_ADVICE[kind]}", PLACE)
