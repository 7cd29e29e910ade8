"""Plain tables for stdout."""

from collections.abc import Sequence

from rich.cells import cell_len

from degentui.records.printable import one_line


def table(rows: Sequence[Sequence[str]], align: str) -> str:
    """`align` has a `<` or a `>` for each column. The first row is the header."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        padding = " " * (width - cell_len(cell))
        return cell + padding if side == "<" else padding + cell

    return "\n".join("  ".join(map(padded, row, widths, align)).rstrip() for row in cells)


def share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.1%})" if whole else "0"
