from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Bars, Members, Settings


def run(
    model: Annotated[Path, typer.Argument(help="A saved model, or a folder that `fit` wrote.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write: date,symbol,score, best first.")],
    data: Bars = None,
    members: Members = None,
    date: Annotated[str | None, typer.Option(help="The day to score. Default: the newest.")] = None,
    settings: Settings = None,
) -> None:
    """Rank the stocks for one day. Needs no project and no label."""
    from alphaloom.methods import load_model
    from alphaloom.methods.ranking import ranked_list
    from alphaloom.project.workspace import params_for
    from alphaloom.runtime.console import print_table, say
    from alphaloom.runtime.files import require_distinct, write_csv
    from alphaloom.sources import load_panel

    params = params_for(data, settings)
    require_distinct(out, None if model.is_dir() else model, data or params.data.path, members or params.data.members)
    loaded = load_model(model, params.device)
    ranking = ranked_list(loaded, load_panel(params.data, data, members), date)
    write_csv(out, ranking, digits=8)
    if loaded.origin == "synthetic":
        say("This model was fitted on the synthetic demo market.")
    print(f"Wrote {len(ranking):,} stocks for {ranking['date'][0]:%Y-%m-%d} to {out}. The best:")
    print_table(["symbol", "score"], ranking[["symbol", "score"]].head().to_numpy().tolist())
