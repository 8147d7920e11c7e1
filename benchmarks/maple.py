"""MAPLE's training step and scoring: on 500 and 5,000 stocks, and beside the same network in plain PyTorch."""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import torch
import typer
from torch import Tensor, nn

from alphaloom.compute.device import torch_device
from alphaloom.console import print_table
from alphaloom.methods import fit_method
from alphaloom.methods.base import Run
from alphaloom.methods.networks.common.batches import WindowBatches
from alphaloom.methods.networks.common.mamba import Mamba
from alphaloom.methods.networks.common.training import Trainer
from alphaloom.methods.networks.maple.attention import attend, attend_with_torch
from alphaloom.methods.networks.maple.method import Maple, MapleNetwork
from alphaloom.params import MapleParams, build_params
from benchmarks.markets import random_dataset
from benchmarks.plain_maple import PlainMaple
from benchmarks.timing import peak_gigabytes, race

_DAYS = 3000
_STEPS = 40


def step(network: nn.Module, optimizer: torch.optim.Optimizer, windows: Tensor, labels: Tensor) -> None:
    optimizer.zero_grad()
    loss = network.losses(network(windows), labels)["loss"]
    loss.backward()
    optimizer.step()
    loss.item()


@torch.inference_mode()
def score(network: nn.Module, windows: Tensor) -> Tensor:
    return network(windows).cpu()


def main(stocks: list[int] | None = None, device: str = "cpu", rounds: int = 15, plain: bool = True) -> None:
    """--no-plain leaves out the races with plain PyTorch."""
    compare_market_sizes(device)
    if not plain:
        return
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


def compare_market_sizes(device: str) -> None:
    """Each size has a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        small, large = pool.map(partial(costs, device=device), (500, 5000))
    rows = [[name, small[name], large[name], large[name] / small[name]] for name in small]
    print_table([f"MAPLE, {_DAYS:,} days", "500 stocks", "5,000 stocks", "ratio"], rows)


def costs(stocks: int, device: str) -> dict[str, float]:
    """Of training and scoring with the default settings, from the bars."""
    dataset = random_dataset(_DAYS, stocks)
    model = fit_method(Maple(steps=2), dataset, build_params({"device": device})).model  # which also compiles

    method = Maple(check_every=_STEPS)
    train, valid = (WindowBatches(dataset, split, method) for split in ("train", "valid"))
    trainer = Trainer(method.network, train, valid, method, Run(device=device))
    started = time.perf_counter()
    trainer.advance()
    check = time.perf_counter() - started - trainer.seconds

    scoring = race({str(days): partial(model.score, dataset.panel, slice(-days, None)) for days in (1, 10)}, 3)
    return {
        "a step, ms": 1e3 * trainer.seconds / _STEPS,
        "a check on validation, ms": 1e3 * check,
        "scoring a day among ten, ms": 1e3 * scoring["10"] / 10,
        "scoring one day alone, ms": 1e3 * scoring["1"],
        "peak memory, GB": peak_gigabytes(),
    }


if __name__ == "__main__":
    typer.run(main)
