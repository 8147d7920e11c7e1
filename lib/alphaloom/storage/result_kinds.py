"""The kinds of result that `--out` and its like write, and the marks that tell one which no record lists."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet

from alphaloom.storage.results import FileResult, FolderResult

SCORE_FORMAT = "%#.8g"
ORDER_FORMAT = "%.15g"
_MOST_RANKED = 100_000
_BACKTEST_HEADERS = {
    "daily.csv": "date,value,cash,return,gross_return,benchmark_return,turnover,cost",
    "holdings.csv": "date,symbol,weight,shares,price",
    "trades.csv": "date,symbol,side,shares,price,amount,cost,reason",
    "blocked.csv": "date,symbol,side,reason",
}
# These are known only by the folder's record.
_MORE_BACKTEST_TABLES = ("orders", "breaches", "attribution", "exposures", "risk", "capacity")
_STUDY_TABLES = ("summary", "paired", "objectives", "costs", "backtest")


def _is_ranked_list(path: Path) -> bool:
    """One day, best first, and single-precision scores printed to eight digits, which no one types."""
    if _parquet_result(path):
        return _parquet_result(path) == RANKED_LIST.name
    table = pd.read_csv(path, dtype=str, keep_default_na=False, nrows=_MOST_RANKED, skip_blank_lines=False)
    if list(table) != ["date", "symbol", "score"] or table["date"].nunique() != 1:
        return False
    scores = table["score"].astype(float)
    reprinted = np.char.mod(SCORE_FORMAT, scores.to_numpy(np.float32).astype(float))
    return bool(
        scores.is_monotonic_decreasing
        and (reprinted.astype(float) == scores).all()
        and (reprinted == table["score"]).any()
    )


def _is_table_of_values(path: Path) -> bool:
    return _parquet_result(path) == FORMULA_VALUES.name


def _parquet_result(path: Path) -> str | None:
    """The kind that a Parquet file's metadata names. A signal has its test window there, and pandas its own keys."""
    with path.open("rb") as file:
        if file.read(4) != b"PAR1":
            return None
    metadata = pyarrow.parquet.read_schema(path).metadata or {}
    if metadata.keys() - {b"result"} != {b"format_version"}:
        return None
    return metadata.get(b"result", FORMULA_VALUES.name.encode()).decode()


def _is_of_a_backtest(path: Path) -> bool:
    metrics = _our_json(path.with_name("metrics.json"), "basis", "lost_signal_rows", "notes")
    if path.name == "metrics.json":
        return True
    header, *rows = path.read_text(encoding="utf-8").splitlines()
    counts = {"trades.csv": metrics["trades"], "blocked.csv": metrics["blocked_orders"]}
    return header == _BACKTEST_HEADERS[path.name] and len(rows) == counts.get(path.name, len(rows))


def _is_of_a_fit(path: Path) -> bool:
    in_model_folder = path.name in ("config.json", "weights.safetensors", "trees.txt")
    _our_json(path.parents[1 if in_model_folder else 0] / "metrics.json", "refitted", "data", "train", "valid", "test")
    if in_model_folder:
        return _our_json(path.with_name("config.json"), "format_version", "method")["method"] == path.parent.name
    if path.name == "pool.json":
        return bool(_our_json(path, "format_version", "data", "exprs", "weights"))
    if path.name == "signal.parquet":
        return {b"format_version", b"test"} <= pyarrow.parquet.read_schema(path).metadata.keys()
    if path.name == "curve.csv":
        return any(column.startswith(("valid_", "train_")) for column in pd.read_csv(path, nrows=0))
    return path.name == "metrics.json"


def _is_of_a_study(path: Path) -> bool:
    runs = pd.read_csv(path.with_name("runs.csv"), nrows=0)
    text = path.read_text(encoding="utf-8")
    openings = {"equity.csv": "date,", "runs.csv": "method,universe,", "timings.csv": "method,universe,"}
    if path.suffix == ".csv":
        is_table = text.startswith(openings.get(path.name, "universe,method,"))
    else:
        is_table = "| universe | method |" in text or "universe & method &" in text
    return is_table and list(runs)[:5] == ["method", "universe", "fold", "seed", "status"]


def _our_json(path: Path, *keys: str) -> dict[str, Any]:
    """It raises unless the file has these keys, and is laid out as we write it."""
    text = path.read_text(encoding="utf-8")
    content = json.loads(text)
    if not content.keys() >= set(keys) or text != json.dumps(content, indent=2, ensure_ascii=False) + "\n":
        raise ValueError(f"{path} is not ours")
    return content


RANKED_LIST = FileResult("ranked list", _is_ranked_list)
FORMULA_VALUES = FileResult("table of formula values", _is_table_of_values)
ORDERS = FileResult("list of orders")
TRANSLATION = FileResult("translation")
BACKTEST = FolderResult(
    "backtest",
    (*_BACKTEST_HEADERS, *(f"{table}.csv" for table in _MORE_BACKTEST_TABLES), "metrics.json"),
    _is_of_a_backtest,
)
STUDY = FolderResult(
    "study",
    (
        "runs.csv",
        "timings.csv",
        "equity.csv",
        "report.html",
        *(f"{table}.{suffix}" for table in _STUDY_TABLES for suffix in ("csv", "md", "tex")),
    ),
    _is_of_a_study,
)


def fit_result(model_folder: str | None) -> FolderResult:
    """What `fit` writes, for a model that is saved in a folder of that name, or else as a pool."""
    in_folder = (f"{model_folder}/{name}" for name in ("config.json", "weights.safetensors", "trees.txt"))
    model = in_folder if model_folder else ["pool.json"]
    return FolderResult("fit", (*model, "curve.csv", "signal.parquet", "metrics.json"), _is_of_a_fit)
