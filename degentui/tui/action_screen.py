"""A screen that is driven by a table of actions."""

from collections.abc import Sequence
from typing import Any, ClassVar

from textual.screen import Screen

from degentui.errors import UserError, first_line
from degentui.tui.actions import Action, rebound
from degentui.tui.app import app_of
from degentui.tui.key_bar import KeyBar
from degentui.tui.status_line import StatusLine
from degentui.tui.theme import theme_files

LARGEST_COPY = 700_000  # bytes; tmux and most terminals drop a longer code


class ActionScreen(Screen[Any], inherit_bindings=False):
    ACTIONS: ClassVar[Sequence[Action]] = ()
    TYPING_COMES_FIRST = False  # its keys arrive through a text box, which takes slash commands too

    def __init__(self) -> None:
        super().__init__()
        self.actions = {each.name: each for each in rebound(self.ACTIONS, app_of(self).own_keys)}
        self.status, self.key_bar = StatusLine(), KeyBar()
        self.news = ""  # what the last action has to say, until the next
        for action in self.actions.values():
            if action.keys and not self.TYPING_COMES_FIRST:
                self._bindings.bind(action.keys, f"do({action.name!r})", show=False, priority=True)

    def applies(self, name: str) -> bool:
        return True

    def update(self) -> None:
        """Brings the widgets up to date."""
        typing = self.focused is not None and self.focused.check_consume_key("a", "a")
        shown = (each for each in self.actions.values() if each.bar and len(each.key) > typing)
        self.key_bar.show([each for each in shown if self.applies(each.name)])

    def hint(self, *names: str) -> str:
        """Those actions' keys, as they are now bound."""
        actions = (self.actions[name] for name in names)
        return "   ".join(f"{a.key or '/' + a.name} {a.bar or a.name.replace('-', ' ')}" for a in actions)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "do" or self.applies(str(parameters[0]))

    async def run(self, action: Action, *argument: str) -> None:
        parsed = ("", action.method, argument)
        await self.app.run_action(action.run or parsed, self)

    async def action_do(self, name: str) -> None:
        self.news = ""
        try:
            await self.run(self.actions[name])
        except UserError as error:
            self.news = str(error)
        except (OSError, RuntimeError) as error:  # a file name that is too long, or starts with ~nobody
            self.news = f"That failed: {first_line(error)}"
        if self.is_attached:
            self.update()

    async def on_key_bar_pressed(self, message: KeyBar.Pressed) -> None:
        if self.applies(message.action.name):
            await self.action_do(message.action.name)

    def action_quit(self) -> None:
        self.app.exit()

    def action_back(self) -> None:
        if len(self.app.screen_stack) > 1:
            self.dismiss()
        else:
            self.app.exit()

    def action_help(self) -> None:
        from degentui.tui.help import HelpScreen

        self.app.push_screen(HelpScreen(list(self.actions.values()), slashes=self.TYPING_COMES_FIRST))

    def action_theme(self, name: str = "") -> None:
        """With no name, the next one."""
        app, names = app_of(self), list(theme_files())
        if app.no_color:
            raise UserError("NO_COLOR is set, so there are no colours to change.")
        current = names.index(app.look_name) if app.look_name in names else -1
        try:
            app.choose_theme(name or names[(current + 1) % len(names)])
        except UserError:
            app.look_name = app.look_name if name else names[(current + 1) % len(names)]  # go past it
            raise
        self.news = f"Theme: {app.look_name}."

    def copy(self, text: str, what: str) -> None:
        """Through the terminal, which works over SSH, and never says whether it did."""
        if len(text.encode(errors="replace")) > LARGEST_COPY:
            raise UserError(f"The {what} is too long for a terminal to copy. Export it.")
        self.app.copy_to_clipboard(text)
        self.news = f"Sent the {what} to your terminal's clipboard: {len(text):,} characters."
