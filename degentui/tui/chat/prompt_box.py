"""Where the user types."""

from collections.abc import Awaitable, Callable

from rich.text import Text
from textual.events import Key, Paste
from textual.widgets import TextArea

from degentui.corpus.library import recent_prompts
from degentui.limits import LONGEST_TEXT
from degentui.records.printable import printable

JOINERS = ("\u200c", "\u200d")  # Persian and emoji need them, and a text area takes them for no character


class PromptBox(TextArea):
    """A text area, since a one-line input would drop all but the first line of a paste."""

    def __init__(self, take_key: Callable[[str], Awaitable[bool]], refuse: Callable[[str], None]) -> None:
        """`take_key` sees each key first. Bindings would run out of turn with keys that come in a burst."""
        super().__init__(compact=True, highlight_cursor_line=False, placeholder="Ask anything, or type /")
        self.cursor_blink = False
        self._take_key, self._refuse = take_key, refuse
        self._sent: list[str] = []
        self._recalled: list[str] = []  # while going through them: the draft, then the newest first
        self._place = 0

    @property
    def is_empty(self) -> bool:
        return self.document.end == (0, 0)

    @property
    def is_recalling(self) -> bool:
        return self._place > 0

    @property
    def unsent(self) -> str:
        return self._recalled[0] if self.is_recalling else self.text

    def at_edge(self, step: int) -> bool:
        """Whether the cursor is on the first row, or with -1 on the last."""
        navigator = self.navigator
        at_edge = navigator.is_first_wrapped_line if step > 0 else navigator.is_last_wrapped_line
        return at_edge(self.cursor_location)

    def get_line(self, line_index: int) -> Text:
        return Text(printable(self.document.get_line(line_index)), end="", no_wrap=True)

    def take(self) -> str | None:
        """Empties the box. None if the cursor follows a backslash, which becomes a line break."""
        row, column = self.cursor_location
        if self.document.get_line(row)[:column].endswith("\\"):
            self.replace("\n", (row, column - 1), (row, column))
            return None
        text, draft = self.text, self._recalled[0] if self.is_recalling else ""
        self._sent.append(text)
        self._place = 0
        self.put(draft)
        return text

    def put(self, text: str) -> None:
        self.replace(text, (0, 0), self.document.end)
        self.move_cursor(self.document.end)

    def give_back(self, text: str) -> None:
        """Returns a prompt that was not sent, in front of whatever has been typed since."""
        self.insert(text if self.is_empty else f"{text}\n", (0, 0))
        self.move_cursor(self.document.end)

    def recall(self, step: int) -> None:
        """Earlier prompts come from the saved chats, so deleting a chat forgets them too."""
        if not self.is_recalling:
            earlier = dict.fromkeys([*reversed(self._sent), *recent_prompts()])
            self._recalled = ["", *filter(str.strip, earlier)]
        self._recalled[self._place] = self.text
        self._place = min(max(self._place + step, 0), len(self._recalled) - 1)
        self.put(self._recalled[self._place])

    async def on_key(self, event: Key) -> None:
        if await self._take_key(event.key) or await self._edit_in_turn(event):
            event.prevent_default()
            event.stop()

    async def _edit_in_turn(self, event: Key) -> bool:
        """On a slow link, a backspace would otherwise act after the letters that were typed next."""
        if event.character in JOINERS:
            self.insert(event.character)
            return True
        for binding in self._bindings.key_to_bindings.get(event.key, ()):
            if await self.app.run_action(binding.action, self):
                return True
        return False

    def on_paste(self, event: Paste) -> None:
        if len(event.text) > LONGEST_TEXT:
            self._refuse(f"That paste has {len(event.text):,} characters. The limit is {LONGEST_TEXT:,}.")
            event.prevent_default()
            event.stop()
