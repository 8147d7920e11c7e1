from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Bars, Members, Settings


def run(
    model: Annotated[Path, typer.Argument(help="A saved model, or a folder that `fit` wrote.")],
    out: Annotated[Path, typer.Option(help="Where to save the new model: a .json file for a pool, else a folder.")],
    data: Bars = None,
    members: Members = None,
    since: Annotated[str | None, typer.Option(help="The first day to learn from. Default: the model's own.")] = None,
    until: Annotated[str | None, typer.Option(help="The last bar to use. Default: the newest.")] = None,
    settings: Settings = None,
) -> None:
    """Let a saved model learn from newer bars, with no new search. Needs no project."""
    from alphaloom.api.learning import refit
    from alphaloom.methods import load_model
    from alphaloom.methods.fitting import require_refittable
    from alphaloom.project.bars import BarsInUse
    from alphaloom.storage.files import require_distinct

    bars = BarsInUse("refit", data, members, settings)
    require_distinct(out, model, *bars.params.files.values())
    earlier = load_model(model, bars.params.device)
    require_refittable(earlier)
    refitted = refit(earlier, bars.panel(), since, until, bars.params.device)
    refitted.save(out)
    print(refitted)
    print(f"Wrote {out}, which has learnt until {refitted.learnt_until}. {model} had until {earlier.learnt_until}.")
