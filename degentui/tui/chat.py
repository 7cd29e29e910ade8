"""The chat screen: turns keys into commands, and the engine's events into a picture."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, HorizontalGroup
from textual.widgets import Footer, Label

from degentui.records import commands, events
from degentui.records.conversation import Conversation
from degentui.records.link import EngineLink
from degentui.tui.examples import EXAMPLES, Examples
from degentui.tui.prompt_box import PromptBox
from degentui.tui.status_line import describe_progress
from degentui.tui.theme import Theme
from degentui.tui.watch_app import FRAME_SECONDS, WatchApp

COMMANDS: dict[str, commands.Command] = {
    "resample": commands.Resample(),
    "hotter": commands.Hotter(),
    "cooler": commands.Cooler(),
    "halt": commands.Halt(),
    "carry_on": commands.CarryOn(),
    "new_chat": commands.NewChat(),
}
ALARM = "Loop detected.  Ctrl+R resample   Ctrl+T hotter   Esc halt   Ctrl+G carry on"
BUSY = "One at a time: wait for this reply, or halt it."


class ChatApp(WatchApp):
    # No plain letter acts, or an alarm in mid-sentence would turn the user's typing into a command.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "tell('resample')", "resample", priority=True),
        Binding("ctrl+t", "tell('hotter')", "hotter", priority=True),
        Binding("ctrl+l", "tell('cooler')", "cooler", priority=True),
        Binding("escape", "tell('halt')", "halt", priority=True),
        Binding("escape", "skip", "skip", priority=True),
        Binding("ctrl+g", "tell('carry_on')", "carry on", priority=True),
        Binding("ctrl+n", "tell('new_chat')", "new", priority=True),
        Binding("ctrl+q", "quit", "quit", priority=True),
        Binding("ctrl+c", "interrupt", show=False),
        Binding("up", "choose(-1)", show=False, priority=True),
        Binding("down", "choose(1)", show=False, priority=True),
    ]

    def __init__(
        self, engine: EngineLink, model: str, theme: Theme, history: Sequence[events.Event] = ()
    ) -> None:
        super().__init__(model, theme, Conversation(history))
        self.prompt_box, self.examples = PromptBox(), Examples(theme)
        self.failure = ""
        self._engine = engine
        self._loaded = False
        self._sent = ""  # a prompt that the engine has yet to take
        self._progress: events.Progress | None = None
        self._notices: list[str] = []  # they stay until the user's next move
        self._refusal = ""
        self._told_to_wait = False
        self._keys_shown: list[bool] = []

    @property
    def unsent(self) -> str:
        return "\n".join(filter(None, [self._sent, self.prompt_box.text])).strip()

    @property
    def _streaming(self) -> bool:
        reply = self.conversation.last
        return reply is not None and reply.finish is None and not reply.paused

    @property
    def _busy(self) -> bool:
        return bool(self._sent) or self._streaming

    @property
    def _can_skip(self) -> bool:
        return bool(self._progress and self._progress.skippable)

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield Container(self.examples, self.transcript, self.gauge, id="body")
        yield self.status
        yield HorizontalGroup(Label("> "), self.prompt_box, id="prompt")
        yield Footer()

    def on_mount(self) -> None:
        self.prompt_box.focus()
        self._update()
        self.call_after_refresh(self._engine.start)  # importing torch would hold up the first paint
        self.set_interval(FRAME_SECONDS, self._take_events)

    def on_prompt_box_submitted(self, message: PromptBox.Submitted) -> None:
        if message.text.strip():
            if not self._ask(commands.Ask(message.text)):
                self.prompt_box.give_back(message.text)
        elif self.examples.display:
            self.examples.action_select()

    def on_option_list_option_selected(self, message: Examples.OptionSelected) -> None:
        self._ask(EXAMPLES[message.option_index].ask)

    def action_tell(self, command: str) -> None:
        self._notices, self._refusal = [], ""
        self._engine.send(COMMANDS[command])

    def action_skip(self) -> None:
        self._engine.skip()

    def action_interrupt(self) -> None:
        if self._applies("halt"):
            self.action_tell("halt")
        else:
            self.exit()

    def action_choose(self, step: int) -> None:
        self.examples.highlighted = ((self.examples.highlighted or 0) + step) % len(EXAMPLES)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "skip":
            return self._can_skip
        if action == "choose":
            return self.examples.display and not self.prompt_box.text
        return action != "tell" or self._applies(str(parameters[0]))

    def _applies(self, command: str) -> bool:
        reply = self.conversation.last
        if not self._loaded:
            return False
        if reply is None:
            return command in ("hotter", "cooler")
        return {"halt": reply.finish is None, "carry_on": reply.can_continue}.get(command, True)

    def _ask(self, ask: commands.Ask) -> bool:
        if self._loaded:
            self._notices = []
        self._refusal, self._told_to_wait = "", self._busy
        if accepted := not self._busy and not self.failure:
            self._sent = ask.prompt
            self._engine.send(ask)
        self._update()
        return accepted

    def _take_events(self) -> None:
        if arrived := self._engine.drain():
            for event in arrived:
                self._take(event)
            self._update()

    def _take(self, event: events.Event | events.Status) -> None:
        self._progress = event if isinstance(event, events.Progress) else None
        if isinstance(event, events.Event):
            self.conversation.apply(event)
        match event:
            case events.Opened():
                self._loaded = True
            case events.Asked():
                self._sent = ""
                self.transcript.follow()
            case events.Cleared():
                self.conversation = Conversation()
            case events.Notice() if event.text not in self._notices:
                self._notices.append(event.text)
            case events.Refused():
                self._refusal = event.reason
                self._give_prompt_back()
            case events.Failed():
                self.failure, self._loaded = event.reason, False
                self._give_prompt_back()
                # Leaving under someone's fingers would send the rest of their sentence to the shell.
                if not self.unsent and not self.conversation.turns:
                    self.exit()

    def _give_prompt_back(self) -> None:
        if self._sent:
            self.prompt_box.give_back(self._sent)
        self._sent = ""

    def _update(self) -> None:
        self.transcript.display = bool(self.conversation.turns)
        self.examples.display = not self.conversation.turns
        self.show(self.conversation, streaming=self._streaming)
        self._update_status()
        if (keys := [self._can_skip, *map(self._applies, COMMANDS)]) != self._keys_shown:
            self._keys_shown = keys
            self.refresh_bindings()

    def _update_status(self) -> None:
        self._told_to_wait &= self._busy
        if error := self.failure or self._refusal:
            self.status.say(error, urgent=True)
        elif self.conversation.last and self.conversation.last.paused:
            self.status.say(ALARM, urgent=True)
        elif self._progress:
            line = describe_progress(self._progress) + ("  Esc skips it." if self._can_skip else "")
            self.status.say(*self._notices, line + ("  Your prompt goes next." if self._sent else ""))
        else:
            self.status.say(*self._notices, *[BUSY] * self._told_to_wait)
