"""Writing records, without overwriting anything unasked and without losing finished work."""

import codecs
import gzip
import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from degentui.errors import UserError

AS_JSON = "degentui-json"
OTHER_FORMATS = {".csv", ".tsv", ".parquet", ".xlsx"}


def check_free(path: Path, force: bool) -> None:
    """Before the long work, not after it. `path` is a file or a folder."""
    try:
        if not force and path.exists() and (not path.is_dir() or any(path.iterdir())):
            state = "is not empty" if path.is_dir() else "exists already"
            raise UserError(f"{path} {state}. Choose another name, or add --force.")
        nearest = next(place for place in path.absolute().parents if place.exists())
        tempfile.TemporaryFile(dir=path if path.is_dir() else nearest).close()
    except OSError as error:
        raise cannot_write(path, error) from error


def check_not_input(path: Path, source: Path | str) -> None:
    if path.resolve() == Path(source).expanduser().resolve():
        raise UserError(f"{path} is the input, which would be lost. Choose another name.")


def check_output(path: Path, force: bool) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give --output a file's name.")
    if OTHER_FORMATS.intersection(suffix.lower() for suffix in path.suffixes[-2:]):
        raise UserError(
            f"Records are written as JSON Lines, which {path} belies. End it in .jsonl or .jsonl.gz."
        )
    check_free(path, force)


def check_folder(path: Path, force: bool) -> None:
    if path.exists() and not path.is_dir():
        raise UserError(f"{path} is a file. Give --output a folder's name.")
    check_free(path, force)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write in place of `path`. All or nothing: a failure leaves what was there."""
    unfinished = path.with_name(f".{path.name}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield unfinished
        unfinished.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        if unfinished.exists():
            unfinished.unlink()


def write_records(path: Path, records: Iterable[dict[str, Any]]) -> None:
    with (
        replacing(path) as unfinished,
        (gzip.open if path.suffix == ".gz" else open)(unfinished, "wb") as file,
    ):
        file.writelines(map(to_line, records))


def to_line(record: dict[str, Any]) -> bytes:
    """In ASCII, so that `cat` shows no control code and no reader splits a line at U+2028."""
    line = msgspec.json.encode(record).replace(b"\x7f", b"\\u007f")
    return (line if line.isascii() else line.decode().encode("ascii", AS_JSON)) + b"\n"


def _escape(error: Any) -> tuple[str, int]:
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error(AS_JSON, _escape)


def cannot_write(path: Path, error: OSError) -> UserError:
    return UserError(f"Cannot write to {path}: {error.strerror}. Choose another place.")
