import logging

from alphaloom.stages.options import Settings

logger = logging.getLogger(__name__)


def run(settings: Settings = None) -> None:
    """Read the bars, membership and benchmark, then adjust and repair the bars."""
    from alphaloom.project import layout
    from alphaloom.project.workspace import Workspace
    from alphaloom.sources import read_market
    from alphaloom.sources.benchmark import read_benchmark, save_benchmark

    workspace = Workspace(settings, "ingest")
    data = workspace.params.data
    with workspace.ingesting():
        market = read_market(data)
        save_benchmark(read_benchmark(data), layout.BENCHMARK)
        market.save(layout.INGESTED)
    for note in market.notes:
        logger.warning(note)
    logger.info(f"Read {len(market.bars):,} bars of {len(market.bars['symbol'].cat.categories):,} stocks.")
