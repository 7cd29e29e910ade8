"""Rows of JSON, JSON Lines and CSV files, before anything is made of their columns."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from degentui.errors import UserError, first_line
from degentui.limits import LARGEST_JSON, TOO_DEEP

Placed = Iterator[tuple[str, Any]]  # each row, with its place for messages

SEPARATORS = ",\t;|"
HEADER_WITHIN = 20  # lines
LONGEST_CELL = 2**31 - 1
ROW_LISTS = ("data", "rows", "records")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def _lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        # Bad bytes are let through and caught line by line, so that the message can name the line.
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(LARGEST_JSON + 1), ""), 1):
                _check_size(len(line), f"{path}, line {number}")
                if "\0" in line[:2] or (not line.isascii() and re.search("[\udc80-\udcff]", line)):
                    raise UserError(f"{path}, line {number}: it is not UTF-8 text. Save the file as UTF-8.")
                yield line
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is not a whole gzip file ({first_line(error)}). Copy it again.") from error
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def json_rows(path: Path) -> Placed:
    """Either name is used for both layouts, so the first line decides."""
    lines = ((number, line) for number, line in enumerate(_lines(path), 1) if line.strip())
    head = list(islice(lines, 2))
    if head and _is_document(head[0][1].strip(), path):
        document = io.StringIO(newline="")
        for line in _lines(path):
            _check_size(document.tell() + len(line), str(path))
            document.write(line)
        text = document.getvalue()
        yield from _listed(path, _parse(text, path, 1, "Correct it."))
        return
    for number, line in chain(head, lines):
        row = _parse(line.rstrip(), path, number, "Put one JSON object on each line, or remove this one.")
        yield from (
            _listed(path, row) if len(head) == 1 and _row_list(row) else [(f"{path}, line {number}", row)]
        )


def _check_size(characters: int, place: str) -> None:
    if characters > LARGEST_JSON:
        raise UserError(
            f"{place} is over the limit of {LARGEST_JSON:,} characters. Save it with one row on each line."
        )


def _is_document(line: str, path: Path) -> bool:
    unclosed = line.startswith("{") and not line.endswith("}")
    return line.startswith("[") or line == "{" or (unclosed and ".json" in path.suffixes)


def _parse(text: str, path: Path, first_line_number: int, remedy: str) -> Any:
    with suppress(ValueError, RecursionError):  # the stricter parser is the faster
        return msgspec.json.decode(text)
    try:
        value = json.loads(text, parse_constant=lambda _: None)  # Python writes a missing value as NaN
    except RecursionError as error:
        raise UserError(f"{path}, line {first_line_number}: {TOO_DEEP}.") from error
    except ValueError as error:
        number = first_line_number + getattr(error, "lineno", 1) - 1
        cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise UserError(f"{path}, line {number}: malformed JSON ({cause}). {remedy}") from error
    if _ESCAPED_SURROGATE.search(text):  # a reply cut in mid-emoji leaves half a pair, which is no text
        return json.loads(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False)))
    return value


def _row_list(value: Any) -> list[Any] | None:
    """The rows of an export that wraps them, as in {"data": [...]}."""
    if not isinstance(value, dict) or value.keys() & {"prompt", "messages", "completion"}:
        return None
    lists = [value[key] for key in ROW_LISTS if isinstance(value.get(key), list)]
    return next((rows for rows in lists if all(isinstance(row, dict) for row in rows)), None)


def _listed(path: Path, document: Any) -> Placed:
    rows = document if isinstance(document, list) else _row_list(document) or [document]
    return ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))


def csv_rows(path: Path, is_column: Callable[[str], bool]) -> Placed:
    csv.field_size_limit(LONGEST_CELL)
    lines = _lines(path)
    head = list(islice(lines, HEADER_WITHIN))
    skipped, separator = _find_header(head, is_column)
    padded = f"{separator} " in "".join(
        head[skipped : skipped + 1]
    )  # otherwise a reply's first space is its own
    reader = csv.reader(
        chain(head[skipped:], lines), delimiter=separator, skipinitialspace=padded, strict=True
    )
    number = skipped + 1
    try:
        names = [name.strip() for name in next(reader, [])]
        number = skipped + reader.line_num + 1
        for cells in reader:
            place, number = f"{path}, line {number}", skipped + reader.line_num + 1
            if not "".join(cells).strip() or [cell.strip() for cell in cells] == names:
                continue
            if "".join(cells[len(names) :]).strip() or any(map(is_column, names[len(cells) :])):
                raise UserError(
                    f"{place}: it has {len(cells)} cells, and the header has {len(names)}. "
                    f"Quote any text that holds a line break or {separator!r}, or remove the row."
                )
            yield place, {name: cell for name, cell in zip(names, cells, strict=False) if name}
    except csv.Error as error:
        raise UserError(f"{path}, line {number}: malformed CSV ({error}). Check its quotes.") from error


def _find_header(head: list[str], is_column: Callable[[str], bool]) -> tuple[int, str]:
    """The first line to name a column that we read, and its separator. Any lines above are a title."""
    splits = [
        (number, separator, next(csv.reader([line], delimiter=separator)))
        for number, line in enumerate(head)
        for separator in SEPARATORS
        if line.strip()
    ]
    named = [split for split in splits if any(is_column(cell.strip()) for cell in split[2])]
    # A title may be a column's name too, but it fills one cell only.
    wide = [split for split in named if sum(map(bool, split[2])) > 1]
    if wide or named:
        return (wide or named)[0][:2]
    return max(splits[: len(SEPARATORS)], key=lambda split: len(split[2]), default=(0, ",", []))[:2]
