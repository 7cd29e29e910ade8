"""The chat screen: turns keys into commands, and the engine's events into a picture."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, HorizontalGroup
from textual.widgets import Footer, Label

from degentui.records import commands, events
from degentui.records.conversation import Conversation
from degentui.records.link import EngineLink
from degentui.tui import keys
from degentui.tui.chat_state import EngineState
from degentui.tui.cursor import PROMPT, Cursor, describe_token, end_of
from degentui.tui.dials import DIALS, describe_dials, turned
from degentui.tui.examples import EXAMPLES, Examples
from degentui.tui.prompt_box import PromptBox
from degentui.tui.theme import Theme
from degentui.tui.transcript import Transcript
from degentui.tui.watch_app import FRAME_SECONDS, WatchApp

COMMANDS: dict[str, commands.Command] = {
    "hotter": commands.Hotter(),
    "cooler": commands.Cooler(),
    "halt": commands.Halt(),
    "carry_on": commands.CarryOn(),
    "new_chat": commands.NewChat(),
}


class ChatApp(WatchApp):
    """The arrows go to the settings or the token cursor while one is open. Typing closes either."""

    BINDINGS: ClassVar[list[BindingType]] = keys.CHAT_KEYS

    def __init__(
        self, engine: EngineLink, model: str, theme: Theme, history: Sequence[events.Event] = ()
    ) -> None:
        super().__init__(model, theme, Conversation(history))
        self.prompt_box, self.examples = PromptBox(), Examples(theme)
        self._engine, self._state = engine, EngineState()
        self._dial: int | None = None  # the chosen one, while the settings are open
        self._editing: Cursor | None = None  # what the text in the box will replace
        self._draft = ""  # what was in the box before that
        self._keys_shown: object = None

    @property
    def failure(self) -> str:
        return self._state.failure

    @property
    def unsent(self) -> str:
        return "\n".join(filter(None, [self._state.sent, self._draft, self.prompt_box.text])).strip()

    @property
    def _streaming(self) -> bool:
        reply = self.conversation.last
        return reply is not None and reply.finish is None and not reply.paused

    @property
    def _busy(self) -> bool:
        return bool(self._state.sent) or self._streaming

    @property
    def _turn(self) -> int:
        """The one that a key acts on."""
        return self.transcript.cursor.turn if self.transcript.cursor else len(self.conversation.turns) - 1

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
        text, editing = message.text, self._editing
        if editing and editing.token != PROMPT:
            self._submit(commands.Edit(text, turn=editing.turn), text)
        elif text.strip():
            self._submit(commands.Ask(text, turn=editing and editing.turn), text)
        elif self.examples.display:
            self.examples.action_select()

    def on_option_list_option_selected(self, message: Examples.OptionSelected) -> None:
        if not self._busy:
            self._submit(ask := EXAMPLES[message.option_index].ask, ask.prompt)

    def on_text_area_changed(self) -> None:
        self._open()

    def on_transcript_clicked(self, message: Transcript.Clicked) -> None:
        if not self._editing:
            self._open(cursor=message.cursor)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        state, reply, cursor = self._state, self.conversation.last, self.transcript.cursor
        is_open, empty = bool(cursor or self._dial is not None), not self.prompt_box.text
        # An edit is for the turns as they stand, so nothing may change them under it.
        can_change = state.loaded and reply is not None and not self._editing
        applies = {
            "leave": is_open or self._editing,
            "skip": state.can_skip,
            "hotter": state.loaded,
            "cooler": state.loaded,
            "dials": state.loaded,
            "halt": state.loaded and reply and reply.finish is None,
            "carry_on": can_change and reply and reply.can_continue,
            **dict.fromkeys(("resample", "new_chat", "switch", "inspect"), can_change),
            # With text in the box, these keys are the box's own.
            **dict.fromkeys(("edit", "regenerate"), can_change and (cursor or empty)),
            "undo": can_change and (cursor or empty) and self.conversation.turns[self._turn].replaced,
            "across": is_open,
            "along": is_open or (self.examples.display and empty),
            "jump": cursor,
            "pick": can_change and cursor and cursor.token != PROMPT,
        }
        return bool(applies.get(str(parameters[0]) if action == "tell" else action, True))

    def action_tell(self, command: str) -> None:
        self._send(COMMANDS[command])

    def action_skip(self) -> None:
        self._engine.skip()

    def action_interrupt(self) -> None:
        if self.check_action("halt", ()):
            self.action_tell("halt")
        else:
            self.exit()

    def action_inspect(self) -> None:
        self._open(cursor=None if self.transcript.cursor else end_of(self._turn, self.conversation.turns))

    def action_dials(self) -> None:
        self._open(dial=0 if self._dial is None else None)

    def action_leave(self) -> None:
        if self._editing and self._dial is None:
            self.prompt_box.clear()
            self._end_edit()
        self._open()

    def action_across(self, step: int) -> None:
        if cursor := self.transcript.cursor:
            self._open(cursor=cursor.moved(step, self.conversation.turns))
        elif self._dial is not None:
            self._open(dial=(self._dial + step) % len(DIALS))

    def action_along(self, step: int) -> None:
        if self.transcript.cursor:
            self._open(cursor=self.transcript.cursor_in_next_line(step))
        elif self._dial is not None:
            self._send(turned(self.conversation, self._dial, -step))
        else:
            self.examples.highlighted = ((self.examples.highlighted or 0) + step) % len(EXAMPLES)

    def action_jump(self, side: int) -> None:
        self._open(
            cursor=Cursor(self._turn, PROMPT) if side < 0 else end_of(self._turn, self.conversation.turns)
        )

    def action_resample(self) -> None:
        if not (cursor := self.transcript.cursor):
            self._send(commands.Resample())
        elif cursor.token == PROMPT:
            self.action_regenerate()
        else:
            self._send(commands.Diverge(cursor.token, turn=cursor.turn))

    def action_pick(self, number: int) -> None:
        cursor = self.transcript.cursor
        assert cursor
        for chosen in self.conversation.turns[cursor.turn].alternatives[cursor.token][number : number + 1]:
            self._send(commands.Rewind(cursor.token, (chosen.token_id,), turn=cursor.turn))

    def action_regenerate(self) -> None:
        self._send(commands.Regenerate(turn=self._turn))

    def action_undo(self) -> None:
        self._send(commands.Undo(turn=self._turn))

    def action_switch(self, step: int) -> None:
        self._send(commands.Switch(step, turn=self._turn))

    def action_edit(self) -> None:
        """The prompt, or the reply as far as the cursor."""
        self._editing = cursor = self.transcript.cursor or Cursor(self._turn, PROMPT)
        reply, self._draft = self.conversation.turns[cursor.turn], self.prompt_box.text
        self.prompt_box.clear()
        self.prompt_box.give_back(
            reply.prompt if cursor.token == PROMPT else "".join(reply.tokens[: cursor.token + 1])
        )
        self._open()

    def _open(self, cursor: Cursor | None = None, dial: int | None = None) -> None:
        """With neither, closes both."""
        self.transcript.move_cursor(cursor)
        self._dial = dial
        self._update()

    def _send(self, command: commands.Command) -> None:
        self._state.forget_messages()
        self._engine.send(command)

    def _submit(self, command: commands.Ask | commands.Edit, text: str) -> None:
        state = self._state
        state.told_to_wait = bool(state.sent) or (self._streaming and not self._editing)
        if state.told_to_wait or state.failure:
            self.prompt_box.give_back(text)
        else:
            state.sent = text
            self._send(command)
        self._update()

    def _end_edit(self) -> None:
        if self._draft:
            self.prompt_box.give_back(self._draft)
        self._editing, self._draft = None, ""

    def _take_events(self) -> None:
        if arrived := self._engine.drain():
            for event in arrived:
                self._take(event)
            self._update()

    def _take(self, event: events.Event | events.Status) -> None:
        state = self._state
        state.take(event)
        if isinstance(event, events.Event):
            self.conversation.apply(event)
        match event:
            case events.Rewound() if event.remedy and self.conversation.on_loop == "fix":
                pass  # not the user's doing, so their cursor and their edit stay
            case events.Asked() | events.Rewound():
                state.sent = ""
                self._end_edit()
                self.transcript.move_cursor(None)
                self.transcript.follow()
            case events.Cleared():
                self.conversation = Conversation()
            case events.Refused() | events.Failed():
                if state.sent:
                    self.prompt_box.give_back(state.sent)
                state.sent = ""
                # Leaving under someone's fingers would send the rest of their sentence to the shell.
                if state.failure and not self.unsent and not self.conversation.turns:
                    self.exit()

    def _update(self) -> None:
        self.transcript.display = bool(self.conversation.turns)
        self.examples.display = not self.conversation.turns
        self.show(self.conversation, streaming=self._streaming)
        self._update_status()
        shown = [self.check_action(each, ()) for each in ("leave", "skip", "resample", "inspect", *COMMANDS)]
        if shown != self._keys_shown:
            self._keys_shown = shown
            self.refresh_bindings()

    def _update_status(self) -> None:
        state, reply, cursor = self._state, self.conversation.last, self.transcript.cursor
        state.told_to_wait &= self._busy
        if error := state.failure or state.refusal:
            self.status.say(error, urgent=True)
        elif self._dial is not None:
            self.status.say(describe_dials(self.conversation, self._dial), keys.DIALS_HINT)
        elif self._editing:
            self.status.say(keys.EDIT_HINTS["prompt" if self._editing.token == PROMPT else "reply"])
        elif cursor:
            self.status.say(
                *describe_token(self.conversation.turns[cursor.turn], cursor.token), keys.CURSOR_HINT
            )
        elif reply and reply.paused:
            self.status.say(keys.ALARM_HINT, urgent=True)
        else:
            self.status.say(*state.messages() or [keys.IDLE_HINT] * bool(reply and not self._busy))
