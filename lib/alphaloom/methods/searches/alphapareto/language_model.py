"""Any Hugging Face model as a frozen reader of text that follows a fixed briefing."""

from typing import Any

import torch
import transformers
from torch import Tensor

from alphaloom.compute.device import is_bfloat16_cpu
from alphaloom.errors import InputError, first_line
from alphaloom.methods.searches.alphapareto.attention import use_attention_in_blocks

_UNSTATED_CONTEXT = 8192
_FEW_TOKENS = 16


class LanguageModel:
    """A frozen model and its tokenizer, with the briefing that precedes every text."""

    def __init__(self, name: str, briefing: str, device: torch.device) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = device
        self.keys_and_values: list[Tensor] = []
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model = _load(name, device)
            self.model = (model.get_encoder() if model.config.is_encoder_decoder else model).to(device).eval()
            limits = (self.tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", None))
            self.context = min(limit for limit in (*limits, _UNSTATED_CONTEXT) if limit and limit > 0)
            # A short context costs the briefing its end. The pool is never cut.
            opening = self.tokenizer(briefing, truncation=True, max_length=self.context // 2)["input_ids"]
            self.briefing: list[int] = opening[:-1] if opening[-1] in self.tokenizer.all_special_ids else opening
            self.width = self.model(input_ids=self._batch(self.briefing[:_FEW_TOKENS])).last_hidden_state.shape[-1]
        except Exception as error:  # the hub, the tokenizers and each architecture raise their own kinds
            raise InputError(
                f"discover.encoder: cannot load {name}: {first_line(error)} "
                "Give a Hugging Face name or folder with safetensors weights, or none."
            ) from error

    @torch.inference_mode()
    def read(self, text: str) -> Tensor:
        """The mean last-layer state over the text's tokens. Text that outruns the context is read in parts."""
        tokens = self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        room = self.context - len(self.briefing) - 2  # some models count special positions against it
        states = [self._states(tokens[start : start + room]) for start in range(0, len(tokens), room)]
        return torch.cat(states).float().mean(dim=0).cpu()

    @torch.inference_mode()
    def cache_briefing(self) -> None:
        """Keep the briefing's keys and values, if the model reads the same with them as without."""
        probe = "+0.010 Rank($close)"
        expected = self.read(probe)
        try:
            cache = self.model(input_ids=self._batch(self.briefing), use_cache=True).cache
            self.keys_and_values = [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]
            same = torch.cosine_similarity(self.read(probe), expected, dim=0) > 0.999
        except (AttributeError, TypeError, ValueError, RuntimeError):  # it has no cache, or another kind
            same = torch.tensor(False)
        if not same:
            self.keys_and_values = []

    def _states(self, tokens: list[int]) -> Tensor:
        if not self.keys_and_values:
            return self.model(input_ids=self._batch(self.briefing + tokens)).last_hidden_state[0, -len(tokens) :]
        cache: Any = transformers.DynamicCache()
        stored = [tensor.to(self.device, self.model.dtype) for tensor in self.keys_and_values]
        for layer in range(len(stored) // 2):
            cache.update(stored[2 * layer], stored[2 * layer + 1], layer)
        return self.model(input_ids=self._batch(tokens), cache=cache).last_hidden_state[0]

    def _batch(self, tokens: list[int]) -> Tensor:
        return torch.tensor([tokens], device=self.device)


def _load(name: str, device: torch.device) -> Any:
    """The model in the precision that it was saved in, where the device is quick at that, and else in float32."""
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    narrow_on_cpu = is_bfloat16_cpu(device) and config.dtype == torch.bfloat16
    model = transformers.AutoModel.from_pretrained(
        name,
        dtype="auto" if device.type == "cuda" or narrow_on_cpu else torch.float32,
        use_safetensors=True,  # other checkpoints are pickles
        trust_remote_code=False,
    )
    if narrow_on_cpu:
        use_attention_in_blocks(model)
    return model.requires_grad_(False)
