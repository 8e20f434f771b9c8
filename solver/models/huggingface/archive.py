"""The files that make up a model, and the one zip that always stands for them."""

import io
import re
import zipfile
from pathlib import Path, PurePosixPath

from solver.archives import Archive, open_archive, plain_entry
from solver.errors import InputError
from solver.files import read_file
from solver.models.errors import PLACE

CONFIG, PREPROCESSOR = "config.json", "preprocessor_config.json"
VOCABULARIES = {
    *("tokenizer.json", "vocab.txt", "vocab.json"),
    *("spiece.model", "spm.model", "sentencepiece.bpe.model", "tokenizer.model"),
}
TOKENIZER_SETTINGS = {"tokenizer_config.json", "special_tokens_map.json"}
TOKENIZER_FILES = {*VOCABULARIES, *TOKENIZER_SETTINGS, "added_tokens.json", "merges.txt", "bpe.codes"}
WHOLE = "model.safetensors"
WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
MAGIC = b"PK\x03\x04"

Files = dict[str, bytes]


def from_folder(folder: Path, name: str) -> Files:
    """Links are followed, since the Hub's cache consists of them."""
    needed = _needed([path.name for path in folder.iterdir()], name)
    return {file: read_file(folder / file, PLACE) for file in needed}


def from_zip(content: bytes, name: str) -> Files:
    with open_archive(content, PLACE) as archive:
        members = _members(archive)
        needed = _needed(list(members), name)
        contents = archive.read_all(members[file] for file in needed)
    return {file: contents[members[file]] for file in needed}


def to_zip(files: Files) -> bytes:
    """The same files give the same bytes on any machine and any day."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in sorted(files):
            archive.writestr(plain_entry(file, len(files[file])), files[file])
    return buffer.getvalue()


def _members(archive: Archive) -> dict[str, str]:
    """The files beside the outermost config.json, since a training run keeps its checkpoints further in."""
    paths = list(map(PurePosixPath, archive.names))
    folders = [path.parent for path in paths if path.name == CONFIG]
    home = min(folders, key=lambda folder: len(folder.parts), default=None)
    return {path.name: str(path) for path in paths if path.parent == home}


def _needed(present: list[str], name: str) -> list[str]:
    fix = "Save a classifier and its image processor or tokenizer to one folder, with save_pretrained."
    if CONFIG not in present:
        raise InputError(f"{name} has no {CONFIG}. {fix}", PLACE)
    if PREPROCESSOR not in present and VOCABULARIES.isdisjoint(present):
        raise InputError(f"{name} has no {PREPROCESSOR} and no tokenizer. {fix}", PLACE)
    reading = [PREPROCESSOR] if PREPROCESSOR in present else sorted(TOKENIZER_FILES.intersection(present))
    weights = [WHOLE] if WHOLE in present else list(filter(WEIGHTS.fullmatch, present))
    if not weights:
        fix = "Other formats can run code when loaded. Save it again with a current save_pretrained."
        raise InputError(f"{name} has no {WHOLE}. {fix}", PLACE)
    return [CONFIG, *reading, *weights]
