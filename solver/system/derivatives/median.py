"""The median filter's derivative, and the box blur that can stand in for it."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from solver.system.medians import margins, medians, windows


def median(images: Tensor, size: int) -> Tensor:
    return _Median.apply(_padded(images, size), size)


def box_blur(images: Tensor, size: int) -> Tensor:
    return functional.avg_pool2d(_padded(images, size), size, stride=1)


def _padded(images: Tensor, size: int) -> Tensor:
    return functional.pad(images, margins(size) * 2, mode="replicate")


class _Median(torch.autograd.Function):
    """Values that tie for the median share its gradient, so a flat region favours no direction."""

    @staticmethod
    def forward(context: Any, padded: Tensor, size: int) -> Tensor:
        middle = torch.tensor(medians(padded.detach().cpu().numpy(), size), device=padded.device)
        context.save_for_backward(padded, middle)
        context.size = size
        return middle

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        padded, middle = context.saved_tensors
        sources, ties, is_median = windows(padded, context.size), torch.zeros_like(middle), middle.clone()
        for source in sources:
            ties += torch.eq(source, middle, out=is_median)
        share, spread = gradient / ties.clamp(min=1), torch.zeros_like(padded)
        for source, target in zip(sources, windows(spread, context.size), strict=True):
            target.addcmul_(torch.eq(source, middle, out=is_median), share)
        return spread, None
