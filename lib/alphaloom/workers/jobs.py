"""One fit as a job that any process or machine can carry out, and the zip file that comes back."""

import io
import json
import logging
import tempfile
import time
import traceback
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import cloudpickle
import pandas as pd
import pyarrow
from threadpoolctl import threadpool_limits

from alphaloom.compute.threads import limit_threads
from alphaloom.errors import InputError, first_line, is_out_of_memory
from alphaloom.evaluation.signal import Signal, write_long_table
from alphaloom.formulas import pack_operators, unpack_operators
from alphaloom.imports import source_hash
from alphaloom.market import Dataset, Panel, Split
from alphaloom.market.levels import Anchors
from alphaloom.methods import Checkpoints, Fit, Method, fit_key, fit_method, load_model
from alphaloom.methods.assessment import assess
from alphaloom.methods.fitting import code_hash_of
from alphaloom.methods.model import CannotSave
from alphaloom.params import LabelParams, Params
from alphaloom.storage.files import write_csv, write_json

_MODEL = "model"
_BEFORE_REFIT = "before_refit"


class Pruned(Exception):
    """A job's `pruner` stopped it."""


@dataclass(frozen=True, eq=False)
class Job:
    """A method to fit, and to score on the last window of the split.

    `params` give the seed, device, threads and label. A test window is judged on `test_label`, if that is another.
    `pruner(share done, best figure)` says whether to give up.
    """

    title: str
    method: Method
    params: Params
    split: Split
    data_hash: str
    anchors: Anchors | None = None
    pruner: Callable[[float, float], bool] | None = None
    test_label: LabelParams | None = None

    @property
    def threads(self) -> int:
        """The same number wherever it runs, because the thread count changes torch's rounding."""
        return self.params.threads or 1

    @cached_property
    def key(self) -> str:
        """The name of its result in the cache."""
        params = self.params.model_copy(update={"threads": self.threads})
        task = [str(self.split), params.label, self.test_label, repr(self.pruner), source_hash(__name__)]
        return fit_key(self.method, params, self.data_hash, *task)


@dataclass(frozen=True)
class Parcel:
    """A job on its way to one of this program's workers, with any class or operator that a notebook has defined."""

    operators: bytes
    job: bytes
    code: str
    checkpoints: Path

    @classmethod
    def of(cls, job: Job, checkpoints: Path) -> Self:
        return cls(pack_operators(), cloudpickle.dumps(job), code_hash_of(job.method), checkpoints)

    def opened(self) -> Job:
        unpack_operators(self.operators)
        job = cloudpickle.loads(self.job)
        if code_hash_of(job.method) != self.code:
            raise InputError("this worker has other code than the study: install the same releases on every node")
        return job


@dataclass(frozen=True)
class Failure:
    """A job that raised an error, or whose worker died."""

    reason: str


class Result:
    """A finished job's zip file. `figures` has `pruned`, and if that is false the other parts exist too."""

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

    @property
    def valid_signal(self) -> Signal:
        """The scores of validation, from before any refit."""
        return Signal.from_parquet(self._open("valid.parquet"))

    def fit(self, device: str) -> Fit | None:
        """The fit with its models, or None if they are of a kind that can't be saved and loaded."""
        with zipfile.ZipFile(self.archive) as files, tempfile.TemporaryDirectory() as folder:
            files.extractall(folder)
            try:
                model = load_model(Path(folder, _MODEL), device)
                before = load_model(Path(folder, _BEFORE_REFIT), device) if self.figures["refitted"] else None
            except InputError:
                return None
        return Fit(model, model.provenance.chosen, self.curve, self.figures["fit"], before_refit=before)

    def _open(self, name: str) -> io.BytesIO:
        with zipfile.ZipFile(self.archive) as files:
            return io.BytesIO(files.read(name))


def attempt(panel: Panel, parcel: Parcel) -> bytes | Failure:
    """What a worker runs. It needs no file of the project's."""
    logging.disable()
    try:
        job = parcel.opened()
        limit_threads(job.threads)
        pyarrow.set_cpu_count(job.threads)
        with threadpool_limits(job.threads), tempfile.TemporaryDirectory() as folder:
            write_json(Path(folder, "figures.json"), _carry_out(panel, job, parcel.checkpoints, Path(folder)))
            return _zipped(Path(folder))
    except InputError as error:
        return Failure(str(error))
    except Exception as error:  # one run's bug must not cost the others
        if is_out_of_memory(error):
            return Failure("memory ran out: lower the workers param")
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Failure(f"{type(error).__name__}: {first_line(error)} ({Path(place.filename).name}:{place.lineno})")


def _carry_out(panel: Panel, job: Job, checkpoints: Path, folder: Path) -> dict[str, Any]:
    """Write the job's results into the folder, and return its figures."""

    def on_progress(done: float, best: float) -> None:
        if job.pruner and job.pruner(done, best):
            raise Pruned

    dataset = Dataset.labelled(panel, job.split, job.params.label, job.anchors)
    started = time.perf_counter()
    try:
        fit = fit_method(job.method, dataset, job.params, Checkpoints(checkpoints, on_progress))
    except Pruned:
        return {"pruned": True}
    timings = {"seconds": time.perf_counter() - started, **fit.timings}

    signal = fit.judged_on("valid").score(panel, dataset.days("valid"))
    figures = {"refitted": fit.before_refit is not None} | assess(fit.judged_on("valid"), dataset, ["valid"], signal)
    if "test" in job.split.windows:
        write_long_table(folder / "valid.parquet", signal.frame[["date", "symbol", "score"]], {})
        signal = fit.model.score(panel, dataset.days("test"))
        label = job.test_label or dataset.label
        judged = dataset if label == dataset.label else Dataset.labelled(panel, job.split, label, None)
        figures |= assess(fit.model, judged, ["test"], signal)
    with suppress(CannotSave):
        fit.model.save(folder / _MODEL)
        if fit.before_refit:
            fit.before_refit.save(folder / _BEFORE_REFIT)
    write_csv(folder / "curve.csv", fit.curve)
    write_long_table(folder / "signal.parquet", signal.frame, {})
    return figures | {"pruned": False, "fit": fit.figures, "timings": timings}


def _zipped(folder: Path) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder))
    return content.getvalue()
