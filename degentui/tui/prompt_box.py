"""Where the user types."""

from dataclasses import dataclass

from rich.text import Text
from textual.events import Key
from textual.message import Message
from textual.widgets import TextArea

from degentui.records.printable import printable


class PromptBox(TextArea):
    """A text area, since a one-line input would drop all but the first line of a paste."""

    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self) -> None:
        super().__init__(compact=True, highlight_cursor_line=False, placeholder="Ask anything")
        self.cursor_blink = False

    def get_line(self, line_index: int) -> Text:
        return Text(printable(self.document.get_line(line_index)), end="", no_wrap=True)

    def check_consume_key(self, key: str, character: str | None = None) -> bool:
        """A digit picks an alternative while the token cursor is open. At other times it is typed."""
        return not key.isdigit() and super().check_consume_key(key, character)

    def give_back(self, text: str) -> None:
        """Returns a prompt that was not sent, in front of whatever has been typed since."""
        self.insert(f"{text}\n" if self.text else text, (0, 0))
        self.move_cursor(self.document.end)

    def on_key(self, event: Key) -> None:
        # Not bindings: those run out of turn, and would cut short a prompt that arrives in one burst.
        if event.key == "enter":
            self.post_message(self.Submitted(self.text))
            self.clear()
        elif event.key in ("ctrl+j", "shift+enter"):
            self.insert("\n")
        else:
            return
        event.prevent_default()
        event.stop()
