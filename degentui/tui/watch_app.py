"""What the chat and the replay share: a conversation, shown as a heatmap beside its gauge."""

import time
from typing import ClassVar

from msgspec import structs
from textual.app import App
from textual.binding import Binding, BindingType

from degentui.records.conversation import Conversation
from degentui.tui.gauge import Gauge
from degentui.tui.status_line import StatusLine
from degentui.tui.theme import Theme
from degentui.tui.top_bar import TopBar
from degentui.tui.transcript import Transcript

FRAME_SECONDS = 1 / 15
METER_SECONDS = 1 / 4  # numbers that change faster cannot be read


class WatchApp(App[None], inherit_bindings=False):
    CSS_PATH = "screen.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (88, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]

    def __init__(self, model: str, theme: Theme, conversation: Conversation) -> None:
        super().__init__()
        self.conversation = conversation
        self._meters_due = 0.0
        self.top_bar, self.status = TopBar(model), StatusLine()
        self.transcript, self.gauge = Transcript(theme), Gauge(theme)
        self.register_theme(colours := theme.for_textual())
        self.theme = colours.name

    def show(self, gauged: Conversation, *, streaming: bool = False) -> None:
        """Brings the widgets up to date. The gauge and the top line show the last reply of `gauged`."""
        self.transcript.show(self.conversation)
        reply, now = gauged.last, time.monotonic()
        if streaming and now < self._meters_due:
            return
        self._meters_due = now + METER_SECONDS
        if opened := gauged.opened:
            self.top_bar.show(opened, reply, gauged.sampling.temperature if opened.sampling else None)
            self.gauge.show(reply, structs.replace(opened.scored_by, threshold=gauged.threshold_in_force))

    def action_page(self, direction: int) -> None:
        self.transcript.scroll_relative(y=direction * (self.transcript.size.height - 1), animate=False)
