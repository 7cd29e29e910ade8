"""A list that can be searched and sorted."""

from collections.abc import Sequence
from typing import Any

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input

from degentui.corpus.listing import Column, matching, ordered
from degentui.records.printable import one_line
from degentui.tui.action_screen import ActionScreen
from degentui.tui.actions import Action
from degentui.tui.listing import Listing

LIST_ACTIONS = (
    Action("open", "enter", "Open the chosen row. So does a click on it", bar="open"),
    Action("search", "slash,ctrl+f", 'Search: words, "a phrase", column:text, column>number', bar="search"),
    Action("end-search", "escape", "Clear the search", bar="clear"),
    Action("sort", "s", "Sort by the next column. A click on a heading sorts too", bar="sort"),
    Action("reverse", "r", "Reverse the order"),
    Action("row-up", "up,k", "Up a row", "move(-1)"),
    Action("row-down", "down,j", "Down a row", "move(1)"),
    Action("page-up", "pageup", "Up a page", "page(-1)"),
    Action("page-down", "pagedown", "Down a page", "page(1)"),
    Action("first-row", "home", "The first row", "page(-999999999)"),
    Action("last-row", "end", "The last row", "page(999999999)"),
)
CLOSING_ACTIONS = (
    Action("next-theme", "t", "The next theme", "theme"),
    Action("back", "escape", "Go back", bar="back"),
    Action("show-help", "question_mark,f1", "These keys", "help", bar="help"),
    Action("leave", "q,ctrl+c,ctrl+q", "Quit", "quit", bar="quit"),
)


class Search(Input):
    """Takes the focus only when asked, since the list's keys are letters."""

    can_focus = False

    def validate_value(self, value: str) -> str:
        return one_line(value)


class ListScreen(ActionScreen):
    """Each item has a `searched` text."""

    AUTO_FOCUS = ""

    def __init__(self, title: str, items: Sequence[Any], columns: Sequence[Column[Any]]) -> None:
        super().__init__()
        self.items, self._columns, self._heading = list(items), columns, one_line(title)
        self.listing, self.search = Listing(columns), Search(id="search", select_on_focus=False)
        self.search.cursor_blink, self.search.display = False, False
        self._sorted_by: Column[Any] | None = None
        self._descending, self._bad_query = False, ""

    @property
    def chosen(self) -> Any:
        return self.listing.items[self.listing.index] if self.listing.items else None

    def filtered(self) -> Sequence[Any]:
        return self.items

    def describe(self) -> list[str]:
        """The status lines, where nothing else is to be said."""
        return []

    def compose(self) -> ComposeResult:
        yield from (self.listing, self.search, self.status, self.key_bar)

    def on_mount(self) -> None:
        self.select()

    def applies(self, name: str) -> bool:
        applies = {"open": self.chosen or self.search.has_focus, "end-search": self.search.display}
        applies["back"] = not self.search.display and len(self.app.screen_stack) > 1
        applies["first-row"] = applies["last-row"] = not self.search.has_focus
        return bool(applies.get(name, True))

    def select(self) -> None:
        """After the items, the search or the order has changed."""
        try:
            items = matching(self.filtered(), self._columns, self.search.value, lambda item: item.searched)
            self._bad_query = ""
        except ValueError as error:
            items, self._bad_query = [], str(error)
        if self._sorted_by:
            items = ordered(items, self._sorted_by, self._descending)
        elif self._descending:
            items.reverse()
        self.listing.show(items, self._sorted_by, self._descending)
        self.update()

    def update(self) -> None:
        count, total = len(self.listing.items), len(self.items)
        share = f"{count:,}" if count == total else f"{count:,} of {total:,}"
        self.listing.border_title = Content(f"{self._heading} · {share}")
        self.status.say(*[self._bad_query or self.news] if self._bad_query or self.news else self.describe())
        super().update()

    def on_input_changed(self) -> None:
        self.select()

    def on_listing_header_clicked(self, message: Listing.HeaderClicked) -> None:
        self._sort_by(message.column)

    async def on_listing_chosen(self) -> None:
        self.set_focus(None)
        await self.action_do("open")

    def action_open(self) -> None:
        if self.search.has_focus:  # the search stays, and the letters are keys again
            self.set_focus(None)
            self.search.can_focus, self.search.display = False, bool(self.search.value)
        else:
            self.open(self.chosen)

    def open(self, item: Any) -> None:
        raise NotImplementedError

    def action_search(self) -> None:
        self.search.can_focus = self.search.display = True
        self.set_focus(self.search)

    def action_end_search(self) -> None:
        self.set_focus(None)
        self.search.value, self.search.can_focus, self.search.display = "", False, False

    def action_sort(self) -> None:
        at = self._columns.index(self._sorted_by) + 1 if self._sorted_by else 1
        self._sort_by(self._columns[at % len(self._columns)])

    def action_reverse(self) -> None:
        self._descending = not self._descending
        self.select()

    def action_move(self, rows: int) -> None:
        self.listing.go_to(self.listing.index + rows)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self.listing.page)

    def _sort_by(self, column: Column[Any]) -> None:
        """Numbers start with the largest."""
        largest_first = column.digits is not None and column is not self._columns[0]
        self._descending = not self._descending if column is self._sorted_by else largest_first
        self._sorted_by = column
        self.select()
