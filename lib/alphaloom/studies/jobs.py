"""One fit as a parcel that any process or machine can carry out, and the zip file that comes back."""

import io
import json
import tempfile
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
from threadpoolctl import threadpool_limits

from alphaloom.evaluation.signal import Signal, write_long_table
from alphaloom.market import Dataset, Panel, Split
from alphaloom.market.levels import Anchors
from alphaloom.methods import Fit, fit_method, load_model
from alphaloom.methods.assessment import assess, assess_fit
from alphaloom.methods.harness import Harness
from alphaloom.methods.identity import fit_key
from alphaloom.params import Params
from alphaloom.runtime import console, layout
from alphaloom.runtime.errors import InputError, first_line
from alphaloom.runtime.files import write_csv, write_json
from alphaloom.runtime.hashing import code_hash
from alphaloom.runtime.threads import limit_threads

_BEFORE_REFIT = "before_refit"


class Pruned(Exception):
    """A job's `referee` stopped it."""


@dataclass(frozen=True, eq=False)
class Job:
    """It scores the split's last window. `referee(share done, best figure)` says whether to give up."""

    title: str
    method: str
    params: Params
    split: Split
    data_hash: str
    anchors: Anchors | None = None
    referee: Callable[[float, float], bool] | None = None
    code: str = field(default_factory=code_hash)

    @property
    def threads(self) -> int:
        """The same wherever it runs, because the thread count changes torch's rounding."""
        return self.params.threads or 1

    @cached_property
    def key(self) -> str:
        params = self.params.model_copy(update={"threads": self.threads})
        return fit_key(self.method, params, self.data_hash, str(self.split), dict(params.label), repr(self.referee))


@dataclass(frozen=True)
class Failure:
    reason: str


class Result:
    """`figures` has `pruned`, and if that is false the other parts exist too."""

    def __init__(self, archive: Path) -> None:
        self.archive = archive
        with zipfile.ZipFile(archive) as files:
            if files.testzip():
                raise zipfile.BadZipFile
            self.figures: dict[str, Any] = json.loads(files.read("figures.json"))

    @property
    def curve(self) -> pd.DataFrame:
        return pd.read_csv(self._open("curve.csv"))

    @property
    def signal(self) -> Signal:
        return Signal.from_parquet(self._open("signal.parquet"))

    def fit(self, device: str) -> Fit:
        with zipfile.ZipFile(self.archive) as files, tempfile.TemporaryDirectory() as folder:
            files.extractall(folder)
            before = load_model(Path(folder, _BEFORE_REFIT), device) if self.figures["refitted"] else None
            return Fit(load_model(Path(folder), device), self.curve, self.figures["fit"], before_refit=before)

    def _open(self, name: str) -> io.BytesIO:
        with zipfile.ZipFile(self.archive) as files:
            return io.BytesIO(files.read(name))


def attempt(panel: Panel, job: Job) -> bytes | Failure:
    """What a worker runs. It needs no file of the project's."""
    console.silence()
    limit_threads(job.threads)
    pyarrow.set_cpu_count(job.threads)
    try:
        with threadpool_limits(job.threads), tempfile.TemporaryDirectory() as folder:
            _carry_out(panel, job, Path(folder))
            return _zipped(Path(folder))
    except InputError as error:
        return Failure(str(error))
    except Exception as error:  # one run's bug must not cost the others
        return Failure(f"{type(error).__name__}: {first_line(error)}")


def _carry_out(panel: Panel, job: Job, folder: Path) -> None:
    if job.code != code_hash():
        raise InputError("this worker has other Alphaloom code than the study: install the same release on every node")

    def on_progress(done: float, best: float) -> None:
        if job.referee and job.referee(done, best):
            raise Pruned

    dataset = Dataset.labelled(panel, job.split, job.params.label, job.anchors)
    harness, started = Harness(layout.CHECKPOINTS / job.key, on_progress=on_progress), time.perf_counter()
    try:
        fit = fit_method(job.method, dataset, job.params, harness)
    except Pruned:
        figures: dict[str, Any] = {"pruned": True}
    else:
        timings = {"seconds": time.perf_counter() - started} | fit.timings
        *_, last = job.split.windows
        signal = fit.judged_on(last).score(panel, dataset.days(last))
        figures = assess_fit(fit, dataset, ["valid"] * (last != "valid"))
        figures |= assess(fit.judged_on(last), dataset, [last], signal)
        figures |= {"pruned": False, "fit": fit.figures, "timings": timings}
        fit.model.save(folder / fit.model.file_name)
        if fit.before_refit:
            fit.before_refit.save(folder / _BEFORE_REFIT / fit.model.file_name)
        write_csv(folder / "curve.csv", fit.curve)
        write_long_table(folder / "signal.parquet", signal.frame, {})
    write_json(folder / "figures.json", figures)


def _zipped(folder: Path) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder))
    return content.getvalue()
