"""MAPLE's network as one would first write it, sharing the weights of ours."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from alphaloom.methods.networks.maple.method import MapleNetwork


class PlainMaple(nn.Module):
    def __init__(self, ours: MapleNetwork) -> None:
        super().__init__()
        self.parts = deepcopy(ours)
        backbone = self.parts.backbone
        self.encoder = nn.TransformerEncoder(backbone.first, 2, enable_nested_tensor=False)
        self.encoder.layers = nn.ModuleList([backbone.first, backbone.last])
        for layer in self.encoder.layers:  # dropout in the same two places as ours
            layer.dropout1.p = layer.dropout2.p = ours.settings.dropout

    def forward(self, windows: Tensor) -> Tensor:
        parts, alphas = self.parts, self.parts.settings.alphas
        embedded = parts.backbone.embedding(parts.scaler(windows)) + parts.backbone.positions
        mask = nn.Transformer.generate_square_subsequent_mask(windows.shape[1], windows.device)
        states = parts.norm(self.encoder(embedded, mask, is_causal=True)[:, -1])
        inter = parts.head.inter
        query, key = (layer(states).view(len(states), alphas, -1).transpose(0, 1) for layer in (inter.query, inter.key))
        attention = torch.softmax(query @ key.mT / key.shape[-1] ** 0.5, dim=-1)
        return parts.head.intra(states) + (attention @ inter.value(states).T[:, :, None])[:, :, 0].T

    def losses(self, predictions: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return self.parts.losses(predictions, labels)
