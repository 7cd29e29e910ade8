"""Colour themes, which are TOML files."""

from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec
from rich.style import Style
from textual.theme import Theme as TextualTheme

from degentui.errors import UserError, first_line
from degentui.folders import bundled
from degentui.records.events import Fraction
from degentui.repetition.label import DEGENERATING

Colour = Annotated[str, msgspec.Meta(pattern="^#[0-9a-fA-F]{6}$")]


class Heat(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    start: Fraction = msgspec.field(name="from")
    text: Colour
    background: Colour
    bar: Colour


class Theme(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    dark: bool
    background: Colour
    panel: Colour
    text: Colour
    muted: Colour
    accent: Colour
    alarm: Colour
    heat: tuple[Heat, ...]

    def __post_init__(self) -> None:
        starts = [level.start for level in self.heat]
        if starts[:1] != [0] or starts != sorted(starts):
            raise ValueError("the `heat` levels must rise from 0")

    def level(self, score: float | None) -> Heat:
        return next(level for level in reversed(self.heat) if level.start <= (score or 0))

    def token_style(self, score: float | None) -> Style:
        return _style(self.level(score))

    def for_textual(self) -> TextualTheme:
        return TextualTheme(
            name="degentui",
            dark=self.dark,
            primary=self.accent,
            accent=self.accent,
            error=self.alarm,
            foreground=self.text,
            background=self.background,
            surface=self.background,
            panel=self.panel,
            variables={"text-muted": self.muted},
        )


@cache
def _style(level: Heat) -> Style:
    # Bold survives on a terminal with no colour.
    return Style(color=level.text, bgcolor=level.background, bold=level.start >= DEGENERATING)


def load_theme(name: str) -> Theme:
    shipped = {path.stem: path for path in sorted(bundled("themes").glob("*.toml"))}
    path = shipped.get(name.lower(), Path(name))
    if not path.is_file():
        raise UserError(f"Unknown theme {name}. Give --theme a TOML file, or one of: {', '.join(shipped)}.")
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Theme)
    except (OSError, ValueError) as error:
        raise UserError(f"{path} is not a valid theme: {first_line(error)}") from error
