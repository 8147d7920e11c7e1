"""The papers' kinds of table, from a study."""

from collections.abc import Sequence

import pandas as pd

from alphaloom.evaluation.significance import estimate, holm, t_over_seeds
from alphaloom.report.table import ReportTable
from alphaloom.report.tables import DEFLATED
from alphaloom.studies.plan import AXES
from alphaloom.studies.study import Study, trading_figures

_GROUPS = ["universe", "method"]
_SPREAD = "Mean (standard deviation)"


def all_tables(study: Study) -> list[ReportTable]:
    """Every table that the finished runs allow."""
    if not study.finished:
        return []
    stitched = stitched_tables(study)
    tables = [summary_table(study), paired_table(study), objectives_table(study), costs_table(study)]
    return [table for table in [*tables, stitched[0] if stitched else None] if table]


def summary_table(study: Study) -> ReportTable:
    """Each method's ICs."""
    columns = ["valid_ic", "test_ic", "test_rank_ic", "test_icir", "test_neutral_ic"]
    frame = _mean_and_spread(_finished(study), columns)
    return ReportTable("summary", _title("IC", study), frame, f"{_SPREAD} over folds and seeds.")


def objectives_table(study: Study) -> ReportTable:
    """AlphaPareto's other three objectives, for each method."""
    frame = _mean_and_spread(
        _finished(study).rename(columns=lambda name: name.removeprefix("test_")), ["rre", "pfs", "pfs_code", "dh"]
    )
    return ReportTable(
        "objectives", _title("Stability, robustness and diversity", study), frame, f"On test. {_SPREAD}."
    )


def costs_table(study: Study) -> ReportTable:
    """The size and time of each method's fits."""
    runs = _finished(study).merge(timings_table(study), on=list(AXES))
    sizes = [column for column in ("formulas", "steps", "parameters", "seconds") if column in runs]
    frame = runs.groupby(_GROUPS, sort=False)[sizes].mean().reset_index()
    return ReportTable(
        "costs",
        _title("Cost of a fit", study),
        frame,
        "Means. Seconds vary between repeats.",
        dict.fromkeys(sizes, ",.0f"),
    )


def paired_table(study: Study) -> ReportTable | None:
    """Each method less the baseline, on the days and seeds that both finished."""
    daily = pd.concat(
        {(part.run.method, part.run.universe, part.run.fold, part.run.seed): part.daily for part in study.finished},
        names=[*AXES, "date"],
    ).dropna(subset="ic")
    methods = daily.index.unique("method")
    baseline = study.plan.baseline
    if baseline not in methods:
        return None
    horizon = max(params.label.horizon for params in study.plan.universes.values())
    rows = []
    for method in methods.drop(baseline):
        gaps = (daily.loc[method] - daily.loc[baseline]).dropna(subset="ic")
        gaps["baseline"] = daily.loc[baseline]["neutral_ic"]
        groups = dict(iter(gaps.groupby("universe", sort=False)))
        # Universes share their days too, so they are averaged by date and not counted as more evidence.
        for universe, part in (groups | ({"all": gaps} if len(groups) > 1 else {})).items():
            by_day = part.groupby(["date", "seed"]).mean()
            gap, neutral = (estimate(by_day[name].unstack(), horizon) for name in ("ic", "neutral_ic"))
            by_run = part["ic"].groupby(["universe", "fold", "seed"]).mean()
            figures = {"ic_gain": gap.mean, "ic_gain_margin": gap.margin, "p": gap.p_value}
            figures["t_over_seeds"] = t_over_seeds(by_run.groupby("seed").mean().to_numpy())
            figures |= {"neutral_ic_gain": neutral.mean, "neutral_ic_gain_margin": neutral.margin}
            figures["baseline_neutral_ic"] = by_day["baseline"].mean()
            rows.append(
                {"universe": universe, "method": method, "pairs": len(by_run), "wins": int((by_run > 0).sum())}
                | figures
            )
    if not rows:
        return None
    frame = pd.DataFrame(rows)
    caption = (
        "Paired by fold and seed. The 95% interval and p allow for overlapping labels, and for seeds sharing the same "
        "days. Holm's p allows for the number of rows. The t over seeds is the papers' test, which doesn't."
    )
    title = _title(f"Test IC less that of {baseline}", study)
    return ReportTable(
        "paired",
        title,
        frame.assign(holm_p=holm(frame["p"].to_numpy())),
        caption,
        {"ic_gain": "+.3f", "neutral_ic_gain": "+.3f", "t_over_seeds": "+.1f"},
    )


def stitched_tables(study: Study) -> tuple[ReportTable, pd.DataFrame] | None:
    """The figures, and each account's growth by date."""
    rows = []
    curves = {}
    for run, result in study.stitched():
        rows.append({"universe": run.universe, "method": run.method} | trading_figures(result))
        curves[f"{run.universe} {run.method} {run.seed}"] = (1 + result.daily.set_index("date")["return"]).cumprod()
    if not rows:
        return None
    frame = pd.DataFrame(rows)
    caption = f"One account through all the test windows, net of costs unless marked gross. {_SPREAD} over seeds. "
    caption += DEFLATED
    table = ReportTable(
        "backtest", _title("Stitched backtest", study), _mean_and_spread(frame, frame.columns.drop(_GROUPS)), caption
    )
    return table, pd.DataFrame(curves).reset_index()


def timings_table(study: Study) -> pd.DataFrame:
    """Each run's seconds, kept apart from the other tables, which repeat exactly."""
    return pd.DataFrame(
        {axis: getattr(part.run, axis) for axis in AXES} | part.result.figures["timings"] for part in study.finished
    )


def _finished(study: Study) -> pd.DataFrame:
    return study.runs[study.runs["status"] == "finished"]


def _mean_and_spread(runs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    groups = (
        runs.reindex(columns=[*_GROUPS, *columns]).astype(dict.fromkeys(columns, float)).groupby(_GROUPS, sort=False)
    )
    figures = {column + end: (column, how) for column in columns for end, how in (("", "mean"), ("_std", "std"))}
    return groups.agg(runs=(columns[0], "size"), **figures).reset_index()


def _title(title: str, study: Study) -> str:
    return f"{title} (synthetic data)" if any(part.universe.panel.synthetic for part in study.finished) else title
