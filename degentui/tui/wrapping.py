"""Word wrap by offsets, so that a row can be traced back to its tokens."""

from collections.abc import Iterator

from rich.cells import chop_cells

MAX_CHARACTERS_PER_CELL = 8  # bounds the work on an endless line


def wrap(text: str, width: int, start: int = 0) -> Iterator[tuple[int, int]]:
    """The start and end of each row of `text[start:]`. Only a line's newline is left out."""
    while True:
        line = text[start : start + width * MAX_CHARACTERS_PER_CELL].partition("\n")[0]
        row = next(filter(None, chop_cells(line, width)), line)
        end = start + len(row)
        if end == len(text):
            yield start, end
            return
        if text[end] == "\n":
            yield start, end
            start = end + 1
            continue
        if text[end] == " ":
            end += 1  # it hangs past the edge, rather than indent the next row
        elif " " in row.strip():
            end = start + row.rindex(" ") + 1
        yield start, end
        start = end
