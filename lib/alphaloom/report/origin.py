"""What made a report: its data, dates, mandate, costs, seed, release, commit and command."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from alphaloom.market import Panel, Split
from alphaloom.pages import Block, Heading, Text
from alphaloom.pages.tables import counted
from alphaloom.params import LabelParams
from alphaloom.params.backtest import READ_BY
from alphaloom.params.loading import dotted
from alphaloom.report.account import Account
from alphaloom.report.conclusion import is_a_limit, schedule
from alphaloom.report.risk import LIMITS, limits_of
from alphaloom.report.trading import cost_rates

FINGERPRINT_LENGTH = 12
_ADDRESS = re.compile(r"\w+://\S+")  # which may hold a password
_WINDOWS = {"train": "train", "valid": "validation", "test": "test"}


def of_data(panel: Panel, files: Sequence[str], fingerprint: str, label: LabelParams) -> dict[str, str]:
    """`files` describe the inputs, and `fingerprint` is a hash of the cleaned bars."""
    source = "The synthetic demo market" if panel.synthetic else "; ".join(files)
    size = f"{counted(count_members(panel), 'stock')} that were members, {panel.dates[0]} to {panel.dates[-1]}"
    return {
        "Data": f"{source}. {size}.",
        "Fingerprint of the data": fingerprint[:FINGERPRINT_LENGTH],
        "Label": f"The return over {label.horizon} trading days, from close t+{label.lag} for a score dated t.",
    }


def count_members(panel: Panel) -> int:
    """How many stocks were ever members."""
    return int(panel.member.any(axis=0).sum())


def windows(split: Split) -> str:
    spans = [f"{_WINDOWS[name]} {first} to {last}" for name, (first, last) in split.windows.items()]
    return f"{', '.join(spans).capitalize()}."


def of_account(account: Account, panel: Panel) -> dict[str, str]:
    settings, metrics = account.settings, account.metrics
    strategy = f"{metrics['strategy']}, rebalanced {schedule(account)}."
    if account.has_mandate:
        allowed = limits_of(account, panel)
        limits = "; ".join(
            f"{title.lower()} {allowed[name]:{spec}}" for name, (title, spec) in LIMITS.items() if name in allowed
        )
        side = "Market-neutral" if settings.market_neutral else "Long only"
        strategy += f" {side}; {limits}; a trade must be expected to earn {settings.cost_aversion:g} times its cost."
    elif metrics["strategy"] == "long_short":
        strategy += f" The highest of {settings.quantiles} quantiles against the lowest."
    else:
        own = {key: getattr(settings, key) for key, readers in READ_BY.items() if metrics["strategy"] in readers}
        strategy += f" {listed(own | {'top_k': settings.stocks})}."
    cap = (
        "no cap" if settings.max_volume_share is None else f"at most {settings.max_volume_share:.0%} of a day's volume"
    )
    return {
        "Strategy and mandate": strategy,
        "Account": (
            f"{settings.capital:,.0f} of capital, {metrics['first']} to {metrics['last']}. Orders fill at the next "
            f"day's {settings.fill}, with {cap}. Trading rules: {metrics['market']}."
        ),
        "Costs": cost_rates(account),
    }


def of_run() -> dict[str, str]:
    """The code and the command that are running."""
    command = shlex.join(["alphaloom", *(_ADDRESS.sub("ADDRESS", word) for word in sys.argv[1:])])
    if "DVC_EXP_NAME" in os.environ:
        command += f", in the experiment {os.environ['DVC_EXP_NAME']} of dvc exp run"
    elif "DVC_STAGE" in os.environ:
        command += ", as a stage of dvc repro"
    return {"Release": f"Alphaloom {version('alphaloom')}", "Commit": _commit(), "Command": command}


def notes_on_data(notes: Sequence[str]) -> list[Block]:
    """What was said of the bars as they were read, less what stands beside the conclusion."""
    routine = [note for note in notes if not is_a_limit(note)]
    return [Heading("Notes on the data"), *map(Text, routine)] if routine else []


def listed(settings: Mapping[str, Any]) -> str:
    """Settings as `key=value`, less those that are unset, and an endpoint's address, which may hold a password."""
    given = {key: value for key, value in dotted(settings).items() if value not in (None, [], (), {})}
    return ", ".join(f"{key}={value}" for key, value in given.items() if not _ADDRESS.search(str(value)))


def _commit() -> str:
    """Results always differ from the last commit's, so only changes to what makes them are pointed out."""
    commit = _git("rev-parse", "--verify", f"--short={FINGERPRINT_LENGTH}", "HEAD")
    if not commit:
        return "None: the project is not in git."
    changed = _git("diff", "--name-only", "--relative", "HEAD", "--", ".", ":!metrics", ":!dvc.lock", ":!*.gitignore")
    return f"{commit}, with changes to {_first_few(changed.splitlines())}" if changed else commit


def _first_few(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{', '.join(names[:2])} and {len(names) - 2} other files"


def _git(*arguments: str) -> str:
    try:
        return subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace").stdout.strip()
    except FileNotFoundError:
        return ""
