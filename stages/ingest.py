from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Read the bars, membership and benchmark, then adjust and repair the bars."""
    from alphaloom.project.workspace import Workspace
    from alphaloom.runtime import layout
    from alphaloom.runtime.console import say
    from alphaloom.sources import read_market
    from alphaloom.sources.benchmark import read_benchmark, save_benchmark

    workspace = Workspace(settings, "ingest")
    data = workspace.params.data
    with workspace.ingesting():
        market = read_market(data)
        save_benchmark(read_benchmark(data), layout.BENCHMARK)
        market.save(layout.INGESTED)
    for note in market.notes:
        say(note)
    say(f"Read {len(market.bars):,} bars of {len(market.bars['symbol'].cat.categories):,} stocks.")
