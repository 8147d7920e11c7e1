"""Where the stages read and write, from the working directory: DVC runs experiments in copies of it."""

from pathlib import Path

PARAMS = Path("params.yaml")
STUDIES = Path("studies")

CODE_HASH = Path("data/code.sha256")
INGESTED = Path("data/ingested")
BENCHMARK = Path("data/benchmark.parquet")
VALIDATED = Path("data/validated")
WHOLE_FEATURES = Path("data/features/whole")
CUT_FEATURES = Path("data/features/cut")
ENCODER = Path("data/encoder")
TUNED = "_tuned"
MODELS = {
    "loom": Path("data/models/loom"),
    "alphapareto": Path("data/models/pool.json"),
    "alphapareto_tuned": Path("data/models/tuned/pool.json"),
    "maple": Path("data/models/maple"),
    "maple_tuned": Path("data/models/tuned/maple"),
}
BACKTESTS = Path("data/backtests")

# Neither git nor DVC tracks these.
CHECKPOINTS = Path(".cache/checkpoints")
RUNS = Path(".cache/runs")
DIGESTS = Path(".cache/digests")
TIMINGS = Path(".cache/timings")

METRICS = Path("metrics")
VALIDATION = METRICS / "validate.json"
BACKTEST_METRICS = METRICS / "backtest.json"
EQUITY = METRICS / "plots/equity.csv"
TABLES = METRICS / "tables"
REPORT = METRICS / "report.html"
TUNING = METRICS / "tune.json"
AUDIT = METRICS / "audit.json"
STUDY_TABLES = METRICS / "studies"
_FIT_STAGES = {"alphapareto": "discover", "alphapareto_tuned": "tuned/discover", "maple_tuned": "tuned/maple"}


def fit_metrics(model: str) -> Path:
    return METRICS / f"{_FIT_STAGES.get(model, model)}.json"


def curve(model: str) -> Path:
    return METRICS / "plots" / f"{_FIT_STAGES.get(model, model)}.csv"


def trials(method: str) -> Path:
    return METRICS / "plots" / "trials" / f"{method}.csv"


def signal(model: str) -> Path:
    return Path("data/signals") / f"{model}.parquet"


def test_metrics(model: str) -> Path:
    return METRICS / "predict" / f"{model}.json"
