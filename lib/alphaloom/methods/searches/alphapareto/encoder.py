"""Eq. 3: the pool as a vector for the policy, from a language model, from noise, or not at all."""

import hashlib
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from alphaloom.formulas import Formula, Grammar
from alphaloom.methods.searches.alphapareto.prompt import briefing
from alphaloom.methods.searches.common.model import describe_pool
from alphaloom.storage.files import read_json, reading, replacing, write_json
from alphaloom.types import Floats

FORMAT_VERSION = 1
NOISE_WIDTH = 576  # as wide as the default model
_REFERENCE_POOLS = 6
_REFERENCE_SIZE = 5


class PoolEncoder(Protocol):
    """What turns a pool into `width` numbers."""

    width: int

    def __call__(self, formulas: Sequence[Formula], weights: Floats) -> Tensor:
        """A vector of length 1."""


class NoiseEncoder:
    """The control of Appendix I: as long as a real vector, but blind to the pool. Width 0 is no encoder."""

    def __init__(self, width: int, seed: int) -> None:
        self.width = width
        self.generator = torch.Generator().manual_seed(seed)

    def __call__(self, formulas: Sequence[Formula], weights: Floats) -> Tensor:
        return _unit(torch.randn(self.width, generator=self.generator))


class LanguageEncoder:
    """A language model's reading of a pool. All pools read much alike, so it is centred on those of random ones."""

    def __init__(self, name: str, fields: Sequence[str], device: torch.device, prepared: Path | None) -> None:
        from alphaloom.methods.searches.alphapareto.language_model import LanguageModel

        self.model = LanguageModel(name, briefing(fields), device)
        self.width = self.model.width
        self.key = hashlib.sha256(f"{name}\n{briefing(fields)}".encode()).hexdigest()
        self._latest = ("", torch.empty(0))
        if not (prepared and self._restore(prepared)):
            self.model.cache_briefing()
            self.centre = torch.stack([self.model.read(text) for text in _reference_pools(fields)]).mean(dim=0)

    def __call__(self, formulas: Sequence[Formula], weights: Floats) -> Tensor:
        text = describe_pool(formulas, weights)
        if text != self._latest[0]:
            self._latest = (text, _unit(self.model.read(text) - self.centre))
        return self._latest[1]

    def tensors(self) -> dict[str, Tensor]:
        cache = {str(number): tensor.cpu().contiguous() for number, tensor in enumerate(self.model.keys_and_values)}
        return {"centre": self.centre, **cache}

    def _restore(self, folder: Path) -> bool:
        """False if `embed` has not prepared this very model and briefing."""
        what = "the output of `alphaloom embed`"
        description = folder / "encoder.json"
        if not description.exists() or read_json(description, what, FORMAT_VERSION).get("key") != self.key:
            return False
        with reading(folder / "encoder.safetensors", what):
            tensors = safetensors.torch.load_file(folder / "encoder.safetensors")
            self.centre = tensors.pop("centre")
            self.model.keys_and_values = [tensors[str(number)] for number in range(len(tensors))]
        return True


def pool_encoder(
    name: str, fields: Sequence[str], device: torch.device, seed: int = 0, prepared: Path | None = None
) -> PoolEncoder:
    """The encoder of that name: `none`, `noise` or a Hugging Face model. `prepared` is what `embed` wrote."""
    if name in ("none", "noise"):
        return NoiseEncoder(NOISE_WIDTH if name == "noise" else 0, seed)
    return LanguageEncoder(name, fields, device, prepared)


def save_prepared(encoder: PoolEncoder, folder: Path) -> None:
    """What `embed` writes: everything about the encoder that no pool changes."""
    with replacing(folder) as draft:
        key = encoder.key if isinstance(encoder, LanguageEncoder) else None
        write_json(draft / "encoder.json", {"format_version": FORMAT_VERSION, "key": key, "width": encoder.width})
        if isinstance(encoder, LanguageEncoder):
            safetensors.torch.save_file(encoder.tensors(), draft / "encoder.safetensors")


def _reference_pools(fields: Sequence[str]) -> list[str]:
    rng = np.random.default_rng(0)
    formulas = Grammar("scale_free", fields).random_formulas(rng)
    return [
        describe_pool(list(islice(formulas, _REFERENCE_SIZE)), rng.normal(0, 0.03, _REFERENCE_SIZE))
        for _ in range(_REFERENCE_POOLS)
    ]


def _unit(vector: Tensor) -> Tensor:
    return torch.nn.functional.normalize(vector, dim=0)
