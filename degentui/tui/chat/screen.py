"""The chat screen: turns keys into commands, and the engine's events into a picture."""

import time
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Container, HorizontalGroup
from textual.widgets import Label

from degentui.errors import UserError
from degentui.records import commands, events
from degentui.records.conversation import Conversation
from degentui.records.link import EngineLink
from degentui.tui.app import app_of
from degentui.tui.chat import availability, slashes
from degentui.tui.chat.actions import CHAT_ACTIONS, DIALS_HINT, EDIT_HINTS
from degentui.tui.chat.dials import DIALS, POLICIES, describe_dials, turned
from degentui.tui.chat.everyday import EverydayActions
from degentui.tui.chat.examples import EXAMPLES, Examples
from degentui.tui.chat.prompt_box import PromptBox
from degentui.tui.chat.state import EngineState
from degentui.tui.cursor import PROMPT, Cursor, describe_token, end_of
from degentui.tui.theme import theme_files
from degentui.tui.transcript import Transcript
from degentui.tui.watch_screen import FRAME_SECONDS

METER_SECONDS = 1 / 3  # numbers that change faster cannot be read
COMMANDS: dict[str, commands.Command] = {
    "hotter": commands.Hotter(),
    "cooler": commands.Cooler(),
    "halt": commands.Halt(),
    "carry-on": commands.CarryOn(),
    "new": commands.NewChat(),
}


