"""One turn of the transcript as rows: the prompt, the reply, and how it ended."""

from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from degentui.records.describe import describe_finish
from degentui.records.measures import Measure
from degentui.records.printable import printable
from degentui.records.reply import Reply
from degentui.tui.cursor import PROMPT
from degentui.tui.theme import Theme
from degentui.tui.wrapping import wrap

SPEAKER = "you  "


class View(NamedTuple):
    """How one turn is looked at."""

    measure: Measure = "score"
    cursor: int | None = None
    hide_after_cursor: bool = False


class Row(NamedTuple):
    segments: tuple[Segment, ...] = ()
    wraps: bool = False  # its text goes on in the next row
    is_text: bool = True  # False for what the screen adds, which is not copied


def shown(text: str) -> str:
    return printable(text).replace("\t", "    ")


class TurnLayout:
    """Finds a row only when it is asked for, so that a frame takes no longer as the reply grows."""

    def __init__(self, reply: Reply, width: int, theme: Theme, place: str) -> None:
        """`place` says which of its turn's attempts this is."""
        self.reply, self._width, self._theme, self._place = reply, width, theme, place
        self._prompt = shown(reply.prompt)
        self._prompt_spans = list(wrap(self._prompt, max(width - len(SPEAKER), 1)))
        self.prompt_height = len(self._prompt_spans)
        self._ending: list[Row] = []

    @property
    def height(self) -> int:
        return self.prompt_height + 1 + self._reply_height + len(self._ending) + 1

    def update(self) -> None:
        """Takes in what the reply has gained."""
        self._update_reply()
        self._ending = self._ending_rows()

    def row(self, y: int, view: View) -> Row:
        if y < self.prompt_height:
            return self._prompt_row(y, view.cursor == PROMPT)
        y -= self.prompt_height + 1
        if 0 <= y < self._reply_height:
            return self._reply_row(y, view)
        y -= self._reply_height
        return self._ending[y] if 0 <= y < len(self._ending) and not view.hide_after_cursor else Row()

    def place_of(self, token: int) -> tuple[int, int]:
        """Its row in the turn, and its column."""
        return 0, 0

    def token_at(self, y: int, column: int) -> int | None:
        return PROMPT if y < self.prompt_height else None

    @property
    def _reply_height(self) -> int:
        raise NotImplementedError

    def _update_reply(self) -> None:
        raise NotImplementedError

    def _reply_row(self, y: int, view: View) -> Row:
        raise NotImplementedError

    def _prompt_row(self, y: int, under_cursor: bool) -> Row:
        (start, end), accent = self._prompt_spans[y], self._theme.accent
        speaker = Segment(" " * len(SPEAKER) if y else SPEAKER, Style(color=accent, bold=True))
        return Row((speaker, Segment(self._prompt[start:end], Style(color=accent, reverse=under_cursor))))

    def _ending_rows(self) -> list[Row]:
        if self.reply.finish is None:
            return []
        text = f"─ {describe_finish(self.reply)} · {len(self.reply.tokens):,} tokens{self._place}"
        if self.reply.scores[-1:] != self.reply.heats[-1:]:
            text += " · coloured by a text measure"
        style = Style(color=self._theme.alarm if self.reply.error else self._theme.muted)
        return [
            Row((Segment(text[start:end], style),), is_text=False) for start, end in wrap(text, self._width)
        ]
