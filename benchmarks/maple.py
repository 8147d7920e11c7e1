"""MAPLE's training step and scoring, beside the same network in plain PyTorch."""

from functools import partial

import torch
import typer
from torch import Tensor, nn

from alphaloom.methods.maple import Network
from alphaloom.params import MapleParams
from alphaloom.runtime.console import print_table
from alphaloom.runtime.device import torch_device
from benchmarks.plain_maple import PlainMaple
from benchmarks.timing import race


def step(network: nn.Module, optimizer: torch.optim.Optimizer, windows: Tensor, labels: Tensor) -> None:
    optimizer.zero_grad()
    loss = network.losses(network(windows), labels)["loss"]
    loss.backward()
    optimizer.step()
    loss.item()


@torch.inference_mode()
def score(network: nn.Module, windows: Tensor) -> Tensor:
    return network(windows).cpu()


def main(stocks: list[int] | None = None, device: str = "cpu", rounds: int = 25) -> None:
    where, rows = torch_device(device), []
    for count in stocks or [300, 800]:
        windows, labels = torch.randn(count, 20, 8, device=where), torch.randn(count, device=where)
        for job, dropout in (("scoring", 0.1), ("step, dropout 0.1", 0.1), ("step, no dropout", 0.0)):
            ours = Network(MapleParams(dropout=dropout)).to(where)
            networks = {"ours": ours.eval(), "plain": PlainMaple(ours).eval()}
            gap = (score(networks["ours"], windows) - score(networks["plain"], windows)).abs().max().item()
            rivals = {name: partial(score, network, windows) for name, network in networks.items()}
            if job != "scoring":
                rivals = {
                    name: partial(
                        step, network.train(), torch.optim.Adam(network.parameters(), fused=True), windows, labels
                    )
                    for name, network in networks.items()
                }
            seconds = race(rivals, rounds)
            rows.append(
                [
                    job,
                    count,
                    1e3 * seconds["ours"],
                    1e3 * seconds["plain"],
                    seconds["plain"] / seconds["ours"],
                    f"{gap:.0e}",
                ]
            )
    print_table(["job", "stocks", "ours ms", "plain ms", "ratio", "largest gap"], rows)


if __name__ == "__main__":
    typer.run(main)
