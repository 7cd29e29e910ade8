"""Rows of Parquet files and hub data sets. Their libraries are slow to import, so that waits until needed."""

import contextlib
import io
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from degentui.corpus.text_files import Placed
from degentui.errors import UserError, first_line

BATCH = 256


def parquet_rows(path: Path) -> Placed:
    import pyarrow
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            yield from _rows(str(path), file.iter_batches(BATCH))
    except (OSError, pyarrow.ArrowException) as error:
        raise UserError(
            f"Cannot read {path} as Parquet: {first_line(error).rstrip('.')}. "
            "Copy it again, or in a clone run `git lfs pull`."
        ) from error


def hub_splits(name: str, config: str | None, split: str | None) -> dict[str, Placed]:
    """The rows of each split, or of the one named."""
    import datasets

    from degentui.model.hub import downloaded_data_set

    try:
        # Its notices, about caches and the like, would come before our one line.
        with contextlib.redirect_stdout(io.StringIO()):
            datasets.logging.set_verbosity_error()
            if folder := downloaded_data_set(name):
                # Streamed from its files, and with its locks elsewhere, since the cache may be read-only.
                with tempfile.TemporaryDirectory() as locks:
                    options = {"split": split, "streaming": True, "cache_dir": locks}
                    loaded = datasets.load_dataset(str(folder), config, **options)
            else:
                loaded = datasets.load_dataset(name, config, split=split)
    except datasets.exceptions.DatasetNotFoundError as error:
        raise UserError(
            f"{name} is not a file, nor a hub data set that you can read. "
            "Check the name, and for a gated one run `hf auth login`."
        ) from error
    except OSError as error:
        raise UserError(
            f"{name} is not a file, and the hub did not give a data set of that name ({first_line(error)}). "
            f"Check the name. For an offline node, first run `degentui download --dataset {name}`."
        ) from error
    except Exception as error:
        cause = " ".join(str(error).split("Example of usage")[0].split()).rstrip(".")
        raise UserError(
            f"Cannot load {name}: {cause}. Name a config and a split as owner/name/config:split."
        ) from error
    tables = {split: loaded} if split else loaded
    return {key: _split_rows(f"{name}:{key}", rows) for key, rows in tables.items()}


def _split_rows(name: str, split: Any) -> Placed:
    import pyarrow

    try:
        yield from _rows(name, split.with_format("arrow").iter(BATCH))
    except (OSError, ValueError, pyarrow.ArrowException) as error:
        raise UserError(f"Cannot read {name}: {first_line(error)}. Download it again.") from error


def _rows(name: str, batches: Iterable[Any]) -> Placed:
    rows = (row for batch in batches for row in _plain_rows(batch))
    return ((f"{name}, row {number}", row) for number, row in enumerate(rows, 1))


def _plain_rows(batch: Any) -> Iterator[dict[str, Any]]:
    columns = {
        name: _values(name, column) for name, column in zip(batch.schema.names, batch.columns, strict=True)
    }
    # By way of JSON, dates, decimals and bytes become text, and NaN becomes null.
    plain = msgspec.json.decode(msgspec.json.encode(columns, enc_hook=str))
    return (dict(zip(plain, row, strict=True)) for row in zip(*plain.values(), strict=True))


def _values(name: str, column: Any) -> list[Any]:
    import pyarrow

    if name == "chunk_summary" and pyarrow.types.is_list(column.type):
        lists = column.combine_chunks() if isinstance(column, pyarrow.ChunkedArray) else column
        if "repetition" in getattr(lists.type.value_type, "names", ()):
            # A dict for each of the authors' tens of millions of tokens would take minutes to build.
            labels = lists.values.field("repetition")
            column = pyarrow.ListArray.from_arrays(lists.offsets, labels)
    values: list[Any] = column.to_pylist()
    return values