class ChatScreen(EverydayActions):
    """The arrows go to the settings or the token cursor while one is open. Typing closes either."""

    ACTIONS = CHAT_ACTIONS
    TYPING_COMES_FIRST = True

    def __init__(
        self, engine: EngineLink, model: str, history: Sequence[events.Event] = (), markdown: bool = False
    ) -> None:
        super().__init__(model, Conversation(history))
        self.prompt_box, self.examples = PromptBox(self._take_key, self._refuse), Examples()
        self.engine, self.state = engine, EngineState()
        self.transcript.markdown = markdown
        self.dial: int | None = None  # the chosen one, while the settings are open
        self.editing: Cursor | None = None  # what the text in the box will replace
        self._draft = ""  # what was in the box before that
        self._text_when_opened = ""
        self._meters_due = 0.0

    @property
    def unsent(self) -> str:
        return "\n".join(filter(None, [self.state.sent, self._draft, self.prompt_box.unsent])).strip()

    @property
    def candidates(self) -> dict[str, str]:
        """For completing a slash command."""
        document = self.prompt_box.document
        if self.editing or document.line_count > 1 or not document.get_line(0).startswith("/"):
            return {}
        choices = {"theme": list(theme_files()), "on-loop": list(map(str, POLICIES))}
        return slashes.candidates(self.prompt_box.text, self.actions.values(), choices)

    @property
    def _streaming(self) -> bool:
        return self.conversation.last is not None and self.conversation.last.is_growing

    @property
    def _busy(self) -> bool:
        return bool(self.state.sent) or self._streaming

    def compose(self) -> ComposeResult:
        yield self.top_bar
        yield Container(self.examples, self.transcript, self.gauge, id="body")
        yield self.status
        yield HorizontalGroup(Label("> "), self.prompt_box, id="prompt")
        yield self.key_bar

    def on_mount(self) -> None:
        self.prompt_box.focus()
        self.update()
        self.call_after_refresh(self.engine.start)  # importing torch would hold up the first paint
        self.set_interval(FRAME_SECONDS, self._take_events)

    def on_key(self) -> None:
        self.prompt_box.focus()

    def on_option_list_option_selected(self, message: Examples.OptionSelected) -> None:
        if not self._busy:
            self._submit(ask := EXAMPLES[message.option_index].ask, ask.prompt)
            self.update()

    def on_text_area_changed(self) -> None:
        self._close_if_typed()
        self.update()

    def on_transcript_clicked(self, message: Transcript.Clicked) -> None:
        if not self.editing:
            self._open(cursor=message.cursor)
            self.update()

    def applies(self, name: str) -> bool:
        return availability.applies(self, name)

    async def action_send(self) -> None:
        if (text := self.prompt_box.take()) is None:
            return
        if self.editing and self.editing.token != PROMPT:
            self._submit(commands.Edit(text, turn=self.editing.turn), text)
        elif not self.editing and await self._ran_as_command(text):
            pass
        elif text.strip():
            self._submit(commands.Ask(text, turn=self.editing and self.editing.turn), text)
        elif self.examples.display:
            self.examples.action_select()

    def action_newline(self) -> None:
        self.prompt_box.insert("\n")

    def action_complete(self) -> None:
        self.prompt_box.put(slashes.completed(self.prompt_box.text, list(self.candidates)))

    def action_recall(self, step: int) -> None:
        self.prompt_box.recall(step)

    def action_tell(self, command: str) -> None:
        self.send(COMMANDS[command])

    def action_skip(self) -> None:
        self.engine.skip()

    def action_interrupt(self) -> None:
        if self.get_selected_text():
            self.action_copy()
        elif selected := self.prompt_box.selected_text:
            self.copy(selected, "selection")
        elif self.applies("halt"):
            self.action_tell("halt")
        else:
            self.app.exit()

    def action_tokens(self) -> None:
        self._open(cursor=None if self.transcript.cursor else end_of(self.turn, self.conversation.turns))

    def action_settings(self) -> None:
        self._open(dial=0 if self.dial is None else None)

    def action_close(self) -> None:
        if self.editing and self.dial is None:
            self.prompt_box.clear()
            self._end_edit()
        self._open()

    def action_across(self, step: int) -> None:
        if cursor := self.transcript.cursor:
            self._open(cursor=cursor.moved(step, self.conversation.turns))
        elif self.dial is not None:
            self._open(dial=(self.dial + step) % len(DIALS))

    def action_along(self, step: int) -> None:
        if self.transcript.cursor:
            self._open(cursor=self.transcript.cursor_in_next_line(step))
        elif self.dial is not None:
            self.send(turned(self.conversation, self.dial, -step))
        else:
            self.examples.highlighted = ((self.examples.highlighted or 0) + step) % len(EXAMPLES)

    def action_jump(self, side: int) -> None:
        self._open(
            cursor=Cursor(self.turn, PROMPT) if side < 0 else end_of(self.turn, self.conversation.turns)
        )

    def action_resample(self) -> None:
        if not (cursor := self.transcript.cursor):
            self.send(commands.Resample())
        elif cursor.token == PROMPT:
            self.action_regenerate()
        else:
            self.send(commands.Diverge(cursor.token, turn=cursor.turn))

    def action_pick(self, number: int) -> None:
        cursor = self.transcript.cursor
        assert cursor
        for chosen in self.conversation.turns[cursor.turn].alternatives[cursor.token][number : number + 1]:
            self.send(commands.Rewind(cursor.token, (chosen.token_id,), turn=cursor.turn))

    def action_regenerate(self) -> None:
        self.send(commands.Regenerate(turn=self.turn))

    def action_undo(self) -> None:
        self.send(commands.Undo(turn=self.turn))

    def action_switch(self, step: int) -> None:
        self.send(commands.Switch(step, turn=self.turn))

    def action_edit(self) -> None:
        """The prompt, or the reply as far as the cursor."""
        self.editing = cursor = self.transcript.cursor or Cursor(self.turn, PROMPT)
        reply, self._draft = self.conversation.turns[cursor.turn], self.prompt_box.text
        self.prompt_box.put(
            reply.prompt if cursor.token == PROMPT else "".join(reply.tokens[: cursor.token + 1])
        )
        self._open()

    def send(self, command: commands.Command) -> None:
        self.state.forget_messages()
        self.engine.send(command)

    def update(self) -> None:
        self.transcript.display = bool(self.conversation.turns)
        self.examples.display = not self.conversation.turns
        self.transcript.show(self.conversation)
        if not self._streaming or time.monotonic() >= self._meters_due:
            self._meters_due = time.monotonic() + METER_SECONDS
            self.show_meters()
        self._update_status()
        super().update()

    async def _take_key(self, key: str) -> bool:
        self._close_if_typed()
        for action in self.actions.values():
            if key in action.keys.split(",") and self.applies(action.name):
                await self.action_do(action.name)
                return True
        self.news = ""
        return False

    async def _ran_as_command(self, text: str) -> bool:
        try:
            if not (command := slashes.read_command(text, self.actions.values())):
                return False
            action, argument = command
            if not self.applies(action.name):
                raise UserError(f"/{action.name} does not apply just now.")
            await self.run(action, *filter(None, [argument]))
        except UserError:
            self.prompt_box.give_back(text)
            raise
        return True

    def _refuse(self, reason: str) -> None:
        self.news = reason
        self.update()

    def _open(self, cursor: Cursor | None = None, dial: int | None = None) -> None:
        """With neither, closes both."""
        self.transcript.move_cursor(cursor)
        self.dial, self._text_when_opened = dial, self.prompt_box.text

    def _close_if_typed(self) -> None:
        is_open = self.transcript.cursor or self.dial is not None
        if is_open and self.prompt_box.text != self._text_when_opened:
            self._open()

    def _submit(self, command: commands.Ask | commands.Edit, text: str) -> None:
        state = self.state
        state.told_to_wait = bool(state.sent) or (self._streaming and not self.editing)
        if state.told_to_wait or state.failure:
            self.prompt_box.give_back(text)
        else:
            state.sent = text
            self.send(command)

    def _end_edit(self) -> None:
        if self._draft:
            self.prompt_box.give_back(self._draft)
        self.editing, self._draft = None, ""

    def _take_events(self) -> None:
        if not app_of(self).link_is_busy and (arrived := self.engine.drain()):
            for event in arrived:
                self._take(event)
            self.update()

    def _take(self, event: events.Event | events.Status) -> None:
        state = self.state
        state.take(event)
        if isinstance(event, events.Alarmed | events.Notice):  # they matter more
            self.news = ""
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
                self.conversation = Conversation(event.history)
                self.transcript.follow()
            case events.Refused() | events.Failed():
                if state.sent:
                    self.prompt_box.give_back(state.sent)
                state.sent = ""
                # Leaving under someone's fingers would send the rest of their sentence to the shell.
                if state.failure and not self.unsent and not self.conversation.turns:
                    self.app.exit()

    def _update_status(self) -> None:
        state, reply, cursor = self.state, self.conversation.last, self.transcript.cursor
        state.told_to_wait &= self._busy
        if error := state.failure or state.refusal:
            self.status.say(error, urgent=True)
        elif self.news:
            self.status.say(self.news)
        elif candidates := self.candidates:
            self.status.say(*slashes.describe_candidates(candidates))
        elif self.dial is not None:
            self.status.say(describe_dials(self.conversation, self.dial), DIALS_HINT)
        elif self.editing:
            self.status.say(EDIT_HINTS["prompt" if self.editing.token == PROMPT else "reply"])
        elif cursor:
            hint = f"Arrows move   1-5 pick   {self.hint('resample', 'edit', 'next-branch')}"
            self.status.say(*describe_token(self.conversation.turns[cursor.turn], cursor.token), hint)
        elif reply and reply.paused:
            hint = self.hint("resample", "hotter", "halt", "carry-on")
            self.status.say(f"Loop detected.  {hint}", urgent=True)
        else:
            hint = self.hint("regenerate", "edit", "next-branch", "markdown", "copy")
            self.status.say(*state.messages() or [hint] * bool(reply and not self._busy))
