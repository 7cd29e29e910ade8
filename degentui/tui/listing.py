"""A table with one chosen row. It draws only the rows that show, so it opens at once with thousands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.text import Text
from textual.events import Click, MouseScrollDown, MouseScrollUp
from textual.message import Message

from degentui.corpus.listing import Column
from degentui.records.printable import one_line
from degentui.tui.lines import Lines

LEAST_LAST_COLUMN = 16
GIVEN_UP_FIRST = ("finish", "gap", "id", "model")  # where the terminal is narrow
WHEEL_ROWS = 3


class Listing(Lines):
    @dataclass
    class HeaderClicked(Message):
        column: Column[Any]

    class Chosen(Message):
        pass

    def __init__(self, columns: Sequence[Column[Any]]) -> None:
        super().__init__()
        self._columns = columns
        self.items: Sequence[Any] = ()
        self.index = self._top = 0
        self._sorted_by: Column[Any] | None = None
        self._descending = False

    @property
    def page(self) -> int:
        return max(self.size.height - 1, 1)

    def show(self, items: Sequence[Any], sorted_by: Column[Any] | None, descending: bool) -> None:
        self.items, self._sorted_by, self._descending = items, sorted_by, descending
        self.go_to(0)

    def go_to(self, index: int) -> None:
        self.index = max(min(index, len(self.items) - 1), 0)
        self.redraw()

    def on_click(self, event: Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        if offset.y == 0:
            x = offset.x
            for column, width in self._fitting():
                if (x := x - width - 1) < 0:
                    self.post_message(self.HeaderClicked(column))
                    return
        elif (index := self._top + offset.y - 1) < len(self.items):
            if index == self.index:
                self.post_message(self.Chosen())
            self.go_to(index)

    def on_mouse_scroll_down(self, _: MouseScrollDown) -> None:
        self.go_to(self.index + WHEEL_ROWS)

    def on_mouse_scroll_up(self, _: MouseScrollUp) -> None:
        self.go_to(self.index - WHEEL_ROWS)

    def draw(self) -> list[Text]:
        self._top = min(max(self._top, self.index - self.page + 1), self.index)
        columns, arrow = self._fitting(), "▼" if self._descending else "▲"
        names = (_cell(each, each.name + arrow * (each is self._sorted_by), width) for each, width in columns)
        lines = [Text.styled(" ".join(names), f"bold {self.look.muted}")]
        for index, item in enumerate(self.items[self._top : self._top + self.page], self._top):
            cells = [Text(_cell(column, column.text(item), width)) for column, width in columns]
            for cell, (column, _) in zip(cells, columns, strict=True):
                if column.heat and index != self.index and isinstance(value := column.value(item), float):
                    cell.stylize(self.look.token_style(value), len(cell.plain) - len(cell.plain.lstrip()))
            lines.append(Text(" ").join(cells))
            if index == self.index:
                lines[-1].stylize(self.look.chosen)
        return lines

    def _fitting(self) -> list[tuple[Column[Any], int]]:
        def left(columns: Sequence[Column[Any]]) -> int:
            return self.size.width - sum(column.width + 1 for column in columns) + 1

        columns = self._columns
        for name in GIVEN_UP_FIRST:
            if left(columns) < LEAST_LAST_COLUMN:
                columns = [each for each in columns if each.name != name or each is self._sorted_by]
        return [(column, column.width or max(left(columns), 1)) for column in columns]


def _cell(column: Column[Any], text: str, width: int) -> str:
    if cell_len(text := one_line(text)) > width:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, width) if column.digits is None else text.rjust(width)
