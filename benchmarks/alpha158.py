"""Our Alpha158 beside Qlib's on real A-shares: its speed, and every value."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from alphaloom.console import print_table
from alphaloom.evaluation.formulas import formula_values
from alphaloom.formulas import evaluate, parse
from alphaloom.formulas.alpha158 import alpha158
from alphaloom.market import Panel
from benchmarks.markets import csi300
from benchmarks.qlib_store import run_qlib, write_store
from benchmarks.timing import race


def some_stocks(panel: Panel, count: int) -> Panel:
    """Evenly spaced stocks of the panel, all members throughout."""
    stocks = np.linspace(0, len(panel.symbols) - 1, count).astype(int)
    fields = {name: values.take(stocks, axis=1) for name, values in panel.fields.items()}
    symbols = tuple(panel.symbols[stock] for stock in stocks)
    return replace(panel, symbols=symbols, fields=fields, member=np.ones((len(panel.dates), count), bool), quotes={})


def main(stocks: int = 120) -> None:
    panel = some_stocks(csi300().panel, stocks)
    library = alpha158()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_store(folder / "store", panel, panel.fields)
        their_seconds = run_qlib("alpha158", folder, {"symbols": panel.symbols})
        theirs = pd.read_parquet(folder / "qlib_values.parquet")
        texts = json.loads((folder / "qlib_texts.json").read_text())
    our_seconds = race({"ours": lambda: formula_values(list(library.items()), panel)}, 3)["ours"]
    print(f"{stocks} stocks: Qlib {their_seconds:.1f} s, ours {our_seconds:.2f} s, {their_seconds / our_seconds:.0f}x")

    assert texts.keys() == library.keys()
    rows = []
    compared = unlike_its_translation = 0
    largest = 0.0
    for name, formula in library.items():
        ours = evaluate(formula, panel, all_stocks=True)
        other = theirs[name].to_numpy().reshape(stocks, -1).T
        full = pd.DataFrame(panel.traded).rolling(formula.lookback + 1).min().to_numpy() == 1
        translated = evaluate(parse(texts[name], "qlib"), panel, all_stocks=True)
        unlike_its_translation += not np.allclose(ours, translated, 1e-6, 1e-7, equal_nan=True)
        ours, other = ours[full], np.where(np.isinf(other), np.nan, other)[full]
        compared += len(ours)
        largest = max(largest, np.nanmax(np.abs(ours - other) / np.maximum(1, np.abs(other))))
        apart = np.abs(ours - other) > 1e-5 + 1e-4 * np.abs(other)
        only_ours, only_theirs = (
            np.count_nonzero(np.isnan(a) & ~np.isnan(b)) for a, b in ((other, ours), (ours, other))
        )
        if apart.any() or only_ours or only_theirs:
            rows.append([name, int(apart.sum()), f"{np.nanmax(np.abs(ours - other)):.1e}", only_ours, only_theirs])
    print(f"{compared:,} values with a full window. {unlike_its_translation} formulas differ from their Qlib text.")
    print(f"The largest gap is {largest:.1e}, relative for values over 1.")
    print_table(["feature", "values apart", "largest gap", "only ours has one", "only Qlib has one"], rows)


if __name__ == "__main__":
    typer.run(main)
