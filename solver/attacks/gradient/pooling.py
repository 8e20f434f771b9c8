"""From draws to answers, smoothly, in the way that the system itself combines them."""

import math

from torch import Tensor

from solver.system.aggregation import Aggregation

VOTE_SOFTNESS = 0.5
"""A vote's temperature, as a share of how much the logits vary from draw to draw."""


def pooled(logits: Tensor, aggregation: Aggregation | None) -> Tensor:
    """[R, answers, classes] from [R, draws, classes]. Without aggregation each draw is an answer."""
    if aggregation is None or logits.shape[1] == 1:
        return logits
    if aggregation.kind == "mean_logits":
        return logits.mean(dim=1, keepdim=True)
    if aggregation.kind == "mean":
        return _log_mean_probability(logits)
    temperature = _temperature(logits.detach())
    return temperature * _log_mean_probability(logits / temperature)


def _log_mean_probability(logits: Tensor) -> Tensor:
    return logits.log_softmax(dim=2).logsumexp(dim=1, keepdim=True) - math.log(logits.shape[1])


def _temperature(logits: Tensor) -> Tensor:
    centred = logits - logits.mean(dim=2, keepdim=True)
    variation = centred.std(dim=1, keepdim=True).mean(dim=2, keepdim=True)
    return VOTE_SOFTNESS * variation + 1e-4 * centred.abs().amax(dim=(1, 2), keepdim=True) + 1e-12
