"""Losses that rise towards a failure. Logits are [..., classes], and the masks broadcast against them."""

import math

from torch import Tensor

from solver.attacks.aims import Loss

TINY = 1e-12


def loss_of(kind: Loss, logits: Tensor, is_safe: Tensor, is_sought: Tensor, is_aimed: bool) -> Tensor:
    if kind is Loss.CE:
        return cross_entropy(logits, is_safe, is_sought, is_aimed)
    gap = margin(logits, is_safe, is_sought)
    return gap / spread(logits, is_aimed) if kind is Loss.DLR else gap


def margin(logits: Tensor, is_safe: Tensor, is_sought: Tensor) -> Tensor:
    """Carlini and Wagner 2017."""
    return _only(logits, is_sought).amax(dim=-1) - _only(logits, is_safe).amax(dim=-1)


def cross_entropy(logits: Tensor, is_safe: Tensor, is_sought: Tensor, is_aimed: bool) -> Tensor:
    """Away from the safe classes, or towards the one rival."""
    log_probabilities = logits.log_softmax(dim=-1)
    if is_aimed:
        return _only(log_probabilities, is_sought).logsumexp(dim=-1)
    return -_only(log_probabilities, is_safe).logsumexp(dim=-1)


def spread(logits: Tensor, is_aimed: bool) -> Tensor | float:
    """The divisor of the DLR loss (Croce and Hein 2020). With too few classes, the loss is the plain margin."""
    needed = 4 if is_aimed else 3
    if logits.shape[-1] < needed:
        return 1.0
    top = logits.topk(needed, dim=-1).values
    return top[..., 0] - top[..., 2:].mean(dim=-1) + TINY


def _only(logits: Tensor, mask: Tensor) -> Tensor:
    return logits.masked_fill(~mask, -math.inf)
