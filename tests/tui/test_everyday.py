"""Slash commands, the palette, history, saved chats, Markdown, copying and scrolling."""

import pytest
from textual.events import Paste

from degentui.folders import config_file
from degentui.records import events
from degentui.records.session import read_session
from degentui.records.settings import ModelChoice
from degentui.tui.chat import prompt_box
from degentui.tui.chat.actions import CHAT_ACTIONS
from degentui.tui.chat.screen import ChatScreen
from degentui.tui.theme import load_theme
from tests.chats import OPENED, session_file, turn, written
from tests.tui.driving import background_of, chatting, screen_text, showing, shows, strips, until


class Scripted:
    """In the engine's place."""

    session_path = None

    def __init__(self, *waiting):
        self.waiting, self.sent = [OPENED, *waiting], []
        self.send = self.sent.append

    def start(self):
        pass

    def drain(self):
        ready, self.waiting = self.waiting, []
        return ready


def scripted(engine, **options):
    return showing(lambda: ChatScreen(engine, "a-model"), **options)


async def enter(pilot, text):
    pilot.app.screen.prompt_box.put(text)
    await pilot.press("enter")


@pytest.fixture
def chat(tiny_folder):
    return lambda **options: chatting(ModelChoice(str(tiny_folder)), max_tokens=8, on_loop="watch", **options)


def test_every_action_has_a_method():
    assert [
        a.name for a in CHAT_ACTIONS if not hasattr(ChatScreen, f"action_{(a.run or a.method).split('(')[0]}")
    ] == []


async def test_slash_commands_complete_run_and_explain_themselves():
    async with scripted(engine := Scripted(*turn(0, "hi", ["calm"]))) as (screen, pilot):
        await shows(screen, "calm", 10)
        await pilot.press(*"/th")
        await shows(screen, "Switch to that theme", 10)
        await pilot.press("tab", "l", "tab", "enter")
        await until(lambda: background_of(screen, "calm") == load_theme("light").background, 10)
        for text, said in [
            ("/nope", "no command /nope"),
            ("/temp hot", "from 0 to 5"),
            ("/new car", "nothing"),
        ]:
            await enter(pilot, text)
            assert (said in screen.status.message, screen.prompt_box.text) == (True, text)
        await enter(pilot, f"/export {'x' * 300}.md")
        assert "too long" in screen.status.message
        await enter(pilot, "/temperature 0.2")
        await enter(pilot, "/usr/bin is what?")
        assert (engine.sent[0].sampling.temperature, engine.sent[1].prompt) == (0.2, "/usr/bin is what?")


async def test_rebound_keys_show_in_the_hints_the_help_and_the_palette(chat):
    config_file().parent.mkdir(parents=True)
    config_file().write_text('[keys]\nregenerate = "Ctrl+N"\n')
    async with chat() as (screen, pilot):
        await shows(screen, "settings")  # a prompt sent before that leaves a notice in the hint's place
        await enter(pilot, "hi")
        await shows(screen, "Ctrl+N regenerate")
        await pilot.press("ctrl+y", "ctrl+n")
        await shows(screen, "branch 2 of 2", 10)
        await pilot.press("f1")
        await shows(screen, "/resample", 10)
        await pilot.press("escape", "ctrl+p", *"new")
        await shows(screen, "Start a new chat", 10)
        await until(lambda: "Undo" not in screen_text(screen) and "Raise the" not in screen_text(screen), 10)
        await pilot.pause(0.3)
        await pilot.press("enter")
        await shows(screen, "Try one", 10)


async def test_history_keeps_the_draft_and_a_backslash_breaks_the_line(sessions):
    session_file(sessions, *turn(0, "from last week", ["a"]))
    async with scripted(Scripted()) as (screen, pilot):
        box = screen.prompt_box
        await pilot.press(*"one\\", "enter", *"two", "up")
        assert box.text == "one\ntwo"
        await pilot.press("up")
        assert (box.text, screen.unsent) == ("from last week", "one\ntwo")
        await pilot.press("down")
        assert box.text == "one\ntwo"


