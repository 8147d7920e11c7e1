"""Does the policy learn? AlphaPareto beside uniform random search, at an equal number of distinct formulas."""

import typer

from alphaloom.compute.threads import limit_threads
from alphaloom.console import print_table
from alphaloom.methods import fit_method
from alphaloom.params import build_params
from benchmarks.markets import csi300

SEARCHES = {
    "random": ("random", {}),
    "policy, shaped reward": ("alphapareto", {}),
    "policy, paper's reward": ("alphapareto", {"discover.shaping": "none"}),
}


def main(formulas: int = 4000, seeds: int = 3, threads: int | None = None) -> None:
    limit_threads(threads)
    dataset = csi300().without_test()
    budget = {"discover.formulas": formulas, "discover.steps": 40 * formulas, "discover.encoder": "none"}
    rows = []
    for name, (method, settings) in SEARCHES.items():
        for seed in range(seeds):
            curve = fit_method(method, dataset, build_params(budget | settings | {"seed": seed})).curve
            last = curve[curve["formulas"] <= formulas].iloc[-1]
            late = curve.iloc[len(curve) // 2 :]
            figures = [last["train_ic"], last["valid_ic"], curve["valid_ic"].max(), late["admitted"].mean()]
            rows.append([name, seed, int(last["formulas"]), *figures])
            print(rows[-1], flush=True)
    print_table(["search", "seed", "formulas", "train IC", "valid IC", "best valid IC", "admitted late"], rows)


if __name__ == "__main__":
    typer.run(main)
