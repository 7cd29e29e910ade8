"""The token cursor, branches, edits and settings."""

from contextlib import asynccontextmanager

import pytest

from degentui.records.session import read_session
from degentui.records.settings import ModelChoice
from degentui.tui.cursor import PROMPT, Cursor
from tests import tiny
from tests.tui.driving import chatting, replaying, screen_text, shows, until


@pytest.fixture
def chat(tiny_folder, tiny_model, tmp_path):
    probe = tiny.saved(tiny.random_probe(tiny_model), tmp_path / "probe")

    @asynccontextmanager
    async def chat(*prompts, **options):
        async with chatting(ModelChoice(str(tiny_folder)), probe, max_tokens=20, **options) as (
            screen,
            pilot,
        ):

            async def press(*keys, branches):
                await pilot.press(*keys)
                talk = screen.conversation
                await until(lambda: len(talk.branches) == branches and talk.last.finish, seconds=30)
                await pilot.pause()
                return talk.last

            for number, prompt in enumerate(prompts, 1):
                await press(*prompt, "enter", branches=number)
            yield screen, pilot, press

    return chat


def under_cursor(screen):
    lines = map(screen.transcript.render_line, range(screen.transcript.size.height))
    return "".join(part.text for line in lines for part in line if part.style and part.style.reverse)


async def test_the_cursor_shows_a_token_and_picks_an_alternative(chat):
    async with chat("hi") as (screen, pilot, press):
        first = screen.conversation.last
        await pilot.press("tab", "home")
        assert under_cursor(screen) == "hi"
        await pilot.press("right", "right", "right")
        await shows(screen, f"score {first.scores[2]:.2f}   risk {first.risks[2]:.2f}   probability", 10)
        picked = await press("4", branches=2)
        assert picked.token_ids[:3] == [*first.token_ids[:2], first.alternatives[2][3].token_id]
        await shows(screen, "branch 2 of 2", 10)
        diverged = await press("tab", "home", "right", "ctrl+r", branches=3)
        assert diverged.token_ids[0] != picked.token_ids[0]
        await pilot.press("tab", *"a1")  # typing closes the cursor, and is only typing
        assert (screen.prompt_box.text, screen.transcript.cursor) == ("a1", None)


async def test_editing_a_reply_and_finding_its_tokens_by_mouse_and_arrows(chat):
    async with chat("hi") as (screen, pilot, press):
        await pilot.press(*"draft", "tab", "ctrl+e")
        assert screen.prompt_box.text == screen.conversation.last.text
        screen.prompt_box.text = "one 漢 two\nthree\n"
        edited = await press("enter", branches=2)
        assert (edited.text.startswith("one 漢 two\nthree\n"), screen.prompt_box.text) == (True, "draft")
        y, line = next((y, line) for y, line in enumerate(screen_text(screen).splitlines()) if "two" in line)
        await pilot.click(offset=(line.index("two") + 2, y))  # the wide character takes two cells
        await pilot.pause()
        assert (under_cursor(screen), screen.transcript.cursor) == ("w", Cursor(0, 9))
        await pilot.press("down")
        assert screen.transcript.cursor == Cursor(0, 17)
        await pilot.press("up", "up")
        assert screen.transcript.cursor == Cursor(0, PROMPT)


async def test_an_earlier_prompt_is_edited_and_its_branches_survive_resume_and_replay(chat, sessions):
    async with chat("first", "second") as (screen, pilot, press):
        await pilot.press("tab", "home", "left", "home", "ctrl+e", "escape")
        assert screen.prompt_box.text == ""
        await press("tab", "home", "left", "home", "ctrl+e", *"ly", "enter", branches=3)
        assert ("you  firstly" in screen_text(screen), "second" in screen_text(screen)) == (True, False)
    [path] = sessions.iterdir()
    saved = read_session(path)
    async with chat(history=saved.events) as (screen, pilot, press):
        await shows(screen, "settings")
        await pilot.press("ctrl+z")
        await shows(screen, "you  second", 10)
        await press("ctrl+y", branches=4)
        await pilot.press("ctrl+b")
        await until(lambda: screen.conversation.last.branch == 1, 10)
    async with replaying(path) as (replay, pilot):
        await pilot.press("b")
        await shows(replay, "you  second", 10)


async def test_the_settings_change_from_the_keyboard(chat):
    async with chat("hi") as (screen, pilot, _):
        await pilot.press("ctrl+s")
        for keys, shown in [
            (["up"], "[temperature 0.8]"),
            (["right", "down"], "[top-p 0.85]"),
            (["right", "down"], "[alarm at 0.94]"),
            (["right", "down"], "[on loop fix]"),
        ]:
            await pilot.press(*keys)
            await shows(screen, shown, 10)
        await pilot.press("escape")
        assert ("on loop" in screen_text(screen), "alarm at 0.94" in screen_text(screen)) == (False, True)


@pytest.mark.parametrize("size", [(80, 24), (100, 30)])
async def test_the_trace_marks_alarms_rewinds_and_temperature_changes(
    tiny_folder, tiny_model, tmp_path, size
):
    probe = tiny.saved(tiny.alarming_probe(tiny_model), tmp_path / "probe")
    async with chatting(ModelChoice(str(tiny_folder)), probe, size, max_tokens=60) as (screen, pilot):
        await pilot.press(*"hi", "enter")
        await shows(screen, "Loop detected")
        await pilot.press("ctrl+r")
        await until(lambda: screen.conversation.last.remedy and screen.conversation.last.paused)
        await pilot.press("ctrl+t")
        await shows(screen, "cut off")
        drawn = "".join(line.plain for line in screen.gauge.draw())
        assert [mark in drawn for mark in "↶!T"] == [True] * 3
