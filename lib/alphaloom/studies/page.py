"""A study's page. It has the sections of the pipeline's, and each of them once for each universe."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from alphaloom.pages import Block, Chart, Column, Definitions, Heading, Page, PageTable, Section, Series, Text, charts
from alphaloom.pages.tables import counted
from alphaloom.report import origin, returns, signals
from alphaloom.report.conclusion import TERMS, conclusion, data_limits
from alphaloom.report.page import portfolio, render_report
from alphaloom.report.table import ReportTable
from alphaloom.report.training import training_curves
from alphaloom.studies.study import Study
from alphaloom.studies.walk import Walk

MOST_IN_DEPTH = 5  # universes, which keeps the page small
_NOT_SHOWN = ("annual_return", "sharpe", "calmar", "max_drawdown", "deflated_sharpe")
_FOLD = "A fold is one train, validation and test window. Each method is fitted afresh for it."
_ICIR = "The daily IC's mean over its standard deviation: how steady it is."

Blocks = Sequence[Block | None]


def study_page(name: str, study: Study, tables: Sequence[ReportTable]) -> Page:
    """`tables` are those that are written beside it."""
    walks = [Walk(study, universe) for universe in dict.fromkeys(part.run.universe for part in study.finished)]
    in_depth = walks[:MOST_IN_DEPTH]
    by_name = {table.name: table for table in tables}

    def for_each(title: str, blocks_of: Callable[[Walk], Blocks]) -> list[Section]:
        return [Section(f"{title}: {walk.name}" if len(walks) > 1 else title, blocks_of(walk)) for walk in in_depth]

    top: list[Block | None] = []
    for walk in walks:
        top += [Heading(walk.name) if len(walks) > 1 else None, *_conclusion(study, walk)]
    if len(walks) > len(in_depth):
        top.append(Text(f"Only the first {len(in_depth)} universes are shown in depth. Use --only for another."))
    sections = [
        Section("Conclusion", [*top, Definitions({"Fold": _FOLD, **TERMS.entries})]),
        *for_each("The portfolio", _portfolio),
        Section("The methods", _methods(walks, by_name)),
        *for_each("The signals", _signals),
        Section("Training", _training(study, in_depth, by_name)),
        Section("What made it", _origin(walks)),
    ]
    counts = study.runs[["method", "universe", "fold", "seed"]].nunique()
    about = f"{', '.join(counted(count, str(axis)) for axis, count in counts.items())}."
    return render_report(f"Alphaloom study: {name}", about, sections)


def _conclusion(study: Study, walk: Walk) -> list[Block]:
    methods = len({part.run.method for part in walk.parts})
    (leader, _), *others = wins = walk.wins.most_common()
    folds = counted(len(walk.chosen), "fold")
    if methods == 1:
        choice, reason = f"The method is {leader}.", f"It was the only one, and was traded through {folds}."
    else:
        choice = f"Validation chose the method {leader}{' in every fold' if len(walk.chosen) > 1 else ''}."
        if others:
            choice = f"Of {folds}, validation chose {' and '.join(f'{name} in {count}' for name, count in wins)}."
        reason = f"Through {folds}, it traded the best of {methods} methods by each fold's validation IC."
    if len({part.run.seed for part in walk.parts}) > 1:
        reason += " The runs are those of the first seed."
    limits = data_limits(walk.universe.panel.synthetic, walk.universe.notes)
    if not walk.universe.params.backtest.trials:
        limits.append("The trials are this study's methods. If you tried more on these years, set backtest.trials.")
    runs = study.runs[study.runs["universe"] == walk.name]
    if failed := len(runs) - len(walk.parts):
        limits.append(f"{failed:,} of {counted(len(runs), 'run')} failed, and could not be chosen.")
    if missing := [fold for fold in walk.folds if fold not in {part.run.fold for part in walk.chosen}]:
        limits.append(f"No run finished for {', '.join(missing)}, so the account has no scores there.")
    return conclusion(walk.account, choice, reason, limits)


def _portfolio(walk: Walk) -> Blocks:
    excess = {}
    for method, backtest in walk.backtests.items():
        daily = backtest.daily.set_index("date")
        excess[method] = daily["return"] - daily["benchmark_return"]
    caption = "Running sums, after costs, had one method been traded in every fold. Each is its first seed's."
    compared = returns.compared(excess, caption)
    return [*portfolio(walk.account, walk.universe.panel), compared and Heading("Each method alone"), compared]


def _methods(walks: Sequence[Walk], tables: Mapping[str, ReportTable]) -> Blocks:
    blocks: list[Block | None] = []
    if backtests := tables.get("backtest"):
        other_bases = [column for column in backtests.columns if column.startswith(("gross_", "index_"))]
        blocks.append(backtests.on_page(without=[*_NOT_SHOWN, *other_bases]))
    if skill := signals.skill_terms(walks[0].analysis):
        blocks.append(Definitions({**skill.entries, "ICIR": _ICIR}))
    return [*blocks, *(tables[name].on_page() for name in ("summary", "paired") if name in tables)]


def _signals(walk: Walk) -> Blocks:
    last, make_up = walk.chosen[-1], walk.latest_make_up()
    name = f"{last.run.method} ({last.run.fold})"
    blocks: list[Block | None] = [_by_fold(walk), _choices(walk)]
    blocks += signals.tear_sheet(walk.analysis, "The tear sheet of the chosen runs, over all their test days")
    if make_up and (make_up.formulas or make_up.covariance is not None):
        blocks += [Heading("What the latest model is made of"), make_up.table(name), make_up.correlations(name)]
    return blocks


def _by_fold(walk: Walk) -> Chart:
    rows = [(part.run.method, part.run.fold, part.judged["test"]["ic"]) for part in walk.parts]
    ics = pd.DataFrame(rows, columns=["method", "fold", "ic"]).astype({"ic": float})
    means = ics.pivot_table("ic", "fold", "method").reindex(index=walk.folds, columns=ics["method"].unique())
    series = [Series(str(method), means[method]) for method in means.columns[: charts.MOST_SERIES]]
    caption = "The mean over seeds. A fold is named by the month in which its test window starts."
    if len(series) < len(means.columns):
        caption += f" The first {len(series)} of {len(means.columns)} methods are drawn."
    return Chart("Test IC by fold", caption, charts.bars(series, ".3f", "fold"))


def _choices(walk: Walk) -> PageTable:
    rows = [
        {
            "fold": part.run.fold,
            "method": part.run.method,
            "valid_ic": part.judged["valid"]["ic"],
            **part.judged["test"],
        }
        for part in walk.chosen
    ]
    columns = [
        Column("fold", "Fold"),
        Column("method", "Chosen"),
        Column("valid_ic", "Validation IC", ".3f"),
        Column("ic", "Test IC", ".3f", margin="ic_margin"),
        Column("neutral_ic", "Test neutral IC", ".3f", margin="neutral_ic_margin"),
    ]
    caption = "The figures of the run that was traded."
    return PageTable("What each fold chose", caption, pd.DataFrame(rows), columns, wide=False)


def _training(study: Study, walks: Sequence[Walk], tables: Mapping[str, ReportTable]) -> Blocks:
    blocks: list[Block | None] = []
    for walk in walks:
        last = walk.chosen[-1]
        name = f"{last.run.method} ({walk.name}, {last.run.fold})"
        blocks += training_curves(name, last.result.curve, {**last.result.figures["fit"], **last.judged})
    objectives = tables["objectives"].on_page()
    meanings = (
        "Each is from 0 to 1. RRE is how little the ranks change in a day, PFS how little noise moves them (PFS code: "
        "the large noise of the paper's code), and DH how unlike a model's alphas are."
    )
    blocks.append(replace(objectives, caption=f"{objectives.caption} {meanings}"))
    if study.failed:
        failures = pd.DataFrame(study.failed.items(), columns=["run", "reason"])
        blocks.append(PageTable("Runs that failed", "", failures, [Column("run", "Run"), Column("reason", "Reason")]))
    return blocks


def _origin(walks: Sequence[Walk]) -> Blocks:
    seeds = dict.fromkeys(str(part.run.seed) for walk in walks for part in walk.parts)
    blocks: list[Block | None] = [Definitions({"Seeds": ", ".join(seeds), **origin.of_run()})]
    for walk in walks:
        universe, last = walk.universe, walk.chosen[-1]
        files = [f"data.{key} {path.name}" for key, path in universe.params.data.files.items()]
        facts = {
            **origin.of_data(universe.panel, files, last.learnt_on.content_hash(last.split), universe.params.label),
            "First fold": origin.windows(walk.chosen[0].split),
            "Last fold": origin.windows(last.split),
            **origin.of_account(walk.account, universe.panel),
            f"Settings of {last.run.method}": origin.listed(last.run.fits.model_dump(mode="json")),
        }
        blocks += [Heading(walk.name), Definitions(facts), *origin.notes_on_data(universe.notes)]
    return blocks
