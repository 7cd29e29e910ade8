"""Colour themes, which are TOML files."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec
from rich.style import Style
from textual.theme import BUILTIN_THEMES
from textual.theme import Theme as TextualTheme

from degentui.errors import UserError, first_line
from degentui.folders import bundled, themes_folder
from degentui.records.events import Fraction

TERMINAL_COLOUR = "default|(bright_)?(black|red|green|yellow|blue|magenta|cyan|white)"
Colour = Annotated[str, msgspec.Meta(pattern=f"^(#[0-9a-fA-F]{{6}}|{TERMINAL_COLOUR})$")]
Emphasis = Annotated[str, msgspec.Meta(pattern="^((bold|italic|underline|reverse) ?)*$")]
AUTO, SIXTEEN_COLOURS, NO_COLOUR = "auto", "16-colour", "mono"


class Heat(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    start: Fraction = msgspec.field(name="from")
    text: Colour
    background: Colour
    bar: Colour
    emphasis: Emphasis = ""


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

    @property
    def uses_terminal_colours(self) -> bool:
        return not self.background.startswith("#")

    @property
    def chosen(self) -> Style:
        """For the row of a list that Enter would take."""
        if self.uses_terminal_colours:
            return Style(reverse=True)
        return Style(color=self.accent, bgcolor=self.panel, bold=True)

    def level(self, score: float | None) -> Heat:
        return next(level for level in reversed(self.heat) if level.start <= (score or 0))

    def token_style(self, score: float | None) -> Style:
        return _style(self.level(score))

    def for_textual(self, name: str) -> TextualTheme:
        def colour(value: str) -> str:
            return value if value.startswith("#") else f"ansi_{value}"

        ansi = self.uses_terminal_colours
        needed = BUILTIN_THEMES["ansi-dark" if self.dark else "ansi-light"].variables if ansi else {}
        return TextualTheme(
            name=name,
            dark=self.dark,
            ansi=ansi,
            primary=colour(self.accent),
            accent=colour(self.accent),
            error=colour(self.alarm),
            foreground=colour(self.text),
            background=colour(self.background),
            surface=colour(self.background),
            panel=colour(self.panel),
            variables={**needed, "text-muted": colour(self.muted)},
        )


@cache
def _style(level: Heat) -> Style:
    return Style.parse(f"{level.emphasis} {level.text} on {level.background}")


def theme_files() -> dict[str, Path]:
    """The user's own come after the shipped ones, and so may replace them."""
    folders = bundled("themes"), themes_folder()
    return {path.stem.lower(): path for folder in folders for path in sorted(folder.glob("*.toml"))}


def load_theme(name: str) -> Theme:
    known = theme_files()
    path = known.get(name.lower().replace("color", "colour"), known.get(name.lower(), Path(name)))
    if not path.is_file():
        raise UserError(f"Unknown theme {name}. Give --theme a TOML file, or one of: {', '.join(known)}.")
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Theme)
    except (OSError, ValueError, RecursionError) as error:
        cause = re.sub(
            r"`str` matching regex '\^\(#.*'", "a colour such as #ff8700 or bright_red", first_line(error)
        )
        raise UserError(f"{path} is not a valid theme: {cause}") from error
