from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Check the bars. A few bad ones are set aside and counted; structural faults stop the run."""
    from alphaloom.project.workspace import Workspace
    from alphaloom.runtime import layout
    from alphaloom.runtime.files import write_metrics
    from alphaloom.sources import Market, Screening
    from alphaloom.sources.expectations import run_suite

    Workspace(settings)
    screening = Screening(Market.load(layout.INGESTED, "ingest"))
    screening.verdict(run_suite(screening.checks, len(screening.bars)))
    screening.cleaned().save(layout.VALIDATED)
    summary = screening.summary()
    write_metrics(layout.VALIDATION, summary)
    print(
        f"{summary['rows']:,} bars of {summary['stocks']:,} stocks, {summary['first']} to {summary['last']}, "
        f"passed {len(screening.checks)} checks. {summary['suspended']:,} are suspensions."
    )
    for finding in screening.findings():
        print(finding)
