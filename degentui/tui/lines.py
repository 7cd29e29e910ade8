"""A widget of plain lines that repaints only those that changed."""

from itertools import zip_longest

from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from degentui.tui.app import app_of
from degentui.tui.theme import Theme


class Lines(Widget):
    """Drawing competes with the model for the interpreter, and a whole repaint would slow decoding."""

    ALLOW_SELECT = False
    _lines: tuple[Text, ...] = ()

    @property
    def look(self) -> Theme:
        return app_of(self).look

    def draw(self) -> list[Text]:
        raise NotImplementedError

    def redraw(self) -> None:
        before, self._lines = self._lines, tuple(self.draw())
        for y, (old, new) in enumerate(zip_longest(before, self._lines)):
            if old != new or (old is not None and new is not None and old.style != new.style):
                self.refresh(Region(0, y, self.size.width, 1))

    def on_mount(self) -> None:
        app_of(self).restyled.subscribe(self, lambda _: self.redraw())

    def on_resize(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else Text()
        strip = Strip(Text.assemble(line).render(self.app.console)).apply_style(self.rich_style)
        return strip.crop_extend(0, self.size.width, self.rich_style)
