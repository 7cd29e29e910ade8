"""The list of a file's replies, and that of saved chats."""

from degentui.tui.replay.library import LibraryScreen
from degentui.tui.replay.outcomes import Score
from tests.chats import STUCK, four_records, records_file, session_file, turn
from tests.tui.driving import replaying, screen_text, showing, shows, until


def listed(screen):
    return [entry.id for entry in screen.listing.items]


async def test_sorting_filtering_searching_and_opening(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with replaying(records_file(tmp_path, four_records())) as (screen, pilot):
        await pilot.click(offset=(screen_text(screen).splitlines()[1].index("peak"), 1))
        await until(lambda: listed(screen) == ["caught", "false", "missed", "calm"], 10)
        await pilot.press("r", "f")
        assert listed(screen) == ["false", "caught"]
        await pilot.press("f", "f")
        assert listed(screen) == ["missed", "false"]
        await pilot.press("f", "/", *"source:MATH tokens>290")
        await until(lambda: listed(screen) == ["caught"], 10)
        await pilot.press("x")
        await shows(screen, "tokens takes a number", 10)
        await pilot.press("escape", "/", *"w299", "enter", "e")
        assert (listed(screen), (tmp_path / "replies.html").exists()) == (["calm"], True)
        await pilot.press("escape", "enter", "n")
        await shows(screen, "missed · 2 of 4", 10)
        await pilot.press("escape")
        await until(lambda: screen.chosen.id == "missed", 10)


async def test_an_unscored_file_shows_text_measures_and_is_offered_to_score(tmp_path):
    path = records_file(tmp_path, [{"prompt": "p", "completion": text} for text in ("".join(STUCK), "Fine.")])
    async with replaying(path) as (screen, pilot):
        await shows(screen, "Not scored by a probe", 10)
        assert ("bigrams" in screen_text(screen), "peak" in screen_text(screen)) == (True, False)
        await pilot.press("enter")
        await shows(screen, "text measure 0.99", 10)
        await pilot.press("l")
        assert ("loop starts here" in screen_text(screen), "label" in screen_text(screen)) == (True, False)
        await pilot.press("S")
    assert pilot.app.return_value == Score(str(path))


async def test_the_library_opens_every_example_and_deletes_only_when_told_twice(sessions):
    mine = session_file(sessions, *turn(0, "my [own] chat", ["hello"]))
    async with showing(LibraryScreen) as (screen, pilot):
        await shows(screen, "my [own] chat", 10)
        await pilot.press("d", "down", "d", "up", "d")
        assert mine.exists()
        await pilot.press("d")
        assert (mine.exists(), len(screen.items)) == (False, 4)
        for shown in ["loop starts here", "loop cut out here", "reply 2 of 2", "With a loop: 4"]:
            await pilot.press("enter", *["l"] * (shown == "loop starts here"), *["home"] * ("cut" in shown))
            await shows(screen, shown, 10)
            await pilot.press("escape", "down")


async def test_a_damaged_chat_is_named_and_the_list_stays(sessions):
    path = session_file(sessions, *turn(0, "hi", ["a", "b"]))
    path.write_bytes(path.read_bytes().replace(b'"score":0.1', b'"score":NaN', 1))
    async with showing(LibraryScreen, size=(200, 30)) as (screen, pilot):
        await pilot.press("enter")
        await shows(screen, "is NaN", 10)
