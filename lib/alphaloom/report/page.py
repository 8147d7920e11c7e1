"""The HTML page. It has no script and fetches nothing."""

from collections.abc import Sequence
from typing import Any

from alphaloom.market import Dataset
from alphaloom.pages.rendering import render_fragment
from alphaloom.report import charts, risk_charts, tables
from alphaloom.report.drawing import Chart
from alphaloom.report.results import ModelResults, Tuning


def render_page(
    models: Sequence[ModelResults], tunings: Sequence[Tuning], dataset: Dataset, validation: dict[str, Any]
) -> str:
    """The report as one HTML page."""
    unchanged = {tuning.tuned_name for tuning in tunings if not tuning.winner}
    distinct = [model for model in models if model.name not in unchanged]  # a copy would only hide its original's line
    return render_fragment(
        "report/page.html.jinja",
        dataset=dataset,
        in_sample=[model.name for model in models if model.traded_in_sample],
        validation=validation,
        headlines=[_headline(model) for model in distinct],
        methods=tables.methods_table(models),
        trust=tables.trust_table(models),
        backtest=tables.backtest_table(models),
        attribution=tables.attribution_table(models),
        capacity=tables.capacity_table(distinct),
        backtest_notes=dict.fromkeys(note for model in models for note in model.backtest["notes"]),
        trials=[tables.trials_table(tuning) for tuning in tunings],
        tuning_curves=[charts.tuning_curve(tuning, key) for tuning in tunings for key in tuning.keys],
        equity=charts.equity(distinct),
        skill=[
            charts.ic_by_year(distinct),
            charts.ic_decay(distinct),
            charts.quantile_returns(distinct, dataset.label.horizon),
            charts.radar(distinct),
        ],
        details=[(model.name, tables.pool_table(model), _charts_of(model)) for model in distinct],
    )


def _charts_of(model: ModelResults) -> list[Chart | None]:
    of_account = [risk_charts.attribution(model), risk_charts.tracking_error(model), risk_charts.exposures(model)]
    return [*of_account, charts.correlation_map(model), *charts.training_curves(model)]


def _headline(model: ModelResults) -> dict[str, str]:
    ic = model.figures["test"]["ic"]
    margin = model.figures["test"]["ic_margin"]
    if ic is None or margin is None:
        verdict = "too few days for an interval"
    else:
        verdict = "can't be told from 0" if abs(ic) <= margin else f"{'above' if ic > 0 else 'below'} 0 at 95%"

    def shown(value: float | None, spec: str) -> str:
        return "n/a" if value is None else format(value, spec)

    return {
        "name": model.name,
        "ic": shown(ic, ".3f"),
        "margin": shown(margin, ".3f"),
        "verdict": verdict,
        "annual_return": shown(model.backtest["annual_return"], "+.1%"),
        "sharpe": shown(model.backtest["sharpe"], ".2f"),
        "information_ratio": shown(model.backtest["information_ratio"], ".2f"),
    }
