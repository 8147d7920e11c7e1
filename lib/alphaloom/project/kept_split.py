"""The day up to which a project's unset windows share the bars. It is kept, so that a new bar fits nothing again."""

from datetime import date

from alphaloom.params import SplitParams
from alphaloom.project import layout
from alphaloom.storage.files import read_json, reading, write_json

# Once the bars have grown by this share of their span, the windows are shared out afresh.
_MOST_GROWTH = 0.25
_WHAT = "the output of `alphaloom features`"


def kept_split(asked: SplitParams, first: date, last: date) -> SplitParams:
    """The split for bars from `first` to `last`: that of the last features, if these bars only go on from theirs."""
    if not asked.moves_with_new_bars:
        return asked
    record = read_json(layout.SPLIT, _WHAT) if layout.SPLIT.is_file() else {}
    as_of = last
    if record.get("first_bar") == str(first) and record.get("train") == asked.model_dump(mode="json")["train"]:
        with reading(layout.SPLIT, _WHAT):
            earlier = date.fromisoformat(record["as_of"])
        if earlier <= last <= earlier + _MOST_GROWTH * (earlier - first):
            as_of = earlier
    return asked.model_copy(update={"as_of": as_of})


def keep_split(asked: SplitParams, used: SplitParams, first: date) -> None:
    """Record what `kept_split` made of the split that was asked for. One that can't move leaves nothing to keep."""
    kept = used.model_dump(mode="json", include={"train", "as_of"}) | {"first_bar": str(first)}
    write_json(layout.SPLIT, kept if asked.moves_with_new_bars else {})
