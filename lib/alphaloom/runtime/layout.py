"""Where the stages read and write, from the working directory: DVC runs experiments in copies of it."""

from pathlib import Path

PARAMS = Path("params.yaml")

CODE_HASH = Path("data/code.sha256")
INGESTED = Path("data/ingested")
BENCHMARK = Path("data/benchmark.parquet")
VALIDATED = Path("data/validated")
WHOLE_FEATURES = Path("data/features/whole")
CUT_FEATURES = Path("data/features/cut")
ENCODER = Path("data/encoder")
MODELS = {"alphapareto": Path("data/models/pool.json")}

METRICS = Path("metrics")
VALIDATION = METRICS / "validate.json"
_FIT_STAGES = {"alphapareto": "discover"}


def fit_metrics(model: str) -> Path:
    return METRICS / f"{_FIT_STAGES.get(model, model)}.json"


def curve(model: str) -> Path:
    return METRICS / "plots" / f"{_FIT_STAGES.get(model, model)}.csv"


def signal(model: str) -> Path:
    return Path("data/signals") / f"{model}.parquet"


def test_metrics(model: str) -> Path:
    return METRICS / "predict" / f"{model}.json"
