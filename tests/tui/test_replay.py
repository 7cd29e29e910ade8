"""The player."""

import pytest
from rich.cells import cell_len

from degentui.cli.chat import build_chat
from degentui.cli.replay import plan_going_live
from degentui.records import events
from degentui.records.settings import SamplingChoice
from degentui.tui.cursor import Cursor
from degentui.tui.theme import load_theme
from tests.chats import FRESH, STUCK, records_file, scored_record, session_file, turn, written
from tests.tui.driving import background_of, replaying, screen_text, shows, until

DARK = load_theme("dark")
LOOPED = [
    events.Asked("hi", 3),
    *written(0, STUCK, [0.2] * 100 + [0.9] * 200),
    events.Alarmed(0, 120, "probe", events.Loop(2, 2)),
    events.Rewound(0, 2, remedy=1),
    *written(1, ["mended"], start=2),
    events.Finished(1, "eos"),
]


@pytest.fixture
def replay(tmp_path):
    return lambda *chat, **options: replaying(session_file(tmp_path, *chat), **options)


@pytest.mark.parametrize("size", [(100, 30), (80, 24)])
async def test_tokens_take_the_colour_of_their_scores_and_stay_text(replay, size):
    chat = turn(0, "[red]hi", ["calm", " [b]\x1b[2J", " hot", "!"], [0.1, 0.65, 0.95, 0.95])
    async with replay(*chat, size=size) as (screen, _):
        await shows(screen, "calm [b]␛[2J hot", seconds=10)
        assert "you  [red]hi" in screen_text(screen)
        assert "0.95 █" in screen_text(screen)
        assert background_of(screen, "calm") == DARK.background
        assert background_of(screen, "hot") == DARK.heat[-1].background


async def test_the_mark_stands_under_the_loops_first_token(replay):
    tokens, alarm = ["漢字 ", "go ", "go ", "go "], events.Alarmed(0, 3, "text", events.Loop(2, 1))
    async with replay(events.Asked("hi", 3), *written(0, tokens), alarm) as (screen, _):
        await shows(screen, "│ " + " " * cell_len("漢字 go ") + "^ loop starts here", seconds=10)
        assert '"go " × 3' in screen_text(screen)


async def test_playing_hides_what_is_to_come_and_a_pause_steps_by_token(replay):
    chat = *turn(0, "one", FRESH[:200], [0.33] * 200), *turn(1, "two", ["b"], [0.77])
    async with replay(*chat) as (screen, pilot):
        await shows(screen, "score 0.77", seconds=10)
        await pilot.press("p", *"----", "space", "space", "home", "right", "right")
        await shows(screen, "paused at 2 tok/s", seconds=10)
        assert ["w0 w1 w2 " in (text := screen_text(screen)), "w3" in text, "you  two" in text] == [1, 0, 0]
        await pilot.press(*"+" * 9, "space")
        await shows(screen, "you  two", seconds=30)
        assert (screen.at, "score 0.33" in screen_text(screen)) == (Cursor(0, 199), True)


@pytest.mark.parametrize("size", [(100, 30), (80, 24)])
async def test_branches_jumps_and_seeking_by_key_and_by_the_trace(replay, size):
    async with replay(*LOOPED, size=size) as (screen, pilot):
        await pilot.press("a")
        await shows(screen, "No alarm rang on this branch", seconds=10)
        await pilot.press("b", "a")
        await shows(screen, 'Token 120 "round "   score 0.90   label 0.99', seconds=10)
        assert "ALARM" in screen_text(screen)
        await pilot.press("l")
        assert (screen.at.token, "ALARM" in screen_text(screen)) == (2, False)
        await pilot.press(".", ".", ",")
        assert screen.at.token == 17
        area = screen.gauge.content_region
        await pilot.click(offset=(area.x + area.width // 2, area.y + 2))
        await until(lambda: 140 < screen.at.token < 175, seconds=10)


async def test_each_measure_colours_the_text_under_its_own_name(tmp_path):
    record = scored_record("r", STUCK, 0.1, logprobs=[-0.3] * 300)
    async with replaying(records_file(tmp_path, [record])) as (screen, pilot):
        for name, value in [("risk", 0), ("label", 0.99), ("probability", 0.74), ("score", 0.1)]:
            await pilot.press("m")
            await shows(screen, f"coloured by {name}", seconds=10)
            assert background_of(screen, "round and") == DARK.level(value).background


async def test_a_cut_file_says_so(tmp_path):
    path = session_file(tmp_path, *turn(0, "hi", ["kept", " lost"]))
    path.write_bytes(path.read_bytes().partition(b" lost")[0])
    async with replaying(path) as (screen, _):
        await shows(screen, "ends in mid-line", seconds=10)
        assert screen.reply.text == "kept"


async def test_the_cursor_stays_in_view_through_a_resize(replay):
    async with replay(*turn(0, "hi", [f"word{number} " for number in range(900)])) as (screen, pilot):
        await shows(screen, "word898 word899", seconds=10)
        await pilot.resize_terminal(60, 20)
        await shows(screen, "word897", seconds=10)
        await pilot.press("home")
        await shows(screen, "word0 word1", seconds=10)


@pytest.mark.parametrize("kind", ["chat", "record"])
async def test_one_goes_on_live_from_the_cursor_with_the_model_that_one_allows(kind, tmp_path, tiny_folder):
    if kind == "chat":  # the byte tokenizer's ids, near enough
        path = session_file(tmp_path, *turn(0, "hi", list("abcdef")))
        path.write_text(path.read_text().replace("owner/some-model", tiny_folder.as_posix()))
    else:
        path = records_file(tmp_path, [scored_record("r", list("abcdef"), 0.1)])
    async with replaying(path) as (screen, pilot):
        await pilot.press("home", "right", "right", "c")
        await shows(screen, "Press c again to load", seconds=10)
        await pilot.press("c")
    plan, command = plan_going_live(pilot.app.return_value, tiny_folder.as_posix(), None, "dark")
    plan.fit, plan.sampling = False, SamplingChoice(max_tokens=12, seed=0)
    app, engine = build_chat(plan)
    engine.send(command)
    async with app.run_test():
        await shows(app.screen, "token limit · 12 tokens", 10)
        talk = app.screen.conversation
    engine.stop(patience=60)
    assert (talk.last.tokens[:3], len(talk.branches)) == (list("abc"), 2 if kind == "chat" else 1)
    assert talk.last.tokens[3:6] != list("def")
