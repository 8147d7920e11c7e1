import logging
from pathlib import Path
from typing import Annotated

import typer

from alphaloom.stages.options import Bars, Members, Settings

logger = logging.getLogger(__name__)


def run(
    out: Annotated[Path | None, typer.Option(help="Only list the findings, in this file. Needs no project.")] = None,
    data: Bars = None,
    members: Members = None,
    settings: Settings = None,
) -> None:
    """Check the clean bars with Great Expectations, and say what was repaired or set aside."""
    from alphaloom.errors import InputError

    if out:
        _list_findings(out, data, members, settings)
    elif data or members:
        raise InputError("--data and --members go with --out, the file for the findings")
    else:
        _validate(settings)


def _validate(settings: list[str] | None) -> None:
    import shutil
    from concurrent.futures import ThreadPoolExecutor

    from alphaloom.project import layout
    from alphaloom.project.workspace import Workspace
    from alphaloom.sources import Market
    from alphaloom.storage.files import replacing, write_metrics

    workspace = Workspace(settings, "validate")
    suite = workspace.params.data.suite
    with workspace.validating(), ThreadPoolExecutor(1) as background:
        loading = background.submit(Market.load, layout.INGESTED, "ingest")
        from alphaloom.sources.expectations import check_own_suite, check_promises  # which takes seconds too

        market = loading.result()
        check_promises(market.bars)
        if suite:
            market.finding_notes.extend(check_own_suite(market.bars, suite))
            market.save(layout.VALIDATED)
        else:
            with replacing(layout.VALIDATED) as draft:
                shutil.copytree(layout.INGESTED, draft)
    summary = market.summary()
    write_metrics(layout.VALIDATION, summary)
    print(
        f"{summary['rows']:,} rows of {summary['stocks']:,} stocks, {summary['first']} to {summary['last']}, passed. "
        f"{summary['suspended']:,} are suspensions."
    )
    for note in market.finding_notes:
        print(note)


def _list_findings(out: Path, data: Path | None, members: Path | None, settings: list[str] | None) -> None:
    from alphaloom.project.bars import BarsInUse
    from alphaloom.project.table_output import TableOutput
    from alphaloom.sources import load_market
    from alphaloom.storage.results import FileResult

    params = BarsInUse("validate", data, members, settings).params
    output = TableOutput(out, FileResult("list of findings"), ".csv", list(params.files.values()))
    findings = load_market(params.data).findings
    output.write(findings)
    logger.info(f"Wrote {len(findings):,} findings to {out}.")
