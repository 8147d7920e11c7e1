from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from alphaloom.stages.options import Settings

if TYPE_CHECKING:
    from alphaloom.studies.plan import Plan
    from alphaloom.studies.study import Study


def run(
    name: Annotated[str, typer.Argument(help="Of a file in studies/.")],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="AXIS=VALUE", help="Run only this method, universe, fold or seed. May be repeated."),
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Try it on the demo market, in place of its own data.")] = False,
    settings: Settings = None,
) -> None:
    """Run a grid of methods x universes x folds x seeds, and write its report and tables."""
    from alphaloom.errors import InputError
    from alphaloom.project import layout
    from alphaloom.project.workspace import Workspace
    from alphaloom.storage.result_kinds import STUDY
    from alphaloom.studies.plan import read_plan
    from alphaloom.studies.study import run_study
    from alphaloom.workers.runner import Runner

    workspace = Workspace(settings)
    name = name.split("study@", 1)[-1]  # DVC gives its stage's name
    name = Path(name).name.removesuffix(".yaml")
    plan = read_plan(layout.STUDIES / f"{name}.yaml", workspace.params, workspace.settings, only or (), demo)
    folder = _folder(layout.STUDY_TABLES / (f"{name}_demo" if demo else name), plan)
    STUDY.claim(folder)

    with Runner(workspace.params, layout.CACHE) as runner:
        study = run_study(plan, runner)

    if study.finished:
        with STUDY.writing(folder) as draft:
            _write_results(name, study, draft)
        print(f"The report is {folder / 'report.html'}, and its tables are beside it.")
    if study.failed:
        first, reason = next(iter(study.failed.items()))
        raise InputError(f"{len(study.failed)} of {len(plan.runs)} runs failed; the others are kept. {first}: {reason}")


def _folder(usual: Path, plan: "Plan") -> Path:
    """Where the tables go. Those of a choice of runs never take the place of tables that hold other runs."""
    from alphaloom.storage.files import read_csv
    from alphaloom.studies.plan import AXES

    if plan.only and (usual / "runs.csv").is_file():
        earlier = read_csv(usual / "runs.csv", "a study's runs", usecols=AXES, dtype=str, keep_default_na=False)
        chosen = {tuple(str(getattr(run, axis)) for axis in AXES) for run in plan.runs}
        if not chosen.issuperset(earlier[list(AXES)].itertuples(index=False, name=None)):
            return usual.with_name(f"{usual.name}_only")
    return usual


def _write_results(name: str, study: "Study", folder: Path) -> None:
    from alphaloom.console import print_table
    from alphaloom.storage.files import write_csv, write_text
    from alphaloom.studies import summary
    from alphaloom.studies.page import study_page

    write_csv(folder / "runs.csv", study.runs)
    write_csv(folder / "timings.csv", summary.timings_table(study))
    if stitched := summary.stitched_tables(study):
        write_csv(folder / "equity.csv", stitched[1])
    tables = summary.all_tables(study)
    for table in tables:
        table.save(folder)
        print(f"\n{table.title}")
        print_table(table.header[:8], [row[:8] for row in table.rows])
    write_text(folder / "report.html", study_page(name, study, tables).html)
