"""Matrix products and attention."""

import functools
import math

import torch
from torch import Tensor

from solver.models.graph import Graph, Node
from solver.models.operators.building import Builder, Operation, plain


def _gemm(graph: Graph, node: Node) -> Operation:
    settings = node.attributes
    alpha, beta = settings.get("alpha", 1.0), settings.get("beta", 1.0)

    def gemm(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
        product = (left.T if settings.get("transA") else left) @ (
            right.T if settings.get("transB") else right
        )
        product = product if alpha == 1 else alpha * product
        return product if bias is None else product + beta * bias

    return gemm


def _einsum(graph: Graph, node: Node) -> Operation:
    return functools.partial(torch.einsum, node.attributes["equation"])


def _attention(graph: Graph, node: Node) -> Operation:
    settings = node.attributes
    if any(node.inputs[4:]) or settings.get("softcap"):
        raise NotImplementedError("a cache or a soft cap")

    def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None, *_: None) -> Tensor:
        queries = _by_head(query, settings.get("q_num_heads", 1))
        keys, values = (_by_head(each, settings.get("kv_num_heads", 1)) for each in (key, value))
        keys, values = (
            each.repeat_interleave(queries.shape[1] // each.shape[1], 1) for each in (keys, values)
        )
        affinity = _masked(queries @ keys.mT * settings.get("scale", queries.shape[-1] ** -0.5), mask)
        if settings.get("is_causal"):
            affinity = _masked(affinity, query.new_ones(affinity.shape[-2:]).tril() > 0)
        result = affinity.softmax(-1) @ values
        return result if query.ndim == 4 else result.transpose(1, 2).flatten(2)

    return attend


def _by_head(values: Tensor, heads: int) -> Tensor:
    return values if values.ndim == 4 else values.unflatten(-1, (heads, -1)).transpose(1, 2)


def _masked(affinity: Tensor, mask: Tensor | None) -> Tensor:
    if mask is None:
        return affinity
    return torch.where(mask, affinity, -math.inf) if mask.dtype == torch.bool else affinity + mask


BUILDERS: dict[str, Builder] = {
    "Attention": _attention,
    "Einsum": _einsum,
    "Gemm": _gemm,
    "MatMul": plain(torch.matmul),
}
