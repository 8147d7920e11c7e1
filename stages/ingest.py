from alphaloom.stages.options import Settings


def run(settings: Settings = None) -> None:
    """Read the bars, membership and benchmark, then adjust and rebase."""
    from alphaloom.project.workspace import Workspace
    from alphaloom.runtime import layout
    from alphaloom.runtime.console import say
    from alphaloom.sources import read_market
    from alphaloom.sources.benchmark import read_benchmark, save_benchmark

    data = Workspace(settings).params.data
    market, benchmark = read_market(data), read_benchmark(data)
    market.save(layout.INGESTED)
    save_benchmark(benchmark, layout.BENCHMARK)
    for note in market.notes:
        say(note)
    say(f"Read {len(market.bars):,} bars of {len(market.bars['symbol'].cat.categories):,} stocks.")
