"""The bottom line: the main keys that apply now, as many as fit. They can be clicked."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.events import Click
from textual.message import Message

from degentui.tui.actions import Action
from degentui.tui.lines import Lines

ALWAYS_SHOWN = 2  # the last ones: help and quit


class KeyBar(Lines):
    @dataclass
    class Pressed(Message):
        action: Action

    _actions: Sequence[Action] = ()

    def show(self, actions: Sequence[Action]) -> None:
        if actions != self._actions:
            self._actions = actions
            self.redraw()

    def draw(self) -> list[Text]:
        return [Text.assemble(*(label for _, label in self._fitting()))]

    def on_click(self, event: Click) -> None:
        x = event.x
        for action, label in self._fitting():
            if (x := x - label.cell_len) < 0:
                self.post_message(self.Pressed(action))
                return

    def _fitting(self) -> list[tuple[Action, Text]]:
        key = f"bold {self.look.accent}"
        labels = [
            (each, Text.assemble(" ", (each.key.replace("Ctrl+", "^"), key), f" {each.bar} "))
            for each in self._actions
        ]
        while len(labels) > ALWAYS_SHOWN and sum(label.cell_len for _, label in labels) > self.size.width:
            del labels[-ALWAYS_SHOWN - 1]
        return labels
