import pytest
from textual.events import Key, Paste

from degentui.probe.folder import save_probe
from degentui.records.conversation import Conversation
from degentui.records.session import read_session
from degentui.records.settings import ModelChoice
from degentui.tui.chat.examples import EXAMPLES
from tests import tiny
from tests.tui.driving import chatting, screen_text, shows, until


@pytest.fixture
def tiny_chat(tiny_folder, tiny_model, tmp_path):
    probe = tiny.alarming_probe(tiny_model)
    save_probe(probe, tmp_path / "probe")
    return lambda **options: chatting(
        ModelChoice(str(tiny_folder)), tmp_path / "probe", max_tokens=30, **options
    )


async def test_the_laptop_model_through_ask_alarm_resample_halt_and_quit(sessions):
    async with chatting(ModelChoice(device="cpu")) as (screen, pilot):
        await shows(screen, "largest prime factor of 3328")
        await pilot.press("enter")  # the first example, while the model is still loading
        await shows(screen, "Loop detected")
        looped = screen.conversation.last
        alarm = looped.alarms[0]
        assert (looped.prompt, alarm.cause) == (EXAMPLES[0].ask.prompt, "probe")
        assert max(looped.scores) > 0.8
        for text in ("ALARM", "loop starts here", "tok/s", "/8192", "probe block 19"):
            await shows(screen, text, seconds=10)

        await pilot.press("ctrl+r")
        await until(lambda: screen.conversation.last is not looped)
        kept = screen.conversation.last.rewinds[0].keep
        await until(lambda: len(screen.conversation.last.tokens) > kept)
        await pilot.press("escape")
        await shows(screen, "─ halted")
        fresh = screen.conversation.last
        assert alarm.loop.start <= kept < alarm.loop.start + alarm.loop.period
        assert fresh.token_ids[:kept] == looped.token_ids[:kept]
        assert fresh.token_ids[kept] != looped.token_ids[kept]
        assert "loop cut out here" in screen_text(screen)

        await pilot.press("ctrl+q")
        await until(lambda: pilot.app.return_code == 0)
    (path,) = sessions.iterdir()
    saved = Conversation(read_session(path).events)
    assert [(reply.text, reply.scores) for reply in saved.branches] == [
        (reply.text, reply.scores) for reply in (looped, fresh)
    ]


async def test_typing_at_an_alarm_is_only_typing(tiny_chat):
    async with tiny_chat(size=(80, 24)) as (screen, pilot):
        await pilot.press(*"hi", "enter")
        await shows(screen, "Loop detected")
        await pilot.press(*"rthcq")
        await pilot.pause(0.3)
        assert (screen.prompt_box.text, screen.conversation.last.paused) == ("rthcq", True)
        assert "ALARM" in screen_text(screen)
        await pilot.press("ctrl+g")
        await shows(screen, "token limit · 30 tokens")
        await pilot.press("ctrl+t")
        await shows(screen, "T 1 ")
        assert screen.unsent == "rthcq"


async def test_keys_that_arrive_in_one_burst_keep_their_order(tiny_chat):
    async with tiny_chat() as (screen, _):
        for key in [*"a" * 50, "ctrl+j", "x", "backspace", "b", "enter", *"net", "left", "x"]:
            screen.app.post_message(Key(key, key if len(key) == 1 else None))
        await until(lambda: screen.conversation.last)
        assert (screen.conversation.last.prompt, screen.prompt_box.text) == ("a" * 50 + "\nb", "next")


async def test_an_overlong_prompt_comes_back(tiny_chat):
    async with tiny_chat() as (screen, pilot):
        text = "many words\n" * 150
        screen.app.post_message(Paste(text))
        await until(lambda: screen.prompt_box.text)
        await pilot.press("enter")
        await shows(screen, "too long")
        assert (screen.prompt_box.text, screen.conversation.turns) == (text, [])


async def test_pasted_markup_and_escape_codes_stay_text(tiny_chat):
    async with tiny_chat() as (screen, pilot):
        screen.app.post_message(Paste("[b]x[/] \x1b[2J"))
        await shows(screen, "> [b]x[/] ␛[2J", seconds=10)
        await pilot.press("enter")
        await shows(screen, "you  [b]x[/] ␛[2J")
        assert screen.conversation.last.prompt == "[b]x[/] \x1b[2J"


async def test_a_failed_load_keeps_what_was_typed(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "degentui.engine.worker.EngineThread.start", lambda self: starts.append(self._thread.start)
    )
    starts = []
    async with chatting(ModelChoice(str(tmp_path))) as (screen, pilot):
        await pilot.press(*"one", "enter", *"two")
        starts[0]()
        await shows(screen, "safetensors")
        assert (screen.prompt_box.text, pilot.app.return_code) == ("one\ntwo", None)


async def test_a_failed_load_with_nothing_typed_leaves(tmp_path):
    async with chatting(ModelChoice(str(tmp_path))) as (screen, pilot):
        await until(lambda: pilot.app.return_code is not None)
    assert "lacks config.json" in screen.state.failure


async def test_a_new_chat_and_a_resumed_one_each_get_a_file(tiny_chat, sessions):
    async with tiny_chat(on_loop="watch") as (screen, pilot):
        await pilot.press(*"first", "enter")
        await shows(screen, "30 tokens")
        (first,) = sessions.iterdir()
        await pilot.press("ctrl+n")
        await shows(screen, "Try one")
        await pilot.press(*"other", "enter")
        await shows(screen, "you  other")
    async with tiny_chat(on_loop="watch", history=read_session(first).events) as (screen, pilot):
        await shows(screen, "you  first")
        await pilot.press(*"second", "enter")
        await shows(screen, "you  second")
    chats = [Conversation(read_session(path).events) for path in sessions.iterdir()]
    assert sorted([turn.prompt for turn in chat.turns] for chat in chats) == [
        ["first"],
        ["first", "second"],
        ["other"],
    ]


async def test_a_chat_that_cannot_be_saved_says_so_and_goes_on(tiny_chat, sessions):
    sessions.parent.mkdir(parents=True)
    sessions.write_text("a file in the folder's place")
    async with tiny_chat(on_loop="watch") as (screen, pilot):
        await pilot.press(*"hi", "enter")
        await shows(screen, "30 tokens")
        assert "not being saved" in screen_text(screen)
