"""The top line: what is running, and how fast."""

from rich.text import Text

from degentui.records.describe import short_name
from degentui.records.events import Opened
from degentui.records.printable import one_line
from degentui.records.reply import Reply
from degentui.tui.lines import Lines

SPEED_TOKENS = 48


class TopBar(Lines):
    def __init__(self, model: str) -> None:
        super().__init__()
        self._what = [short_name(model)]
        self._figures: list[str] = []

    def show(self, opened: Opened, reply: Reply | None, temperature: float | None) -> None:
        scored_by = opened.scored_by
        probe = "no probe" if scored_by.probe is None else ""
        probe = probe if scored_by.block is None else f"probe block {scored_by.block}"
        system = "system prompt" * any(message.role == "system" for message in opened.preamble)
        self._what = [short_name(scored_by.model), opened.device, probe, system]
        self._figures = [] if temperature is None else [f"T {temperature:g}"]
        # The first token's time is mostly the prompt's.
        if reply and sum(recent := reply.durations[-SPEED_TOKENS - 1 :][1:]) > 0:
            self._figures.append(f"{len(recent) / sum(recent):.0f} tok/s")
        if opened.context_size:
            used = reply.prompt_tokens + len(reply.tokens) if reply else 0
            self._figures.append(f"{used}/{opened.context_size}")
        self.redraw()

    def draw(self) -> list[Text]:
        figures = "   ".join(self._figures)
        what = Text(one_line(" · ".join(filter(None, self._what))))
        what.truncate(max(self.size.width - len(figures) - 1, 1), overflow="ellipsis", pad=True)
        return [Text.assemble(what, " ", (figures, "bold"))]
