"""The `study` command: from `studies/NAME.yaml` to `metrics/studies/NAME/`."""

from collections.abc import Sequence
from pathlib import Path

from alphaloom.console import print_table
from alphaloom.errors import InputError
from alphaloom.project import layout
from alphaloom.project.workspace import Workspace
from alphaloom.storage.files import read_csv, write_csv
from alphaloom.storage.result_kinds import STUDY
from alphaloom.studies import summary
from alphaloom.studies.plan import AXES, Plan, read_plan
from alphaloom.studies.study import Study, run_study
from alphaloom.workers.runner import Runner


def study_stage(name: str, workspace: Workspace, only: Sequence[str], demo: bool) -> None:
    name = name.split("study@", 1)[-1]  # DVC gives its stage's name
    name = Path(name).name.removesuffix(".yaml")
    plan = read_plan(layout.STUDIES / f"{name}.yaml", workspace.params, workspace.settings, only, demo)
    folder = _folder(f"{name}_demo" if demo else name, plan)
    STUDY.claim(folder)
    with Runner(workspace.params) as runner:
        study = run_study(plan, runner)
    if study.finished:
        with STUDY.writing(folder) as draft:
            _write_tables(study, draft)
        print(f"The tables are in {folder}.")
    if study.failed:
        run, reason = next(iter(study.failed.items()))
        raise InputError(f"{len(study.failed)} of {len(plan.runs)} runs failed; the others are kept. {run}: {reason}")


def _folder(name: str, plan: Plan) -> Path:
    """The tables of a choice of runs never take the place of tables that hold other runs."""
    folder = layout.STUDY_TABLES / name
    if plan.only and (folder / "runs.csv").is_file():
        earlier = read_csv(folder / "runs.csv", "a study's runs", usecols=AXES, dtype=str, keep_default_na=False)
        chosen = {tuple(str(getattr(run, axis)) for axis in AXES) for run in plan.runs}
        if not chosen.issuperset(earlier[list(AXES)].itertuples(index=False, name=None)):
            return folder.with_name(f"{name}_only")
    return folder


def _write_tables(study: Study, folder: Path) -> None:
    write_csv(folder / "runs.csv", study.runs)
    write_csv(folder / "timings.csv", summary.timings_table(study))
    tables = [
        summary.summary_table(study),
        summary.paired_table(study),
        summary.objectives_table(study),
        summary.costs_table(study),
    ]
    if stitched := summary.stitched_tables(study):
        tables.append(stitched[0])
        write_csv(folder / "equity.csv", stitched[1])
    for table in filter(None, tables):
        table.save(folder)
        print(f"\n{table.title}")
        print_table(table.header[:8], [row[:8] for row in table.rows])
