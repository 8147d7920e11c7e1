"""Attention across stocks whose value is a single number, compiled for the CPU.

torch's fused kernel would pad each value to the keys' width. Here a tile of stocks stays in cache, and is the
innermost loop. In `attend`, which is quadratic, it holds keys and every query visits it. In `attend_to_summaries`,
which is linear, it holds queries and every summary visits it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from alphaloom.compute.compiled import fusing_kernel
from alphaloom.compute.threads import parallel_map
from alphaloom.types import Floats

KEY_WIDTH = 16  # fixed, so that a dot product unrolls
_TILE = 320  # stocks
_VECTORS = 64  # a loop over a multiple of this many stocks has no slow remainder
_STOCKS_FOR_THREADS = 600  # below it, our threads would mostly wait for torch's to fall idle
_POWER_SERIES = tuple(np.float32(term) for term in np.cumprod(np.log(2) / np.arange(1, 7)))


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """softmax(query key' / sqrt(width)) value, from heads x stocks x width, twice, and heads x stocks."""
    width = key.shape[-1]
    if width > KEY_WIDTH or not key.is_cpu:
        return attend_with_torch(query, key, value)
    query, key = (functional.pad(part, (0, KEY_WIDTH - width)) for part in (query / (np.log(2) * width**0.5), key))
    return _Attention.apply(query.contiguous(), _tiled(key).mT.flatten(2), _tiled(value))


def attend_with_torch(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """`attend` by torch's own kernel, for a GPU or wide keys."""
    value = functional.pad(value[..., None], (0, key.shape[-1] - 1))
    query, key, value = (part[None].contiguous() for part in (query, key, value))
    return functional.scaled_dot_product_attention(query, key, value)[0, :, :, 0]


def attend_to_summaries(query: Tensor, key: Tensor, value: Tensor, log_counts: Tensor) -> Tensor:
    """`attend` to a few keys that each stand for many stocks. Here `query` is heads x width x stocks."""
    heads, width, stocks = query.shape
    key = key / width**0.5
    if width > KEY_WIDTH or not key.is_cpu or key.requires_grad:
        return (value[:, None] @ torch.baddbmm(log_counts[:, None], key, query).softmax(dim=1))[:, 0]
    key = functional.pad(key / np.log(2), (0, KEY_WIDTH - width))
    out = query.new_empty(heads, stocks)
    _to_summaries(*(part.contiguous().numpy() for part in (query, key, value, log_counts / np.log(2), out)))
    return out


def _tiled(part: Tensor) -> Tensor:
    """Heads x tiles x stocks. The last stock fills the last tile, which leaves the largest logit as it is."""
    filling = part[:, -1:].expand(-1, -part.shape[1] % _TILE, *part.shape[2:])
    return torch.cat([part, filling], dim=1).unflatten(1, (-1, _TILE))


class _Attention(torch.autograd.Function):
    """Its logits are powers of 2, and its keys and values are in tiles."""

    @staticmethod
    def forward(context: Any, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        out, log_total = (query.new_empty(query.shape[:2]) for _ in range(2))
        _for_each_head(_forward, query, key, value, out, log_total)
        context.save_for_backward(query, key, value, out, log_total)
        return out

    @staticmethod
    def backward(context: Any, *gradient: Tensor) -> tuple[Tensor, ...]:
        saved = context.saved_tensors
        results = tuple(map(torch.zeros_like, saved[:3]))
        _for_each_head(_backward, *saved, gradient[0].contiguous(), *results)
        return results


def _for_each_head(work: Callable[..., None], *tensors: Tensor) -> None:
    heads = list(zip(*(tensor.detach().numpy() for tensor in tensors), strict=True))
    if len(heads[0][0]) >= _STOCKS_FOR_THREADS:
        parallel_map(lambda head: work(*head), heads)
        return
    for head in heads:
        work(*head)


@fusing_kernel
def _two_to_the(x: np.float32) -> np.float32:
    """For x up to about 1. Unlike the C library's, it vectorises. Its floor keeps products from going subnormal."""
    x = max(x, np.float32(-60))
    whole = np.floor(x + np.float32(0.5))
    series = np.float32(0)
    for term in _POWER_SERIES[::-1]:
        series = (series + term) * (x - whole)
    return (series + np.float32(1)) * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@fusing_kernel
def _filled(stocks: int, tile: int) -> tuple[np.int32, int]:
    count = min(_TILE, stocks - tile * _TILE)
    return np.int32(count), count + -count % _VECTORS


@fusing_kernel
def _logit(query: Floats, row: int, keys: Floats, stock: int) -> np.float32:
    total = np.float32(0)
    for k in range(KEY_WIDTH):
        total += query[row, k] * keys[np.uint64(k * _TILE + stock)]
    return total


@fusing_kernel
def _forward(query: Floats, key: Floats, value: Floats, out: Floats, log_total: Floats) -> None:
    stocks = len(query)
    logits = np.empty(_TILE, np.float32)
    tops = np.zeros(stocks, np.int32)
    totals = np.zeros(stocks)
    sums = np.zeros(stocks)
    for tile in range(len(key)):
        keys = key[tile]
        values = value[tile]
        count, span = _filled(stocks, tile)
        for row in range(stocks):
            # Softmax needs only a rough maximum, and that of whole numbers vectorises.
            top = tops[row] if tile else np.int32(-(2**30))
            total = np.float32(0)
            weighted = np.float32(0)
            for s in range(span):
                logits[s] = logit = _logit(query, row, keys, s)
                top = max(top, np.int32(logit))
            for s in range(span):
                weight = _two_to_the(logits[s] - np.float32(top)) * np.float32(np.int32(s) < count)
                total = total + weight
                weighted = weighted + weight * values[s]
            fade = _two_to_the(np.float32(min(0, tops[row] - top)))
            tops[row] = top
            totals[row] = fade * totals[row] + total
            sums[row] = fade * sums[row] + weighted
    for row in range(stocks):
        out[row] = sums[row] / totals[row]
        log_total[row] = tops[row] + np.log2(totals[row])


@fusing_kernel
def _to_summaries(query: Floats, key: Floats, value: Floats, log_counts: Floats, out: Floats) -> None:
    heads, width, stocks = query.shape
    queries = np.zeros(KEY_WIDTH * _TILE, np.float32)
    logits = np.empty((len(log_counts), _TILE), np.float32)
    for head in range(heads):
        keys = key[head]
        for start in range(0, stocks, _TILE):
            count, span = _filled(stocks, start // _TILE)
            for k in range(width):
                given = query[head, k, start:]
                for s in range(count):
                    queries[np.uint64(k * _TILE + s)] = given[s]
            tops = np.full(_TILE, -(2**30), np.int32)
            for summary in range(len(logits)):
                own = logits[summary]
                log_count = log_counts[summary]
                for s in range(span):
                    own[s] = logit = log_count + _logit(keys, summary, queries, s)
                    tops[s] = max(tops[s], np.int32(logit))
            totals = np.zeros(_TILE, np.float32)
            sums = np.zeros(_TILE, np.float32)
            for summary in range(len(logits)):
                own = logits[summary]
                worth = value[head, summary]
                for s in range(span):
                    weight = _two_to_the(own[s] - np.float32(tops[s]))
                    totals[s] += weight
                    sums[s] += weight * worth
            for s in range(count):
                out[head, np.uint64(start + s)] = sums[s] / totals[s]


@fusing_kernel
def _backward(
    query: Floats,
    key: Floats,
    value: Floats,
    out: Floats,
    log_total: Floats,
    by_out: Floats,
    by_query: Floats,
    by_key: Floats,
    by_value: Floats,
) -> None:
    """Each `by_x` is the loss's gradient by x."""
    stocks = len(query)
    by_logit = np.empty(_TILE, np.float32)
    for tile in range(len(key)):
        keys = key[tile]
        values = value[tile]
        count, span = _filled(stocks, tile)
        by_keys = by_key[tile]
        by_values = by_value[tile]
        for row in range(stocks):
            offset = log_total[row]
            mean = out[row]
            scale = by_out[row]
            for s in range(span):
                by_logit[s] = _logit(query, row, keys, s)
            for s in range(span):
                share = scale * _two_to_the(by_logit[s] - offset) * np.float32(np.int32(s) < count)
                by_values[s] += share
                by_logit[s] = share * (values[s] - mean) * np.float32(np.log(2))
            for k in range(KEY_WIDTH):
                total = np.float32(0)
                asked = query[row, k]
                for s in range(span):
                    total += by_logit[s] * keys[np.uint64(k * _TILE + s)]
                    by_keys[np.uint64(k * _TILE + s)] += by_logit[s] * asked
                by_query[row, k] += total
