from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Settings


def run(
    source: Annotated[Path, typer.Argument(help="An AlphaGen pool (.json), or a file with a formula on each line.")],
    out: Annotated[Path, typer.Option(help="The pool or the formulas, in Alphaloom's terms.")],
    dialect: Annotated[str, typer.Option(help="Of a file of formulas: qlib or alphagen.")] = "qlib",
    data: Annotated[Path | None, typer.Option(help="Bars, for a pool that depends on price levels.")] = None,
    settings: Settings = None,
) -> None:
    """Translate an AlphaGen pool or Qlib expressions. What can't be translated is refused by name."""
    from alphaloom.formulas.lists import read_formulas
    from alphaloom.methods.pool.importing import import_pool
    from alphaloom.params import load_params
    from alphaloom.runtime.files import require_distinct, write_text
    from alphaloom.sources import load_market
    from alphaloom.sources.pivot import anchors_of

    params = load_params(None, settings or ())
    require_distinct(out, source, data)
    if source.suffix.lower() == ".json":
        pool = import_pool(source, anchors_of(load_market(params.data, data).bars) if data else None)
        pool.save(out)
        print(pool)
    else:
        text = "".join(f"{formula}\n" for _, formula in read_formulas(source, params.data.encoding, dialect))
        write_text(out, text)
        print(text, end="")