async def test_a_paste_is_never_sent_and_one_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(prompt_box, "LONGEST_TEXT", 20)
    async with scripted(engine := Scripted()) as (screen, pilot):
        for text in ("one\rtwo\r\nthree\n", "x" * 21):
            pilot.app.post_message(Paste(text))
        await shows(screen, "The limit is 20", 10)
        assert (screen.prompt_box.text, engine.sent) == ("one\ntwo\nthree\n", [])


async def test_a_system_prompt_an_export_and_resuming_from_the_list(chat, sessions, tmp_path):
    async with chat() as (screen, pilot):
        for text, shown in [
            ("one", "8 tokens"),
            ("/system Be brief.", "· system prompt"),
            ("two", "you  two"),
        ]:
            await enter(pilot, text)
            await shows(screen, shown)
        await until(lambda: screen.conversation.last.finish)
        await enter(pilot, f"/export {tmp_path / 'out.jsonl'}")
        assert ["Be brief." in line for line in (tmp_path / "out.jsonl").read_text().splitlines()] == [0, 1]
        await pilot.press("ctrl+n")
        await shows(screen, "Try one", 10)
        await pilot.press("ctrl+o", "/", *"two", "enter", "enter")
        await shows(screen, "you  one", 10)
        await enter(pilot, "three")
        await shows(screen, "you  three", 10)
        talk = read_session(screen.engine.session_path).conversation
    assert [reply.prompt for reply in talk.turns] == ["one", "two", "three"]
    assert talk.opened.preamble == (events.Message("system", "Be brief."),)


async def test_markdown_is_rendered_and_its_html_and_entities_stay_text():
    text = "**Bold** List<int> &#x202e;\n\n```python\ndef f(): pass\n```"
    async with scripted(Scripted(*turn(0, "hi", [text]))) as (screen, pilot):
        await shows(screen, "**Bold**", 10)
        await pilot.press("f2")
        await shows(screen, "Bold List<int> \ufffd", 10)
        colours = {
            part.text.strip(): part.style.color for strip in strips(screen) for part in strip if part.style
        }
        assert ("```" in screen_text(screen), colours["def"] != colours["f"]) == (False, True)
        await pilot.press("tab")  # a cursor needs the tokens
        await shows(screen, "**Bold**", 10)


async def test_copying_a_reply_or_a_selection_leaves_out_wrapping_and_control_codes():
    words = ["漢字 ", *["word "] * 20, "end\x1b"]
    async with scripted(Scripted(*turn(0, "hi", words))) as (screen, pilot):
        await shows(screen, "end", 10)
        await pilot.press("f3")
        assert pilot.app.clipboard == "".join(words).replace("\x1b", "␛")
        area = screen.transcript.content_region
        await pilot.mouse_down(offset=(area.x + 5, area.y + 2))
        await pilot.hover(offset=(area.x + 3, area.y + 3))
        await pilot.mouse_up(offset=(area.x + 3, area.y + 3))
        await pilot.press("ctrl+c")
        assert (pilot.app.clipboard, pilot.app.return_code) == ("word " * 12 + "word", None)


async def test_following_stops_on_scrolling_up_and_resumes_at_the_bottom():
    lines = list(written(0, [f"line{number}\n" for number in range(120)]))
    async with scripted(engine := Scripted(events.Asked("hi", 1), *lines[:120])) as (screen, pilot):
        await shows(screen, "line59", 10)
        await pilot.press("pageup")
        engine.waiting = lines[120:160]
        await until(lambda: len(screen.conversation.last.tokens) == 80, 10)
        await pilot.resize_terminal(80, 24)
        assert "line79" not in screen_text(screen)
        await pilot.press(*["pagedown"] * 5)
        engine.waiting = lines[160:]
        await shows(screen, "line119", 10)
