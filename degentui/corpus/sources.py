"""From what the user names (a file, a folder or a hub data set) to its raw rows and their splits."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from degentui.corpus.arrow import hub_splits, parquet_rows
from degentui.corpus.text_files import Placed, csv_rows, json_rows
from degentui.errors import UserError
from degentui.records.generation import SPLITS, Split

SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet", ".csv", ".tsv")
SPREADSHEETS = (".xlsx", ".xls", ".ods")
METADATA = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
HUB_NAME = re.compile(r"(?P<name>\w[\w.-]*/\w[\w.-]*)(/(?P<config>[\w.-]+))?(:(?P<split>.+))?")
SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def split_named(name: str) -> Split | None:
    """The split in a name such as `Val`, `test_sft` or `data/train-00000-of-00002.parquet`."""
    words = reversed(re.findall("[a-z]+", name.lower()))
    return next((SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS), None)


def raw_rows(source: Path | str, is_column: Callable[[str], bool]) -> Iterator[tuple[str, Any, Split | None]]:
    """Each row with its place and its split. `is_column` tells a CSV file's header from a title."""
    parts = [(split_named(name), rows) for name, rows in _parts(source, is_column).items()]
    if all(split == "train" for split, _ in parts):  # the hub calls any undivided data set `train`
        parts = [(None, rows) for _, rows in parts]
    for split, rows in sorted(parts, key=lambda part: (*SPLITS, None).index(part[0])):
        for place, row in rows:
            yield place, row, split


def _parts(source: Path | str, is_column: Callable[[str], bool]) -> dict[str, Placed]:
    path = Path(source).expanduser()
    try:
        if path.is_dir():
            return {str(file.relative_to(path)): _file_rows(file, is_column) for file in _data_files(path)}
        exists = path.exists()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    if exists:
        return {"": _file_rows(path, is_column)}
    hub = HUB_NAME.fullmatch(source if isinstance(source, str) else source.as_posix())
    if hub and _suffix(path) not in (*SUFFIXES, *SPREADSHEETS, ".txt", ".log"):
        return hub_splits(hub["name"], hub["config"], hub["split"])
    raise UserError(f"Cannot read {path}: there is no such file. Check the name.")


def _data_files(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if _suffix(file) in SUFFIXES
        and file.name not in METADATA
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and file.is_file()
    ]
    if not files:
        raise UserError(
            f"{folder} holds no JSONL, JSON, Parquet or CSV file. Name another folder, or a file."
        )
    return files


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _file_rows(path: Path, is_column: Callable[[str], bool]) -> Placed:
    suffix = _suffix(path)
    if suffix in SPREADSHEETS:
        raise UserError(f"{path} is a spreadsheet. Save it as CSV, in UTF-8.")
    if suffix == ".parquet":
        return parquet_rows(path)
    return csv_rows(path, is_column) if suffix in (".csv", ".tsv") else json_rows(path)
