"""The chat's actions that have nothing to do with loops: saved chats, the system prompt, export."""

from datetime import datetime
from functools import partial

from textual.command import SimpleCommand

from degentui.corpus.library import Shelved, saved_chats
from degentui.corpus.playback import Recording
from degentui.errors import UserError
from degentui.records import commands
from degentui.records.conversation import Conversation
from degentui.records.link import EngineLink
from degentui.records.session import read_session
from degentui.records.settings import MAX_TEMPERATURE, SamplingChoice
from degentui.tui.actions import Action
from degentui.tui.chat.dials import POLICIES
from degentui.tui.chat.prompt_box import PromptBox
from degentui.tui.watch_screen import WatchScreen


class EverydayActions(WatchScreen):
    engine: EngineLink
    prompt_box: PromptBox

    def send(self, command: commands.Command) -> None:
        raise NotImplementedError

    def action_commands(self) -> None:
        listed = [
            SimpleCommand(f"{action.name}  {action.key}", partial(self._choose, action), action.help)
            for action in self.actions.values()
            if action.command and action.name != "commands" and self.applies(action.name)
        ]
        self.app.search_commands(listed)

    def action_sessions(self) -> None:
        from degentui.tui.chats_screen import ChatsScreen

        others = [chat for chat in saved_chats() if chat.path != self.engine.session_path]
        self.app.push_screen(ChatsScreen("Saved chats", others), self._resume)

    def action_export(self, name: str = "") -> None:
        title = f"chat-{datetime.now():%Y-%m-%d-%H%M}"
        self.export(Recording(title, self.conversation), name)

    def action_system(self, text: str = "") -> None:
        if text:
            self.send(commands.SetSystem(None if text.lower() == "off" else text))
            self.news = "No system prompt." if text.lower() == "off" else "The system prompt is set."
            return
        preamble = self.conversation.opened.preamble if self.conversation.opened else ()
        self.prompt_box.give_back(f"/system {''.join(m.content for m in preamble if m.role == 'system')}")

    def action_temperature(self, text: str = "") -> None:
        number = text.replace(",", ".")
        if not number.replace(".", "", 1).isdecimal() or float(number) > MAX_TEMPERATURE:
            raise UserError(f"Give /temperature a number from 0 to {MAX_TEMPERATURE:g}.")
        self.send(commands.Tune(SamplingChoice(float(number))))

    def action_on_loop(self, text: str = "") -> None:
        if not (policy := next((each for each in POLICIES if each == text.lower()), None)):
            raise UserError(f"Give /on-loop one of: {', '.join(POLICIES)}.")
        self.send(commands.Tune(on_loop=policy))
        self.news = f"On a loop: {policy}."

    async def _choose(self, action: Action) -> None:
        if action.argument.isupper() and not action.argument.startswith("["):
            self.prompt_box.give_back(f"/{action.name} ")
        elif self.applies(action.name):
            await self.action_do(action.name)

    def _resume(self, chat: Shelved | None) -> None:
        if chat is None:
            return
        try:
            saved = read_session(chat.path)
            _require_same_model(saved.conversation, self.conversation, chat)
            self.send(commands.NewChat(tuple(saved.events)))
        except UserError as error:
            self.news = str(error)
        self.update()


def _require_same_model(saved: Conversation, current: Conversation, chat: Shelved) -> None:
    assert saved.opened and current.opened
    if (model := saved.opened.scored_by.model) != current.opened.scored_by.model:
        raise UserError(f"That chat is with {model}. Open it with: degentui chat --resume {chat.path}")
