import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from degentui.errors import UserError
from degentui.records import events
from degentui.records.session import Saved
from degentui.tui import meters
from degentui.tui.replay import ReplayApp
from degentui.tui.theme import load_theme
from degentui.tui.wrapping import wrap
from tests.chats import OPENED, turn, written
from tests.tui.driving import background_of, screen_text, shows

DARK = load_theme("dark")


def replaying(*chat):
    return ReplayApp(Saved([OPENED, *chat]), DARK)


@pytest.mark.parametrize("size", [(100, 30), (80, 24)])
async def test_tokens_take_the_colour_of_their_scores_and_stay_text(size):
    app = replaying(*turn(0, "[red]hi", ["calm", " [b]\x1b[2J", " hot"], [0.1, 0.65, 0.95]))
    async with app.run_test(size=size):
        await shows(app, "calm [b]␛[2J hot", seconds=10)
        assert "you  [red]hi" in screen_text(app)
        assert "0.95 █" in screen_text(app)
        assert background_of(app, "calm") == DARK.background
        assert background_of(app, "hot") == DARK.heat[-1].background


async def test_the_mark_stands_under_the_loops_first_token():
    tokens = ["漢字 ", "go ", "go ", "go "]
    app = replaying(
        events.Asked("hi", 3), *written(0, tokens), events.Alarmed(0, 3, "text", events.Loop(2, 1))
    )
    async with app.run_test(size=(100, 30)):
        await shows(app, "│ " + " " * cell_len("漢字 go ") + "^ loop starts here", seconds=10)
        assert '"go " × 3' in screen_text(app)


async def test_each_reply_can_be_gauged_and_played():
    app = replaying(
        *turn(0, "one", ["early ", *["word "] * 40, "late"], [0.33] * 42), *turn(1, "two", ["b"], [0.77])
    )
    async with app.run_test(size=(100, 30)) as pilot:
        await shows(app, "0.77", seconds=10)
        await pilot.press("left")
        await shows(app, "0.33", seconds=10)
        await pilot.press("space")
        await shows(app, "played", seconds=30)
        assert "late" in screen_text(app)
        assert "you  two" not in screen_text(app)
        await pilot.press("end")
        await shows(app, "you  two", seconds=10)


async def test_the_view_follows_the_end_through_a_resize_unless_scrolled_up():
    app = replaying(*turn(0, "hi", [f"word{number} " for number in range(900)]))
    async with app.run_test(size=(100, 30)) as pilot:
        await shows(app, "word899", seconds=10)
        await pilot.resize_terminal(60, 20)
        await shows(app, "word899", seconds=10)
        await pilot.press("pageup")
        await pilot.resize_terminal(50, 20)
        await pilot.pause()
        assert "word899" not in screen_text(app)


@given(st.text("ab \n漢🙂\u0301", max_size=80), st.integers(2, 12), st.integers(0, 80))
def test_wrapping_loses_nothing_fits_and_can_go_on_from_its_last_row(text, width, cut):
    spans = list(wrap(text, width))
    assert "".join(text[start:end] for start, end in spans) == text.replace("\n", "")
    assert all(cell_len(text[start:end].removesuffix(" ")) <= width for start, end in spans)
    *settled, (last_start, _) = wrap(text[:cut], width)
    assert [*settled, *wrap(text, width, last_start)] == spans


def test_the_bar_passes_its_mark_just_when_the_value_does():
    bars = [meters.bar(value, 0.8, 11, "red", DARK).plain for value in (0, 0.4, 0.8, 0.9, 1)]
    assert bars == ["        ┊  ", "████    ┊  ", "████████┊  ", "████████┊█ ", "████████┊██"]


def test_a_bad_theme_is_named(tmp_path):
    assert not load_theme("Light").dark
    with pytest.raises(UserError, match="dark, light"):
        load_theme("plaid")
    (tmp_path / "mine.toml").write_text('dark = true\nbackground = "blue"')
    with pytest.raises(UserError, match=r"mine\.toml.*background"):
        load_theme(str(tmp_path / "mine.toml"))
