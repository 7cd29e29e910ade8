"""Reading our own JSON Lines files, which start with a header. Errors name the file and the line."""

import re
from pathlib import Path

import msgspec

from degentui.errors import UserError

SESSION, PROJECTIONS = "degentui-session", "degentui-projections"
MARK = b"\xef\xbb\xbf"
HEADER_WITHIN = 4096  # bytes
NOT_A_NUMBER = re.compile(rb'"(\w+)": ?(NaN|-?Infinity)')


class Header(msgspec.Struct):
    format: str
    version: int


def format_of(path: Path) -> str | None:
    """None for any other file, or a folder."""
    try:
        with path.open("rb") as file:
            lines = file.read(HEADER_WITHIN).removeprefix(MARK).lstrip().splitlines()
    except OSError:
        return None
    return header.format if lines and (header := _header(lines[0])) else None


def lines_after(expected: Header, path: Path, otherwise: str) -> list[tuple[int, bytes]]:
    """Those that are not blank, with their numbers. As bytes, since the last may be cut in mid-character."""
    try:
        lines = path.read_bytes().removeprefix(MARK).splitlines()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not numbered:
        raise UserError(f"{path} is empty.")
    number, first = numbered[0]
    if (header := _header(first)) is None or header.format != expected.format:
        raise UserError(f"{path} {otherwise}")
    if header.version > expected.version:
        raise UserError(
            f"{path}, line {number}: format {header.version} is from a newer degentui. Upgrade to open it."
        )
    return numbered[1:]


def damaged(path: Path, number: int, line: bytes, error: Exception) -> UserError:
    cause = f"{str(error).rstrip('.')}."
    if type(error) is not ValueError and not isinstance(error, msgspec.ValidationError):
        found = NOT_A_NUMBER.search(line)
        cause += " The file should be UTF-8, with one JSON object a line."
        cause = f"its `{found[1].decode()}` is {found[2].decode()}, not a number." if found else cause
    return UserError(f"{path}, line {number}: {cause}")


def is_cut(line: bytes) -> bool:
    try:
        msgspec.json.decode(line)
    except (ValueError, RecursionError):
        return not NOT_A_NUMBER.search(line)
    return False


def _header(line: bytes) -> Header | None:
    try:
        return msgspec.json.decode(line, type=Header)
    except (ValueError, RecursionError):
        return None
