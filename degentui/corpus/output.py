"""Writing records, without overwriting anything unasked and without losing finished work."""

import gzip
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from degentui.errors import UserError


def check_output(path: Path, force: bool) -> None:
    """Before the long work, not after it. `path` is a file or a folder."""
    try:
        if not force and path.exists() and (not path.is_dir() or any(path.iterdir())):
            state = "is not empty" if path.is_dir() else "exists already"
            raise UserError(f"{path} {state}. Choose another --output, or add --force.")
        nearest = next(place for place in path.absolute().parents if place.exists())
        tempfile.TemporaryFile(dir=path if path.is_dir() else nearest).close()
    except OSError as error:
        raise cannot_write(path, error) from error


def write_records(path: Path, records: Iterable[dict[str, Any]]) -> None:
    """All or nothing: a failure leaves what was there."""
    unfinished = path.with_name(f".{path.name}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with (gzip.open if path.suffix == ".gz" else open)(unfinished, "wb") as file:
            file.writelines(map(to_line, records))
        unfinished.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        if unfinished.exists():
            unfinished.unlink()


def to_line(record: dict[str, Any]) -> bytes:
    # In ASCII, so that `cat` shows no control code and no reader splits a line at U+2028.
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def cannot_write(path: Path, error: OSError) -> UserError:
    return UserError(f"Cannot write to {path}: {error.strerror}. Choose another --output.")
