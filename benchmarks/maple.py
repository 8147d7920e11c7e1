"""MAPLE's training step and scoring, beside the same network in plain PyTorch."""

import resource
from collections.abc import Callable
from functools import partial

import torch
import typer
from torch import Tensor, nn

from alphaloom.compute.device import torch_device
from alphaloom.console import print_table
from alphaloom.market import Dataset, Split
from alphaloom.methods import fit_method
from alphaloom.methods.networks.common.inputs import with_features
from alphaloom.methods.networks.common.mamba import Mamba
from alphaloom.methods.networks.maple.attention import attend, attend_with_torch
from alphaloom.methods.networks.maple.method import MapleNetwork
from alphaloom.params import MapleParams, build_params
from benchmarks.markets import random_panel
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


def main(stocks: list[int] | None = None, device: str = "cpu", rounds: int = 15) -> None:
    if device == "cpu":
        train_the_whole_market()  # first, since the plain network needs more memory
    where, rows = torch_device(device), []
    for count in stocks or [300, 800]:
        windows, labels = torch.randn(count, 20, 8, device=where), torch.randn(count, device=where)
        for job, dropout in (("scoring", 0.1), ("step, dropout 0.1", 0.1), ("step, no dropout", 0.0)):
            ours = MapleNetwork(MapleParams(dropout=dropout)).to(where)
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
            seconds = race(rivals, max(1, rounds * 300**2 // count**2))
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
    race_parts([300, 800, 5000], where)


def race_parts(stocks: list[int], where: torch.device) -> None:
    """Forwards and backwards, beside the library code that each part replaces."""

    def learn(function: Callable[..., Tensor], *inputs: Tensor) -> None:
        function(*inputs).sum().backward()

    rows, mamba = [], Mamba(8, 64, 20, 0).to(where)
    windows = torch.randn(300, 20, 8, device=where)
    jobs = {"Mamba, 300 stocks": (mamba, lambda x: mamba.blocks(mamba.embedding(x))[:, -1], [windows])}
    for count in stocks:
        inputs = [torch.randn(24, count, *end, device=where, requires_grad=True) for end in ([16], [16], [])]
        jobs[f"attention, {count:,} stocks"] = (attend, attend_with_torch, inputs)
    for name, (ours, theirs, inputs) in jobs.items():
        seconds = race({"ours": partial(learn, ours, *inputs), "theirs": partial(learn, theirs, *inputs)}, 3)
        rows.append([name, 1e3 * seconds["ours"], 1e3 * seconds["theirs"], seconds["theirs"] / seconds["ours"]])
    print_table(["part", "ours ms", "library's ms", "ratio"], rows)


def train_the_whole_market() -> None:
    """A few steps and a check on 5,000 stocks x 3,000 days, with the cached features in memory too."""
    panel = with_features(random_panel(3000, 5000))
    dates, params = panel.dates.tolist(), build_params({"maple.steps": 3, "device": "cpu"})
    split = Split({"train": (dates[0], dates[-11]), "valid": (dates[-10], dates[-1])})
    attend(*torch.ones(2, 1, 1, 16, requires_grad=True), torch.ones(1, 1)).sum().backward()  # compiled, so not timed
    fit = fit_method("maple", Dataset.labelled(panel, split, params.label, None), params)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"5,000 stocks x 3,000 days: {fit.timings['seconds_per_step']:.1f} s a step, {gigabytes:.1f} GB at the peak")


if __name__ == "__main__":
    typer.run(main)
