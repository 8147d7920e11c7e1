from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Settings


def run(
    source: Annotated[Path, typer.Argument(help="An AlphaGen pool (.json), or a file with a formula on each line.")],
    out: Annotated[Path, typer.Option(help="The pool or the formulas, in Alphaloom's terms.")],
    dialect: Annotated[str, typer.Option(help="Of a file of formulas: qlib, alphagen, wq or gtja.")] = "qlib",
    data: Annotated[Path | None, typer.Option(help="Bars, for a pool that depends on price levels.")] = None,
    settings: Settings = None,
) -> None:
    """Translate an AlphaGen pool or other tools' formulas. What can't be translated is refused by name."""
    from alphaloom.compute.threads import limit_threads
    from alphaloom.console import messages_apart_from
    from alphaloom.errors import InputError
    from alphaloom.formulas.lists import read_formulas
    from alphaloom.methods.searches.common.importing import import_pool
    from alphaloom.params import load_params
    from alphaloom.params.loading import parse_settings
    from alphaloom.project.scope import require_effect
    from alphaloom.project.table_output import require_format
    from alphaloom.sources import load_market
    from alphaloom.sources.pivot import anchors_of
    from alphaloom.storage.files import require_distinct, write_text
    from alphaloom.storage.result_kinds import TRANSLATION

    is_pool = source.suffix.lower() == ".json"
    if data and not is_pool:
        raise InputError("--data would have no effect: it is for a pool, not for a file of formulas")
    params = load_params(None, settings or (), {"data.path": data} if data else {})
    limit_threads(params.threads)
    require_effect(parse_settings(settings or ()), "convert --data" if data else "convert")
    require_distinct(out, source, *params.files.values())
    require_format(out, [".json"] if is_pool else [".txt"])
    TRANSLATION.claim(out)
    with TRANSLATION.writing(out) as draft, messages_apart_from(out):
        if is_pool:
            pool = import_pool(source, anchors_of(load_market(params.data).bars) if data else None)
            pool.save(draft)
            print(pool)
        else:
            text = "".join(f"{formula}\n" for _, formula in read_formulas(source, params.data.encoding, dialect))
            write_text(draft, text)
            print(text, end="")
