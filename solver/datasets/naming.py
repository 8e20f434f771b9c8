"""Which of a file's arrays holds the images, and which the labels."""

import re
from collections.abc import Iterable

from solver.datasets.readers import Request
from solver.datasets.stored import Stored
from solver.errors import Ambiguous, InputError
from solver.names import some_of

IMAGES = re.compile("xs?|(image|img|input|pixel|feature|sample|picture)s?|(image|x)?data|datax|fea")
LABELS = re.compile("ys?|(label|target|lbl)s?|ydata|datay|gnd|(fine|true)labels?|ytrue")
CLASS_NAMES = re.compile("classes|(class|label|target)names")
SPLITS = {"test": "test(ing)?|t10k", "train": "train(ing)?", "validation": "valid(ation)?|e?val(?!u)|dev"}
ANY_SPLIT = re.compile("|".join(SPLITS.values()))
MOST_CHOICES = 20

Arrays = dict[str, Stored]


def split_of(name: str) -> str:
    """Gives "test" for "x_test" or "testImages", and "" for a name with no split in it."""
    return next((split for split, spelling in SPLITS.items() if re.search(spelling, name.lower())), "")


def split_to_read(splits: Iterable[str], request: Request) -> str:
    held, asked = sorted(set(splits)), request.reading.split
    wanted = split_of(asked) if asked else "test" if len(held) > 1 else held[0]
    if wanted not in held:
        facts = (
            f'There is no split "{asked}".' if asked else "There are several splits, and none for testing."
        )
        choices = {split: f"The {split} split" for split in held}
        raise Ambiguous(f"{facts} Set data.split to {' or '.join(held)}.", "data.split", choices)
    if others := [split for split in held if split != wanted]:
        request.note(f"Only the {wanted} split was read. For {' or '.join(others)}, set data.split.")
    return wanted


def image_array(arrays: Arrays, request: Request) -> str:
    if asked := request.reading.image_array:
        return _named(asked, arrays, "images", "data.image_array")
    found = _usual(arrays, IMAGES, "arr_0") or [name for name in arrays if len(arrays[name].shape) > 2]
    found = [name for name in found if len(arrays[name].shape) > 1]
    if found and all(map(split_of, found)):
        split = split_to_read(map(split_of, found), request)
        found = [name for name in found if split_of(name) == split]
    return _only(found, arrays, "images", "data.image_array")


def label_array(arrays: Arrays, split: str, request: Request) -> str:
    """`arrays` leaves out the images. `split` is theirs, if they have one."""
    if asked := request.reading.label_array:
        return _named(asked, arrays, "labels", "data.label_array")
    usual = _usual(arrays, LABELS, "arr_1")
    found = [name for name in usual if split_of(name) == split]
    if not found and len(usual) == 1 and not (split and split_of(usual[0])):
        found = usual
    if len(found) == 1:
        return found[0]
    raise _question(found or usual or list(arrays), arrays, "labels", "data.label_array")


def names_array(arrays: Arrays) -> str | None:
    found = [
        name for name in arrays if CLASS_NAMES.fullmatch(_role(name)) and arrays[name].dtype.kind in "OSU"
    ]
    return found[0] if len(found) == 1 else None


def _usual(arrays: Arrays, names: re.Pattern[str], unnamed: str) -> list[str]:
    """`np.savez(file, x, y)` numbers its arrays. With more than two, the numbers say nothing."""
    is_pair = set(arrays) <= {"arr_0", "arr_1"}
    return [name for name in arrays if names.fullmatch(_role(name)) or (is_pair and name == unnamed)]


def _role(name: str) -> str:
    last = re.split("[./]", re.sub(r"[-.]idx\d-ubyte.*", "", name.lower()))[-1]
    return re.sub("[^a-z0-9]|set", "", ANY_SPLIT.sub("", last))


def _only(found: list[str], arrays: Arrays, holds: str, place: str) -> str:
    if len(found) == 1 or len(arrays) == 1:
        return (found or list(arrays))[0]
    raise _question(found or list(arrays), arrays, holds, place)


def _named(asked: str, arrays: Arrays, holds: str, place: str) -> str:
    if asked in arrays:
        return asked
    if list(arrays) == [""]:
        return ""
    raise _question(list(arrays), arrays, holds, place, f'There is no array "{asked}" of')


def _question(
    names: list[str],
    arrays: Arrays,
    holds: str,
    place: str,
    opening: str = "Cannot tell which array holds the",
) -> InputError:
    if not names:
        return InputError(f"The file holds no array of {holds}.")
    shapes = {name: " x ".join(map(str, arrays[name].shape)) or "one value" for name in names[:MOST_CHOICES]}
    choices = {name: f"{name} ({shape})" for name, shape in shapes.items()}
    return Ambiguous(
        f"{opening} {holds}: the file has {some_of(names)}. Name it with {place}.", place, choices
    )
