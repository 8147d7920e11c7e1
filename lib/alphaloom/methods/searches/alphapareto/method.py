"""AlphaPareto as a method."""

from pathlib import Path

from alphaloom.methods.base import Run
from alphaloom.methods.searches.common.method import PoolMethod
from alphaloom.methods.searches.common.search import PoolSearch, Proposer
from alphaloom.params.methods import PolicyParams


class AlphaPareto(PolicyParams, PoolMethod):
    """A policy writes formulas, sees the pool through a language model, and is paid on four objectives.

    Its settings are those of the section `discover` in `params.yaml`.
    """

    name = "alphapareto"
    uses_gpu = True

    def unused_settings(self) -> list[str]:
        return ["fusion"] if self.encoder == "none" else []

    def proposer(self, search: PoolSearch, run: Run) -> Proposer:
        return policy_proposer(search, self, run)

    def fingerprint(self) -> object:
        return encoder_files(self)


def policy_proposer(search: PoolSearch, settings: PolicyParams, run: Run) -> Proposer:
    """The policy, whose libraries take seconds to import and so wait until it is wanted."""
    from alphaloom.methods.searches.alphapareto.agent import Agent

    return Agent(search, settings, run)


def encoder_files(settings: PolicyParams) -> list[tuple[str, int]]:
    """The name and time of each file of an encoder that is a folder here."""
    folder = Path(settings.encoder)
    return sorted((path.name, path.stat().st_mtime_ns) for path in folder.iterdir()) if folder.is_dir() else []
