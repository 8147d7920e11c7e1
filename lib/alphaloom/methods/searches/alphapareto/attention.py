"""A Llama's attention in bfloat16 on a CPU, where torch's fused kernel gains nothing from the narrower numbers."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.masking_utils import eager_mask

_NAME = "alphaloom_blocks"
_TOKENS_AT_ONCE = 128  # whose scores fit in the CPU's cache


def use_attention_in_blocks(model: Any) -> None:
    """Other architectures keep their own attention, which may have windows, caps or biases."""
    if model.config.model_type == "llama":
        transformers.AttentionInterface.register(_NAME, _attend)
        transformers.AttentionMaskInterface.register(_NAME, eager_mask)
        model.set_attn_implementation(_NAME)


def _attend(
    module: nn.Module, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    """Causal attention as plain matrix products. The heads that share their keys are one product."""
    batch, heads, tokens, width = queries.shape
    groups = keys.shape[1]
    cached = keys.shape[2] - tokens
    out = torch.empty_like(queries)
    for start in range(0, tokens, _TOKENS_AT_ONCE):
        block = slice(start, min(tokens, start + _TOKENS_AT_ONCE))
        seen = cached + block.stop
        asked = (queries[:, :, block] * scaling).reshape(batch, groups, -1, width)
        scores = (asked @ keys[:, :, :seen].mT).view(batch, heads, -1, seen)
        scores += mask[:, :, block, :seen]
        weights = scores.softmax(dim=-1).view(batch, groups, -1, seen)
        out[:, :, block] = (weights @ values[:, :, :seen]).view(batch, heads, -1, width)
    return out.transpose(1, 2).contiguous(), None
