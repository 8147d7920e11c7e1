"""The pipeline's page, in the order of what its reader needs."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from alphaloom.pages import Block, Chart, Column, Definitions, Heading, Page, PageTable, Section, Series, Text, charts
from alphaloom.pages.tables import counted, shown
from alphaloom.report import origin, returns, signals, tables
from alphaloom.report.conclusion import TERMS, conclusion, data_limits
from alphaloom.report.page import portfolio, render_report
from alphaloom.report.results import Results
from alphaloom.report.trading import COSTS, EXCESS_RETURN, INFORMATION_RATIO, TURNOVER
from alphaloom.report.training import training_curves

_OBJECTIVES = {"rre": "Stability", "pfs": "Robustness", "pfs_code": "To large noise", "dh": "Diversity"}


def pipeline_page(results: Results) -> Page:
    chosen, panel = results.chosen, results.dataset.panel
    sections = [
        Section("Conclusion", [*_conclusion(results), TERMS]),
        Section("The portfolio", [*portfolio(chosen.account, panel), *_other_accounts(results)]),
        Section("The signals", _signals(results)),
        Section("Training and tuning", _training(results)),
        Section("What made it", _origin(results)),
    ]
    stocks = counted(origin.count_members(panel), "synthetic stock" if panel.synthetic else "stock")
    return render_report("Alphaloom report", f"{stocks}. {origin.windows(results.dataset.split)}", sections)


def _conclusion(results: Results) -> list[Block]:
    chosen, *others = results.chosen_first
    choice, reason = f"Validation chose the model {chosen.name}.", ""
    own_ic = shown(chosen.figures["valid"]["ic"], ".3f")
    if others:
        rival = f"{shown(others[0].figures['valid']['ic'], '.3f')} for {others[0].name}"
        reason = f"It had the best validation IC of {len(results.models)} models: {own_ic}, against {rival}."
        if others[0].valid_ic > chosen.valid_ic:
            choice = f"You chose the model {chosen.name}, in live.model."
            reason = f"Validation would have chosen otherwise: its IC there was {own_ic}, against {rival}."
    else:
        choice, reason = f"The model is {chosen.name}.", f"It was the only one, with a validation IC of {own_ic}."
    limits = data_limits(results.dataset.panel.synthetic, results.validation["notes"])
    if in_sample := [model.name for model in results.models if model.traded_in_sample]:
        limits.insert(0, f"The backtest has days that {', '.join(in_sample)} learnt from, which flatter the returns.")
    return conclusion(chosen.account, choice, reason, limits, results.earlier_trials)


def _other_accounts(results: Results) -> list[Block | None]:
    models = results.chosen_first
    if len(models) == 1:
        return []
    rows = [{**model.account.metrics, "name": model.name, "valid_ic": model.figures["valid"]["ic"]} for model in models]
    columns = [
        Column("name", "Model"),
        Column("valid_ic", "Validation IC", ".3f"),
        EXCESS_RETURN,
        Column("tracking_error", "Tracking error", ".1%"),
        INFORMATION_RATIO,
        Column("deflated_information_ratio", "Confidence of skill", ".1%"),
        COSTS,
        TURNOVER,
    ]
    caption = "Each was traded in the same way. To pick another by these figures is to choose on the test window."
    return [
        Heading("The other models"),
        PageTable("Each model's portfolio", caption, pd.DataFrame(rows), columns),
        returns.compared({model.name: model.account.excess for model in models}, "Running sums, after costs."),
    ]


def _signals(results: Results) -> list[Block | None]:
    models, chosen = results.chosen_first, results.chosen
    return [
        Text("A signal is a model's daily scores, before any portfolio is built from them."),
        signals.skill_terms(chosen.analysis),
        _skill(results),
        *signals.side_by_side({model.name: model.analysis for model in models if model.analysis}),
        *signals.tear_sheet(chosen.analysis, f"The tear sheet of {chosen.name}, on the test window"),
        Heading("What the models are made of"),
        *(model.make_up.table(model.name) for model in models),
        *(model.make_up.correlations(model.name) for model in models),
        _objectives(results),
    ]


def _skill(results: Results) -> PageTable:
    models = results.chosen_first
    titles = {
        ("train", "ic"): "Train IC",
        ("valid", "ic"): "Validation IC",
        ("test", "ic"): "Test IC",
        ("test", "rank_ic"): "Test rank IC",
        ("test", "neutral_ic"): "Test neutral IC",
    }
    rows = pd.json_normalize([{**model.figures, "name": model.name} for model in models], sep="_")
    columns = [Column("_".join(key), title, ".3f", margin=f"{'_'.join(key)}_margin") for key, title in titles.items()]
    caption = "Only test is out of sample. A large drop from train to test is a sign of overfitting."
    caption += tables.refits(models)
    for model in models:
        if model.unscored:
            caption += f" {model.name} has no score for {counted(model.unscored, 'labelled row')} of the test window."
    return PageTable("Predictive power", caption, rows, [Column("name", "Model"), *columns])


def _objectives(results: Results) -> Chart:
    figures = {model.name: model.objectives for model in results.chosen_first[: charts.MOST_SERIES]}
    known = pd.DataFrame(figures, dtype=float).dropna(how="all").rename(_OBJECTIVES)
    series = [Series(name, known[name]) for name in figures]
    caption = (
        "On the test window, each from 0 to 1. Stability (RRE) is how little the ranks change in a day, and robustness "
        "(PFS) how little noise moves them: the paper's small noise, or the large noise of its authors' code. "
        "Diversity (DH) is how unlike the formulas or alphas shown here are."
    )
    return Chart("Stability, robustness and diversity", caption, charts.bars(series, ".3f"))


def _training(results: Results) -> list[Block | None]:
    blocks: list[Block | None] = [Text("A fit is checked on validation as it goes, and its best step is kept.")]
    for model in results.chosen_first:
        blocks += training_curves(model.name, model.curve, model.figures)
    for tuning in results.tunings:
        if len(tuning.trials) == 1:  # only the untuned run
            continue
        trials = replace(tables.trials_table(tuning).on_page(), wide=len(tuning.keys) != 1)
        blocks += [Heading(f"Tuning {tuning.method}"), trials]
        blocks += [tuning.chart(key) for key in tuning.keys]
    return blocks


def _origin(results: Results) -> list[Block | None]:
    dataset, chosen, validation = results.dataset, results.chosen, results.validation
    files = [
        f"{key} {file['name']} ({str(file['content'])[: origin.FINGERPRINT_LENGTH]})"
        for key, file in results.stamp.items()
        if isinstance(file, Mapping) and "content" in file
    ]
    checks = (
        f"{validation['rows']:,} rows of {counted(validation['stocks'], 'stock')}, of which "
        f"{validation['suspended']:,} are suspensions. {len(validation['set_aside'])} checks repaired or set aside "
        f"{counted(sum(validation['set_aside'].values()), 'row')}."
    )
    facts = {
        **origin.of_data(dataset.panel, files, results.stamp["whole"], dataset.label),
        "Checks of the bars": checks,
        "Windows": origin.windows(dataset.split),
        **origin.of_account(chosen.account, dataset.panel),
        "Seed": ", ".join(dict.fromkeys(str(model.provenance.seed) for model in results.chosen_first)),
        **origin.of_run(),
        f"Settings of {chosen.name}": origin.listed(chosen.provenance.settings) or "None were recorded.",
    }
    return [Definitions(facts), *origin.notes_on_data(validation["notes"])]
