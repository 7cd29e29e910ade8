"""Reading JSON Lines, with errors that name the file and the line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from degentui.errors import UserError


def numbered_lines(path: Path) -> list[tuple[int, bytes]]:
    """The lines that are not blank. As bytes, since a last line may be cut in mid-character."""
    try:
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not numbered:
        raise UserError(f"{path} is empty.")
    return numbered


@contextmanager
def blaming(path: Path, line_number: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        unparsed = type(error) is not ValueError and not isinstance(error, msgspec.ValidationError)
        hint = " The file should be UTF-8, with one JSON object a line." if unparsed else ""
        raise UserError(f"{path}, line {line_number}: {str(error).rstrip('.')}.{hint}") from error
