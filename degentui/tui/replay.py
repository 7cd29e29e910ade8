"""The replay screen: the chat's own widgets, fed from a file."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widgets import Footer

from degentui.records import events
from degentui.records.conversation import Conversation
from degentui.records.session import Saved
from degentui.tui.theme import Theme
from degentui.tui.watch_app import FRAME_SECONDS, WatchApp

TOKENS_PER_FRAME = 3


class ReplayApp(WatchApp):
    """Opens on the finished chat. Playing shows one reply being written, discarded attempts included."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play", "play/pause"),
        Binding("left", "go_to_turn(-1)", "previous reply"),
        Binding("right", "go_to_turn(1)", "next reply"),
        Binding("end", "go_to_turn(0)", "show all"),
        Binding("q,escape,ctrl+c,ctrl+q", "quit", "quit"),
        Binding("up", "scroll(-1)", show=False),
        Binding("down", "scroll(1)", show=False),
    ]

    def __init__(self, saved: Saved, theme: Theme) -> None:
        self._saved, self._whole = saved, Conversation(saved.events)
        super().__init__("", theme, self._whole)
        self._starts = [at for at, event in enumerate(saved.events) if isinstance(event, events.Asked)]
        self._turn = len(self._starts) - 1
        self._position: int | None = None  # the next event, while a reply is being played
        self._playing = False

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield Container(self.transcript, self.gauge, id="body")
        yield self.status
        yield Footer()

    def on_mount(self) -> None:
        self._show_whole()
        self.set_interval(FRAME_SECONDS, self._advance)

    def action_scroll(self, rows: int) -> None:
        self.transcript.scroll_relative(y=rows, animate=False)

    def action_go_to_turn(self, step: int) -> None:
        self._turn = min(max(self._turn + step, 0), len(self._starts) - 1)
        self.transcript.show_turn(self._show_whole())

    def action_play(self) -> None:
        self._playing = not self._playing
        if self._position is None:
            self._position = self._starts[self._turn]
            self.conversation = Conversation(self._saved.events[: self._position])
            self.transcript.follow()
        self._say("playing" if self._playing else "paused")

    def _advance(self) -> None:
        if not self._playing or self._position is None:
            return
        tokens, end = 0, self._end_of_turn()
        while tokens < TOKENS_PER_FRAME and self._position < end:
            event = self._saved.events[self._position]
            self.conversation.apply(event)
            self._position += 1
            tokens += isinstance(event, events.Scored)
        self.show(self.conversation)
        if self._position == end:
            self._playing, self._position = False, None
            self._say("played")

    def _end_of_turn(self) -> int:
        """Just past the turn's own last event. Settings after that belong to the next turn."""
        end = [*self._starts, len(self._saved.events)][self._turn + 1]
        while isinstance(self._saved.events[end - 1], events.Setting):
            end -= 1
        return end

    def _show_whole(self) -> int:
        """The finished chat, or the chat as it then stood if this reply was replaced. Returns its turn."""
        is_last = self._turn == len(self._starts) - 1
        then = self._whole if is_last else Conversation(self._saved.events[: self._end_of_turn()])
        turn = len(then.turns) - 1
        stands = then.turns[turn].branch in (reply.branch for reply in self._whole.turns)
        self._playing, self._position, self.conversation = False, None, self._whole if stands else then
        self.show(then)
        self._say("replay")
        return turn

    def _say(self, state: str) -> None:
        cut = " · the file ends in mid-line; this is all that came before" if self._saved.cut_short else ""
        self.status.say(f"{state} · reply {self._turn + 1} of {len(self._starts)}{cut}")
