"""A masked language model, asked which whole words fit a gap."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from solver.errors import InputError
from solver.models.huggingface import archive, building
from solver.models.huggingface.text_network import MASKED, TextNetwork, text_network

CONTEXT = 2000
"""Characters on each side of the gap."""


@dataclass(frozen=True)
class MaskedModel:
    network: TextNetwork
    revision: str

    def fillers(self, before: str, after: str, count: int) -> list[tuple[str, float]]:
        """The likeliest words between two pieces of text, with their logits."""
        logits = self._logits(before[-CONTEXT:], after[:CONTEXT])
        ranked = (
            (self._word(int(token)), float(logits[token])) for token in np.argsort(-logits, kind="stable")
        )
        return list(islice(((word, logit) for word, logit in ranked if word), count))

    def _logits(self, before: str, after: str) -> np.ndarray:
        tokenizer = self.network.tokenizer
        while (limit := self.network.limit) and self.network.length(
            before + tokenizer.mask_token + after
        ) > limit:
            before, after = before[len(before) // 4 + 1 :], after[: len(after) * 3 // 4]
        encoded = self.network.encoded(before + tokenizer.mask_token + after)
        masks = np.flatnonzero(encoded["input_ids"][0].numpy() == tokenizer.mask_token_id)
        # A text may itself spell out the mask.
        gap = masks[before.count(tokenizer.mask_token)]
        with building.on_one_thread():
            return self.network.module(**encoded, return_dict=True).logits[0, gap, : len(tokenizer)].numpy()

    def _word(self, token: int) -> str:
        """Empty for punctuation, marks and the tails of words. Only a word's start is decoded with a space."""
        tokenizer = self.network.tokenizer
        decoded = tokenizer.decode([tokenizer.mask_token_id, token]).removeprefix(tokenizer.mask_token)
        return decoded.strip() if decoded.startswith(" ") and decoded.strip().isalpha() else ""


def load_masked(folder: Path, reference: str) -> MaskedModel:
    """The hub's cache names each folder after its commit."""
    network = text_network(archive.from_folder(folder, reference), MASKED, reference)
    if network.tokenizer.mask_token is None:
        raise InputError(f"The tokenizer of {reference} has no mask. Choose a masked language model.")
    return MaskedModel(network, folder.name)
