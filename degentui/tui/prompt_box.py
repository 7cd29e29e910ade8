"""Where the user types."""

from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import TextArea

from degentui.records.printable import printable


class PromptBox(TextArea):
    """A text area, since a one-line input would drop all but the first line of a paste."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", "send", priority=True, show=False),
        Binding("ctrl+j,shift+enter", "newline", "new line", show=False),
    ]

    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self) -> None:
        super().__init__(compact=True, highlight_cursor_line=False, placeholder="Ask anything")
        self.cursor_blink = False

    def get_line(self, line_index: int) -> Text:
        return Text(printable(self.document.get_line(line_index)), end="", no_wrap=True)

    def give_back(self, text: str) -> None:
        """Returns a prompt that was not sent, in front of whatever has been typed since."""
        self.insert(f"{text}\n" if self.text else text, (0, 0))

    def action_submit(self) -> None:
        self.post_message(self.Submitted(self.text))

    def action_newline(self) -> None:
        self.insert("\n")
