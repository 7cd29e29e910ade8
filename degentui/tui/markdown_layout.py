"""A reply as rendered Markdown, with its code highlighted."""

import io
import time

from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown
from rich.segment import Segment
from rich.theme import Theme as RichTheme

from degentui.records.printable import printable
from degentui.records.reply import Reply
from degentui.tui.theme import Theme
from degentui.tui.turn_layout import Row, TurnLayout, View, shown

# With HTML on, rich would drop `<b>` or `List<int>` from the text.
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
PATIENCE = 30  # a growing reply is rendered afresh in at most a thirtieth of the time


class MarkdownLayout(TurnLayout):
    def __init__(self, reply: Reply, width: int, theme: Theme, place: str) -> None:
        super().__init__(reply, width, theme, place)
        accented = ("code", "h1", "h2", "h3", "h4", "link", "link_url", "list", "item.number", "table.header")
        styles = {f"markdown.{name}": f"bold {theme.accent}" for name in accented}
        styles |= {f"markdown.{name}": theme.muted for name in ("block_quote", "hr", "table.border")}
        self._console = Console(file=io.StringIO(), width=width, theme=RichTheme(styles))
        self._rows: list[Row] = []
        self._rendered, self._due = 0, 0.0

    @property
    def _reply_height(self) -> int:
        return len(self._rows)

    def _reply_row(self, y: int, view: View) -> Row:
        return self._rows[y]

    def _update_reply(self) -> None:
        reply, started = self.reply, time.monotonic()
        if self._rendered == len(reply.tokens) or (reply.is_growing and started < self._due):
            return
        page = Markdown("", code_theme=self._code_theme, hyperlinks=False)
        page.parsed = PARSER.parse(shown(reply.text))
        lines = self._console.render_lines(page, pad=False)
        # An entity such as &#x202e; has become a character by now.
        self._rows = [
            Row(tuple(Segment(printable(part.text), part.style) for part in line)) for line in lines
        ]
        self._rendered, self._due = len(reply.tokens), started + PATIENCE * (time.monotonic() - started)

    @property
    def _code_theme(self) -> str:
        if self._theme.uses_terminal_colours:
            return "ansi_dark" if self._theme.dark else "ansi_light"
        return "github-dark" if self._theme.dark else "default"
