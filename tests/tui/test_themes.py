import pytest
from rich.color import Color, ColorSystem
from rich.terminal_theme import DEFAULT_TERMINAL_THEME, TerminalTheme

from degentui.errors import UserError
from degentui.folders import themes_folder
from degentui.tui.theme import load_theme, theme_files

SHIPPED = ["16-colour", "colour-blind", "dark", "light", "mono"]
XTERM = TerminalTheme(
    (0, 0, 0),
    (229, 229, 229),
    [tuple(205 * (number >> bit & 1) for bit in range(3)) for number in range(8)],
    [tuple(255 * (number >> bit & 1) for bit in range(3)) for number in range(8)],
)


def luminance(name, palette=XTERM, foreground=True):
    shares = [part / 255 for part in Color.parse(name).get_truecolor(palette, foreground)]
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in shares]
    return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


def contrast(text, background, palette):
    darker, lighter = sorted([luminance(text, palette), luminance(background, palette, foreground=False)])
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("palette", [XTERM, DEFAULT_TERMINAL_THEME])  # a dark terminal, and a light one
@pytest.mark.parametrize("name", SHIPPED)
def test_text_is_readable_on_every_heat(name, palette):
    theme = load_theme(name)
    pairs = [(level.text, level.background) for level in theme.heat]
    if not theme.uses_terminal_colours:
        pairs += [(colour, theme.background) for colour in (theme.muted, theme.accent, theme.alarm)]
    assert [pair for pair in pairs if contrast(*pair, palette) < 4.5] == []


@pytest.mark.parametrize("name", SHIPPED)
def test_the_heats_stay_apart_in_256_colours(name):
    def shown(colour):
        return Color.parse(colour).downgrade(ColorSystem.EIGHT_BIT).get_truecolor()

    levels = [load_theme(name).level(score) for score in (0, 0.6, 0.7, 0.8, 0.9)]
    assert len({(shown(each.text), shown(each.background), each.emphasis) for each in levels}) == 5


def test_the_colour_blind_theme_rises_in_brightness_alone():
    brightness = [luminance(level.background) for level in load_theme("color-blind").heat]
    assert brightness == sorted(set(brightness))


def test_users_add_their_own_and_a_bad_one_is_named():
    assert list(theme_files()) == SHIPPED
    themes_folder().mkdir(parents=True)
    (themes_folder() / "Mine.toml").write_text(theme_files()["light"].read_text())
    assert not load_theme("MINE").dark
    with pytest.raises(UserError, match="light, mono, mine"):
        load_theme("plaid")
    (themes_folder() / "Mine.toml").write_text('dark = true\nbackground = "plaid"')
    with pytest.raises(UserError, match=r"Mine\.toml.*background"):
        load_theme("mine")
