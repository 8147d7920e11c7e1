import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Bars, Members, Settings

logger = logging.getLogger(__name__)


def run(
    model: Annotated[Path, typer.Argument(help="A saved model, or a folder that `fit` wrote.")],
    out: Annotated[Path, typer.Option(help="The CSV or Parquet file to write: date,symbol,score, best first.")],
    data: Bars = None,
    members: Members = None,
    date: Annotated[str | None, typer.Option(help="The day to score. Default: the newest.")] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Score a day that many stocks have no row for.")] = False,
    settings: Settings = None,
) -> None:
    """Rank the stocks for one day. Needs no project and no label. The live model's lists go in the journal."""
    from alphaloom.console import messages_apart_from, print_table
    from alphaloom.errors import InputError
    from alphaloom.methods import load_model
    from alphaloom.methods.ranking import ranked_list
    from alphaloom.project import daily, layout
    from alphaloom.project.bars import BarsInUse
    from alphaloom.project.placeholders import is_written
    from alphaloom.project.table_output import TableOutput
    from alphaloom.storage.result_kinds import RANKED_LIST

    bars = BarsInUse("score", data, members, settings)
    output = TableOutput(out, RANKED_LIST, ".csv", [None if model.is_dir() else model, *bars.params.files.values()])
    if model.exists() and not is_written(model):
        raise InputError(f"{model} holds no model: is its method among the `models`?")
    is_issued = bars.in_project and members is None and model.resolve() == layout.LIVE_MODEL.resolve()
    with daily.JOURNAL.locked() if is_issued else nullcontext():
        loaded = load_model(model, bars.params.device)
        panel = bars.panel()
        ranking = ranked_list(loaded, panel, date, partial)
        if is_issued:
            daily.journal_list(panel, ranking)
    output.write(ranking)
    if loaded.origin == "synthetic":
        logger.warning("This model was fitted on the synthetic demo market.")
    with messages_apart_from(out):
        age = f"learnt until {loaded.learnt_until}" if loaded.learnt_until else "doesn't record how old it is"
        print(f"Wrote {len(ranking):,} stocks for {ranking['date'][0]:%Y-%m-%d} to {out}. The model {age}. The best:")
        print_table(["symbol", "score"], ranking[["symbol", "score"]].head().to_numpy().tolist())
