"""Where the stages read and write, from the working directory: DVC runs experiments in copies of it."""

from dataclasses import dataclass
from pathlib import Path

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
STUDIES = Path("studies")

FINGERPRINTS = Path("data/fingerprints")
SHARED_FINGERPRINT = Path("data/code.sha256")  # the one that every stage depends on, in a first-release dvc.yaml
INGESTED = Path("data/ingested")
BENCHMARK = Path("data/benchmark.parquet")
VALIDATED = Path("data/validated")
WHOLE_FEATURES = Path("data/features/whole")
CUT_FEATURES = Path("data/features/cut")
ENCODER = Path("data/encoder")
MODELS = Path("data/models")
SIGNALS = Path("data/signals")
BACKTESTS = Path("data/backtests")
LIVE_MODEL = MODELS / "live"
# DVC doesn't track it, since a checkout or an experiment would then rewind it.
JOURNAL = Path("data/journal")

# Neither git nor DVC tracks these.
CACHE = Path(".cache")
CHECKPOINTS = CACHE / "checkpoints"
DIGESTS = CACHE / "digests"
NOTES = CACHE / "notes.json"
TIMINGS = CACHE / "timings"

METRICS = Path("metrics")
PLOTS = METRICS / "plots"
TRIALS = PLOTS / "trials"
EQUITY = PLOTS / "equity.csv"
TEST_METRICS = METRICS / "predict"
SPLIT = METRICS / "split.json"
VALIDATION = METRICS / "validate.json"
BACKTEST_METRICS = METRICS / "backtest.json"
TABLES = METRICS / "tables"
REPORT = METRICS / "report.html"
TUNING = METRICS / "tune.json"
AUDIT = METRICS / "audit.json"
MONITOR = METRICS / "monitor"
STUDY_TABLES = METRICS / "studies"

# The methods that have a stage of their own, and its name. The stage `others` fits any other.
OWN_STAGES = {"loom": "loom", "alphapareto": "discover", "maple": "maple"}
# Those whose tuned model has files of its own too. It is a copy of the untuned one if no trial wins.
ALWAYS_TUNED = ("alphapareto", "maple")
OTHERS = "others"
TUNED = "tuned"
POOL = "pool.json"


@dataclass(frozen=True)
class ModelFiles:
    """Where the pipeline keeps one model, and all that comes of it."""

    method: str
    tuned: bool = False

    @property
    def name(self) -> str:
        return f"{self.method}_{TUNED}" if self.tuned else self.method

    @property
    def stage(self) -> str:
        """The stage that fits it."""
        return "tune" if self.tuned else OWN_STAGES.get(self.method, OTHERS)

    @property
    def is_other(self) -> bool:
        """Whether it shares the stage `predict@others`, since DVC must know every other stage's files by name."""
        return self.method not in (ALWAYS_TUNED if self.tuned else OWN_STAGES)

    @property
    def model(self) -> Path:
        return self._of_fit(MODELS, POOL if self.method == "alphapareto" else self.method)

    @property
    def metrics(self) -> Path:
        return self._of_fit(METRICS, f"{OWN_STAGES.get(self.method, self.method)}.json")

    @property
    def curve(self) -> Path:
        return self._of_fit(PLOTS, f"{OWN_STAGES.get(self.method, self.method)}.csv")

    @property
    def of_fit(self) -> tuple[Path, Path, Path]:
        """All that its fit writes."""
        return self.model, self.metrics, self.curve

    @property
    def trials(self) -> Path:
        return TRIALS / f"{self.method}.csv"

    @property
    def signal(self) -> Path:
        return self._of_predict(SIGNALS, f"{self.name}.parquet")

    @property
    def test_metrics(self) -> Path:
        return self._of_predict(TEST_METRICS, f"{self.name}.json")

    @property
    def backtest(self) -> Path:
        return BACKTESTS / self.name

    def _of_fit(self, folder: Path, name: str) -> Path:
        if self.tuned:
            return folder / TUNED / name
        return folder / OTHERS / name if self.is_other else folder / name

    def _of_predict(self, folder: Path, name: str) -> Path:
        return folder / OTHERS / name if self.is_other else folder / name
