"""What every screen runs in: the theme, the user's keys, and the terminal's traffic."""

import os
import time
from collections.abc import Callable, Mapping
from typing import Any, cast

from textual.app import App
from textual.dom import DOMNode
from textual.driver import Driver
from textual.screen import Screen
from textual.signal import Signal

from degentui.tui.theme import AUTO, NO_COLOUR, SIXTEEN_COLOURS, Theme, load_theme

BYTES_A_SECOND = 24_000  # so that a stream is usable over a slow link


class TerminalApp(App[Any], inherit_bindings=False):
    CSS_PATH = "screen.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (88, "wide")]  # noqa: RUF012

    look: Theme
    look_name: str
    first_screen: Screen[Any]

    def __init__(
        self, first: Callable[[], Screen[Any]], theme: str = AUTO, keys: Mapping[str, str] | None = None
    ) -> None:
        """Raises UserError for a bad theme. `keys` are those that the user gave actions, by name."""
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)  # or Textual would draw in greys
        self._first, self.own_keys = first, keys or {}
        self._link_free_at = 0.0
        self.restyled: Signal[None] = Signal(self, "restyled")
        self.choose_theme(theme)

    def get_default_screen(self) -> Screen[Any]:
        self.first_screen = self._first()
        return self.first_screen

    def choose_theme(self, name: str) -> None:
        if name == AUTO:
            name = SIXTEEN_COLOURS if self.console.color_system in ("standard", "windows") else "dark"
        look = load_theme(name)
        self.look, self.look_name = (load_theme(NO_COLOUR), NO_COLOUR) if self.no_color else (look, name)
        self.register_theme(colours := self.look.for_textual(f"degentui-{hash(self.look):x}"))
        self.theme = colours.name
        self.restyled.publish(None)

    @property
    def link_is_busy(self) -> bool:
        """Whatever animates skips its frame while this holds."""
        return time.monotonic() < self._link_free_at

    def get_driver_class(self) -> type[Driver]:
        app, usual = self, cast(Any, super().get_driver_class())

        class Metered(usual):  # type: ignore[misc, valid-type]
            def write(self, data: str) -> None:
                now = time.monotonic()
                free_at = max(app._link_free_at, now) + len(data.encode(errors="replace")) / BYTES_A_SECOND
                app._link_free_at = min(free_at, now + 2)  # the user's own scrolling is no debt
                super().write(data)

        return Metered


def app_of(node: DOMNode) -> TerminalApp:
    return cast(TerminalApp, node.app)
