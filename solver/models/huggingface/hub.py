"""Fetching a model's settings, tokenizer and safetensors, and nothing else, from the hub."""

import re
from pathlib import Path

from solver.errors import InputError
from solver.models.errors import PLACE, first_line
from solver.models.huggingface.archive import CONFIG, PREPROCESSOR, TOKENIZER_FILES

PREFIX = "hf:"
REFERENCE = re.compile(r"hf:(?P<repository>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>\w[\w.-]*))?", re.ASCII)
WANTED = [CONFIG, PREPROCESSOR, *sorted(TOKENIZER_FILES), "model.safetensors", "model-*-of-*.safetensors"]
NOT_INSTALLED = "Hugging Face models need an extra. Install it with: pip install 'counterproof[hf]'"


def download(reference: str) -> Path:
    """The folder in the hub's cache."""
    match = REFERENCE.fullmatch(reference)
    if match is None:
        raise InputError(f'Write "{reference}" as "hf:owner/name" or "hf:owner/name@revision".', PLACE)
    try:
        from huggingface_hub import snapshot_download
    except ImportError:
        raise InputError(NOT_INSTALLED, PLACE) from None
    try:
        return Path(snapshot_download(match["repository"], revision=match["revision"], allow_patterns=WANTED))
    except Exception as error:  # the hub's, HTTP's and the disk's errors share no base class
        fix = "Check the name and the connection, or download the model and give its folder."
        raise InputError(
            f"Cannot fetch {reference}: {first_line(error).rstrip('.')}. {fix}", PLACE
        ) from error
