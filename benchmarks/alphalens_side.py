"""alphalens-reloaded's side of benchmarks.analyze. It runs in a Python that has alphalens and pyarrow."""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from alphalens import performance, utils

HORIZONS = (1, 2, 5, 10, 20, 40)
HORIZON = 20


def main(folder: Path) -> None:
    rows = pd.read_parquet(folder / "factor.parquet")
    prices = pd.read_parquet(folder / "prices.parquet")
    started, started_cpu = time.perf_counter(), time.process_time()
    data = utils.get_clean_factor_and_forward_returns(
        rows["score"], prices, groupby=rows["sector"], quantiles=5, periods=HORIZONS, filter_zscore=None
    )
    ics = performance.factor_information_coefficient(data)
    label = ics.columns[HORIZONS.index(HORIZON)]
    at_horizon = data[[label, "factor", "group", "factor_quantile"]]
    by_sector = performance.factor_information_coefficient(at_horizon, by_group=True)[label]
    by_quantile = performance.mean_return_by_quantile(at_horizon, by_date=True)[0][label].unstack("factor_quantile")
    daily = {
        "rank_ic": ics[label],
        "spread": by_quantile[5] - by_quantile[1],
        "top_turnover": performance.quantile_turnover(data["factor_quantile"], 5, HORIZON),
        "bottom_turnover": performance.quantile_turnover(data["factor_quantile"], 1, HORIZON),
        "autocorrelation": performance.factor_rank_autocorrelation(data, HORIZON),
    }
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - started_cpu

    sizes = data.groupby(["date", "group"], observed=True).size().reindex(by_sector.index)
    figures = {
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "by_horizon": ics.mean().tolist(),
        "by_quantile": by_quantile.mean().tolist(),
        "by_sector": by_sector[sizes >= 5].groupby("group", observed=True).mean().to_dict(),
    }
    (folder / "figures.json").write_text(json.dumps(figures))
    pd.DataFrame(daily).to_parquet(folder / "daily.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
