"""How the issued scores and the account have done since, judged from the journal and the present bars."""

from alphaloom.live.monitor.checks import Check
from alphaloom.live.monitor.result import Monitor, run_monitor

__all__ = ["Check", "Monitor", "run_monitor"]
