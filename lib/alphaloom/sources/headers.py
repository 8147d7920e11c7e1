"""From a file's headers to our columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from alphaloom.sources.cells import CellError
from alphaloom.sources.columns import FILTER_PREFIX, Layout, header_key, plain_name

OF_SYMBOL = " of "  # in a wide table, "score of AAPL" is one symbol's column

_UNNAMED = re.compile(r"|Unnamed: \d+|index|level_\d|__index_level_\d__")  # as pandas saves an index with no name
_TICKERS_TOO = ("t", "day", "time")
_BLOOMBERG_SUFFIX = re.compile(r"( [A-Z]{2})? Equity$", re.IGNORECASE)


def find_columns(headers: Sequence[str], layout: Layout) -> dict[str, int]:
    """The position of each of our columns. It refuses a header that lacks one, or has one twice."""
    found = layout.recognise(headers)
    if layout.value and layout.value not in found:
        if "symbol" in found:
            found |= _lone_value(headers, found, layout.value)
        elif wide := _wide_columns(headers, layout):
            return wide
    _require_columns(headers, found, layout)
    keys = [header_key(header) for header in headers]
    for column, position in found.items():
        if keys[position] and keys.count(keys[position]) > 1:
            raise CellError(f"it has two {plain_name(column)} columns")
    if "amount" in found:
        name = _amount_name(keys[found["amount"]], keys)
        found[name] = found.pop("amount")
    return found


def _amount_name(key: str, keys: Sequence[str]) -> str:
    """The amount's name with its unit, where the header or the vendor's convention (tushare's, Wind's) gives one."""
    if key.endswith("万元"):
        return "amount in ten thousands"
    is_tushare = key == "amount" and ("tscode" in keys or "vol" in keys)
    return "amount in thousands" if is_tushare or key in ("sdqamount", "成交额千元") else "amount"


def _require_columns(headers: Sequence[str], found: dict[str, int], layout: Layout) -> None:
    shown = ", ".join(headers[:20])[:300] or "nothing"
    lacking = layout.lacks(found)
    if missing := [plain_name(column) for column in lacking if not column.startswith(FILTER_PREFIX)]:
        raise CellError(
            f"it has no {' or '.join(missing)} column; its header has {shown}. Map other headers with data.columns, "
            f"as in {{{missing[0]}: MyHeader}}, or list the columns there if the bars have no header"
        )
    if lacking:
        raise CellError(f"data.rows names the header {plain_name(lacking[0])}, but its header has {shown}")
    for ours, theirs in layout.renamed:
        if layout.is_bars and ours in (*layout.required, *layout.optional) and ours not in found:
            raise CellError(f"data.columns names the header {theirs}, but its header has {shown}")


def _named(headers: Sequence[str]) -> list[int]:
    return [position for position, header in enumerate(headers) if not _UNNAMED.fullmatch(header.strip())]


def _lone_value(headers: Sequence[str], found: dict[str, int], value: str) -> dict[str, int]:
    """The one column beside the date and symbol, whatever its name."""
    taken = (found.get("date"), found["symbol"], found.get("in_sample"))
    others = [position for position in _named(headers) if position not in taken]
    if len(others) != 1:
        return {}
    if header_key(headers[others[0]]) in ("rank", "ranking", "排名"):
        raise CellError(
            f"it has a rank and no {value}, and the best rank may be the lowest or the highest: "
            f"give a {value} column in which higher is better"
        )
    return {value: others[0]}


def _wide_columns(headers: Sequence[str], layout: Layout) -> dict[str, int]:
    """The columns of a table with dates down the side and symbols on top. Empty if it has no such shape."""
    named = _named(headers)
    not_tickers = [
        header if at == 0 or header_key(header) not in _TICKERS_TOO else "" for at, header in enumerate(headers)
    ]
    unnamed = [position for position in range(len(headers)) if position not in named]
    found = layout.recognise(not_tickers)
    date = found.get("date", unnamed[0] if unnamed else None)
    flags = {"in_sample": found["in_sample"]} if "in_sample" in found else {}
    symbols = [position for position in named if position not in (date, *flags.values())]
    if date is None or len(symbols) < 2:
        return {}
    [(commonest, count)] = Counter(headers[position].strip() for position in symbols).most_common(1)
    if count > 1:
        raise CellError(f"it has two {commonest} columns")
    values = {f"{layout.value}{OF_SYMBOL}{headers[position].strip()}": position for position in symbols}
    return {"date": date, **flags, **values}


def find_blocks(
    headers: Sequence[str], lines_above: Iterable[Sequence[str]], layout: Layout
) -> dict[str, dict[str, int]]:
    """Each stock's columns where stocks lie side by side under their tickers, as in Bloomberg's sheets. Else empty."""
    keys = [header_key(header) for header in headers]
    close = layout.recognise(headers).get("close")
    if not layout.is_bars or close is None or keys.count(keys[close]) < 2:
        return {}
    for labels in lines_above:
        blocks = _blocks_under(labels, headers, layout)
        if len(blocks) == keys.count(keys[close]):
            tickers = [_BLOOMBERG_SUFFIX.sub("", label) for label in blocks]
            return dict(zip(tickers, blocks.values(), strict=True)) if len(set(tickers)) == len(blocks) else blocks
    return {}


def _blocks_under(labels: Sequence[str], headers: Sequence[str], layout: Layout) -> dict[str, dict[str, int]]:
    """A label covers the columns up to the next label. A block's dates are the nearest to the left of its close."""
    dates = [position for position, header in enumerate(headers) if "date" in layout.recognise([header])]
    covered: dict[str, list[int]] = {}
    label = ""
    for position in range(len(headers)):
        if position < len(labels) and labels[position].strip():
            label = labels[position].strip()
        if label and position not in dates:
            covered.setdefault(label, []).append(position)
    blocks = {}
    for label, positions in covered.items():
        found = layout.recognise(headers[position] for position in positions)
        block = {column: positions[at] for column, at in found.items()}
        if before := [position for position in dates if position < block.get("close", 0)]:
            block["date"] = before[-1]
        if "date" in block and "symbol" not in block and not layout.lacks(block):
            blocks[label] = block
    return blocks
