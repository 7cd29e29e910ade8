"""A screen's actions, as a page to read."""

from collections.abc import Sequence

from rich.table import Column, Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from degentui.tui.action_screen import ActionScreen
from degentui.tui.actions import Action, key_name
from degentui.tui.app import app_of


class HelpScreen(ActionScreen):
    ACTIONS = (
        Action("back", "escape,q,f1,question_mark", "Go back", bar="back"),
        Action("quit", "ctrl+q,ctrl+c", "Quit", bar="quit"),
    )

    def __init__(self, listed: Sequence[Action], slashes: bool) -> None:
        super().__init__()
        self._listed, self._slashes = listed, slashes

    def compose(self) -> ComposeResult:
        look = app_of(self).look
        columns = Column("key", max_width=12), Column("name", max_width=18), Column("what it does")
        table = Table(*columns, box=None, header_style=look.muted, pad_edge=False, collapse_padding=True)
        for action in self._listed:
            keys = " ".join(map(key_name, filter(None, action.keys.split(","))))
            name = f"/{action.name} {action.argument}" if self._slashes and action.command else action.name
            table.add_row(Text(keys, f"bold {look.accent}"), Text(name), Text(action.help))
        with VerticalScroll(id="help") as page:
            page.border_title = "Keys. The arrows scroll. The config file rebinds them by name"
            yield Static(table)
        yield self.key_bar

    def on_mount(self) -> None:
        self.update()
