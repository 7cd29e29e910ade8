"""The line under the transcript: progress, a message, or the alarm."""

from rich.text import Text
from textual.widgets import Static

from degentui.records.events import Progress
from degentui.records.printable import one_line

BAR_WIDTH = 20


class StatusLine(Static):
    def __init__(self) -> None:
        super().__init__(markup=False)
        self.message = ""

    def say(self, *lines: str, urgent: bool = False) -> None:
        self.set_class(urgent, "urgent")
        if (
            message := "\n".join(map(one_line, lines))
        ) != self.message:  # an update lays the screen out again
            self.message = message
            self.update(Text(message))


def describe_progress(progress: Progress) -> str:
    if not progress.total:
        return f"{progress.label}…"
    share = min(progress.done / progress.total, 1)
    filled = round(share * BAR_WIDTH)
    return f"{progress.label} {'█' * filled}{'░' * (BAR_WIDTH - filled)} {share:.0%}"
