"""Whether files fit in memory, judged before they take it."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from alphaloom.params import DataParams
from alphaloom.sources.cells import CellError

PARQUET = (".parquet", ".pq")
SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
TEXT = (".csv", ".tsv", ".txt", ".gz")

# The peak of the hungriest stage, measured on rows of about 60 letters.
_BYTES_PER_ROW = 240
_BYTES_PER_LETTER = 4
_BYTES_PER_CELL = 40
_USUAL_EXPANSION = 4
# Tables of prices expand under 20 times. Any file may expand to the second figure.
_MOST_EXPANSION = 100
_HARMLESS_BYTES = 64_000_000
_CHUNK_BYTES = 1 << 22
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')


def require_room(paths: Sequence[Path], options: DataParams) -> None:
    """Refuse files that need more than `data.max_gigabytes`. It goes by sizes alone, so that it is quick."""
    _require_bytes(sum(map(_memory_needed, paths)), options, "about")


def require_room_for_rows(rows: int, options: DataParams) -> None:
    _require_bytes(rows * _BYTES_PER_ROW, options, "about")


def read_bytes(path: Path, options: DataParams) -> bytes | bytearray:
    """A file's content, unpacked if it is compressed. The size that such a file declares may be false."""
    with pa.input_stream(path) as stream:
        if not isinstance(stream, pa.CompressedInputStream):
            return stream.read()
        content = bytearray()
        try:
            while chunk := stream.read(_CHUNK_BYTES):
                content += chunk
                _require_bytes(len(content) * _BYTES_PER_LETTER, options, "over")
                _require_usual_expansion(path, len(content))
        except OSError as error:
            raise CellError(f"it cannot be unpacked: {error}") from error
        return content


def _require_bytes(needed: float, options: DataParams, how_exact: str) -> None:
    if needed / 1e9 > options.max_gigabytes:
        raise CellError(
            f"it would need {how_exact} {needed / 1e9:,.3g} GB of memory, and data.max_gigabytes is "
            f"{options.max_gigabytes:g}: raise that, or give fewer stocks or years"
        )


def _require_usual_expansion(path: Path, unpacked: int) -> None:
    if unpacked > max(_HARMLESS_BYTES, _MOST_EXPANSION * path.stat().st_size):
        raise CellError(
            f"{path.name} expands to over {_MOST_EXPANSION} times its size, which market data does not, and could "
            "pass data.max_gigabytes. If it is sound, give it as plain CSV"
        )


def _memory_needed(path: Path) -> float:
    suffix = path.suffix.lower()
    if suffix in PARQUET:
        try:
            return pyarrow.parquet.read_metadata(path).num_rows * _BYTES_PER_ROW
        except pa.ArrowException:
            return 0  # reading it will name the file
    size = path.stat().st_size
    if suffix == ".gz":
        declared = min(_declared_gzip_size(path), _MOST_EXPANSION * size)  # a file that was cut short declares anything
        return max(declared, _USUAL_EXPANSION * size) * _BYTES_PER_LETTER
    if suffix in SHEETS:
        return max(_workbook_memory(path), _USUAL_EXPANSION * size * _BYTES_PER_LETTER)
    return size * _BYTES_PER_LETTER


def _declared_gzip_size(path: Path) -> int:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4))
        return int.from_bytes(file.read(4), "little")


def _workbook_memory(path: Path) -> int:
    """From the size of its parts, and of each sheet's rectangle: one far cell makes that huge."""
    try:
        with zipfile.ZipFile(path) as book:
            unpacked = sum(part.file_size for part in book.infolist())
            _require_usual_expansion(path, unpacked)
            cells = 0
            for name in book.namelist():
                if name.startswith("xl/worksheets/"):
                    with book.open(name) as sheet:
                        cells += _cell_count(sheet.read(4096))
    except CellError:
        raise
    except Exception:  # zipfile and zlib have many kinds; an old .xls is no zip, and reading names a damaged file
        return 0
    return max(2 * unpacked, cells * _BYTES_PER_CELL)


def _cell_count(sheet_head: bytes) -> int:
    match = _LAST_CELL.search(sheet_head)
    if not match:
        return 0
    columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(match[1])))
    return columns * int(match[2])
